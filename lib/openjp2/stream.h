/* A client's callbacks for bytes. Nothing is buffered here. */
#ifndef DWT_OPENJP2_STREAM_H
#define DWT_OPENJP2_STREAM_H

#include <openjpeg.h>
#include <stdbool.h>
#include <stdint.h>

/* What an opj_stream_t points to. It has `read` or `write`, never both. */
typedef struct client_stream {
    bool is_input;
    size_t buffer_size;
    uint64_t length; /* at least the true one; 0: not stated */
    opj_stream_read_fn read;
    opj_stream_write_fn write;
    opj_stream_seek_fn seek;
    opj_stream_free_user_data_fn release;
    void *user;
} client_stream;

/* One request. 0 at the end. */
size_t stream_read_some(const client_stream *stream, void *bytes, size_t size);

/* These three return false if they cannot do all of it. */
bool stream_read(const client_stream *stream, void *bytes, size_t size);
bool stream_write(const client_stream *stream, const void *bytes, size_t size);
bool stream_seek(const client_stream *stream, uint64_t offset);

#endif
