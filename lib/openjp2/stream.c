#include "lib/openjp2/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_REQUEST = OPJ_J2K_STREAM_CHUNK_SIZE /* some callbacks count in ints */
};

size_t stream_read_some(const client_stream *stream, void *bytes, size_t size)
{
    const size_t count = stream->read(bytes, size, stream->user);
    return count <= size ? count : 0; /* the end is (size_t)-1 */
}

bool stream_read(const client_stream *stream, void *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        count = stream_read_some(stream, (uint8_t *)bytes + done, MIN(size - done, (size_t)MOST_REQUEST));
        if (!count)
            return false;
    }
    return true;
}

bool stream_write(const client_stream *stream, const void *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        const size_t request = MIN(size - done, (size_t)MOST_REQUEST);
        count = stream->write((uint8_t *)bytes + done, request, stream->user);
        if (!count || count > request)
            return false;
    }
    return true;
}

bool stream_seek(const client_stream *stream, uint64_t offset)
{
    return stream->seek && offset <= INT64_MAX && stream->seek((OPJ_OFF_T)offset, stream->user);
}

opj_stream_t *opj_stream_create(OPJ_SIZE_T p_buffer_size, OPJ_BOOL p_is_input)
{
    client_stream *stream = malloc(sizeof *stream);
    if (stream)
        *stream = (client_stream){p_is_input, .buffer_size = p_buffer_size ? p_buffer_size : MOST_REQUEST};
    return (opj_stream_t *)stream;
}

opj_stream_t *opj_stream_default_create(OPJ_BOOL p_is_input)
{
    return opj_stream_create(OPJ_J2K_STREAM_CHUNK_SIZE, p_is_input);
}

void opj_stream_destroy(opj_stream_t *p_stream)
{
    client_stream *stream = (client_stream *)p_stream;
    if (stream && stream->release)
        stream->release(stream->user);
    free(stream);
}

void opj_stream_set_read_function(opj_stream_t *p_stream, opj_stream_read_fn p_function)
{
    client_stream *stream = (client_stream *)p_stream;
    if (stream && stream->is_input)
        stream->read = p_function;
}

void opj_stream_set_write_function(opj_stream_t *p_stream, opj_stream_write_fn p_function)
{
    client_stream *stream = (client_stream *)p_stream;
    if (stream && !stream->is_input)
        stream->write = p_function;
}

/* Nothing is ever skipped: clients disagree about what their callback returns, and reading or seeking does as well. */
void opj_stream_set_skip_function(opj_stream_t *p_stream, opj_stream_skip_fn p_function)
{
    (void)p_stream;
    (void)p_function;
}

void opj_stream_set_seek_function(opj_stream_t *p_stream, opj_stream_seek_fn p_function)
{
    if (p_stream)
        ((client_stream *)p_stream)->seek = p_function;
}

void opj_stream_set_user_data(opj_stream_t *p_stream, void *p_data, opj_stream_free_user_data_fn p_function)
{
    client_stream *stream = (client_stream *)p_stream;
    if (!stream)
        return;
    stream->user = p_data;
    stream->release = p_function;
}

void opj_stream_set_user_data_length(opj_stream_t *p_stream, OPJ_UINT64 data_length)
{
    if (p_stream)
        ((client_stream *)p_stream)->length = data_length;
}

/* A file's user data is its descriptor. */
static OPJ_SIZE_T read_file(void *bytes, OPJ_SIZE_T size, void *user)
{
    return (OPJ_SIZE_T)TEMP_FAILURE_RETRY(read((int)(intptr_t)user, bytes, size));
}

static OPJ_SIZE_T write_file(void *bytes, OPJ_SIZE_T size, void *user)
{
    return (OPJ_SIZE_T)TEMP_FAILURE_RETRY(write((int)(intptr_t)user, bytes, size));
}

static OPJ_BOOL seek_file(OPJ_OFF_T offset, void *user)
{
    return lseek((int)(intptr_t)user, offset, SEEK_SET) == offset;
}

static void close_file(void *user)
{
    close((int)(intptr_t)user);
}

opj_stream_t *opj_stream_create_file_stream(const char *fname, OPJ_SIZE_T p_buffer_size, OPJ_BOOL p_is_read_stream)
{
    const int access = p_is_read_stream ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    opj_stream_t *stream = fname ? opj_stream_create(p_buffer_size, p_is_read_stream) : NULL;
    const int file = stream ? open(fname, access | O_CLOEXEC, DEFFILEMODE) : -1;
    if (file < 0) {
        opj_stream_destroy(stream);
        return NULL;
    }
    struct stat facts;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode))
        opj_stream_set_user_data_length(stream, (uint64_t)facts.st_size);
    opj_stream_set_user_data(stream, (void *)(intptr_t)file, close_file);
    opj_stream_set_read_function(stream, read_file);
    opj_stream_set_write_function(stream, write_file);
    opj_stream_set_seek_function(stream, lseek(file, 0, SEEK_CUR) < 0 ? NULL : seek_file);
    return stream;
}

opj_stream_t *opj_stream_create_default_file_stream(const char *fname, OPJ_BOOL p_is_read_stream)
{
    return opj_stream_create_file_stream(fname, OPJ_J2K_STREAM_CHUNK_SIZE, p_is_read_stream);
}
