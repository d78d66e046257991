/* A client of OpenJPEG's interface with its file in memory, and with the habits of real ones. */
#ifndef DWT_TESTS_OPENJP2_CLIENT_H
#define DWT_TESTS_OPENJP2_CLIENT_H

#include <openjpeg.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CLIENT_BUFFER_SIZE = 100
};

typedef enum client_habit {
    HABIT_NONE,
    HABIT_NO_SEEK,     /* and a length that it does not know: Pillow */
    HABIT_SHORT_READS, /* and short writes */
    HABIT_LONG_LENGTH, /* Ghostscript */
    HABIT_FAILING_SEEK,
    HABIT_NO_LENGTH,
    HABITS,
} client_habit;

typedef struct test_client {
    uint8_t *bytes;
    size_t size, capacity, position;
    client_habit habit;
    opj_codec_t *codec;
    opj_stream_t *stream;
    opj_image_t *image;

    pthread_t thread;
    bool was_called_elsewhere;
    size_t first_request, bytes_read;
    unsigned reads, releases, errors, warnings;
    char error[512]; /* the last */
} test_client;

/* Gives a client, whose bytes and habit are set, a codec and a stream. It writes if it has a capacity. */
void client_start(test_client *client, OPJ_CODEC_FORMAT format);

void client_end(test_client *client);

#endif
