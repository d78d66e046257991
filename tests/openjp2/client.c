#include "tests/openjp2/client.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static test_client *called(void *user)
{
    test_client *client = user;
    client->was_called_elsewhere |= !pthread_equal(client->thread, pthread_self());
    return client;
}

static size_t allowed(const test_client *client, size_t wanted, size_t end)
{
    return MIN(client->habit == HABIT_SHORT_READS ? MIN(wanted, 7) : wanted, end - MIN(client->position, end));
}

static OPJ_SIZE_T read_bytes(void *bytes, OPJ_SIZE_T size, void *user)
{
    test_client *client = called(user);
    client->first_request = client->reads++ ? client->first_request : size;
    const size_t count = allowed(client, size, client->size);
    if (!count)
        return (OPJ_SIZE_T)-1;
    memcpy(bytes, client->bytes + client->position, count);
    client->position += count;
    client->bytes_read += count;
    return count;
}

static OPJ_SIZE_T write_bytes(void *bytes, OPJ_SIZE_T size, void *user)
{
    test_client *client = called(user);
    const size_t count = allowed(client, size, client->capacity);
    if (!count)
        return (OPJ_SIZE_T)-1;
    memcpy(client->bytes + client->position, bytes, count);
    client->position += count;
    client->size = MAX(client->size, client->position);
    return count;
}

static OPJ_BOOL seek(OPJ_OFF_T offset, void *user)
{
    test_client *client = called(user);
    if (client->habit == HABIT_FAILING_SEEK)
        return OPJ_FALSE;
    client->position = (size_t)offset;
    return OPJ_TRUE;
}

static void count_release(void *user)
{
    called(user)->releases++;
}

static void check_message(const char *message)
{
    if (strlen(message) < 2 || message[strlen(message) - 1] != '\n')
        abort();
}

static void note_error(const char *message, void *user)
{
    test_client *client = called(user);
    check_message(message);
    client->errors++;
    snprintf(client->error, sizeof client->error, "%s", message);
}

static void note_warning(const char *message, void *user)
{
    check_message(message);
    called(user)->warnings++;
}

void client_start(test_client *client, OPJ_CODEC_FORMAT format)
{
    client->thread = pthread_self();
    client->codec = client->capacity ? opj_create_compress(format) : opj_create_decompress(format);
    opj_set_error_handler(client->codec, note_error, client);
    opj_set_warning_handler(client->codec, note_warning, client);
    client->stream = opj_stream_create(CLIENT_BUFFER_SIZE, !client->capacity);
    opj_stream_set_user_data(client->stream, client, count_release);
    opj_stream_set_read_function(client->stream, read_bytes);
    opj_stream_set_write_function(client->stream, write_bytes);
    opj_stream_set_seek_function(client->stream, client->habit == HABIT_NO_SEEK ? NULL : seek);
    opj_stream_set_user_data_length(client->stream, client->habit == HABIT_NO_SEEK       ? UINT32_MAX
                                                    : client->habit == HABIT_LONG_LENGTH ? client->size + 1000
                                                    : client->habit == HABIT_NO_LENGTH   ? 0
                                                                                         : client->size);
}

/* The stream goes first, so that a codec that touched it would be found out. */
void client_end(test_client *client)
{
    opj_stream_destroy(client->stream);
    opj_destroy_codec(client->codec);
    opj_image_destroy(client->image);
}
