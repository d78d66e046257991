#include "lib/openjp2/input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LIKELY_HEAD_SIZE = 16 << 10
};

static bool hold_more(stream_input *self, size_t request, bool *has_ended)
{
    const client_stream *stream = self->stream;
    if (request > self->capacity - self->held_size) {
        const size_t capacity = 2 * self->held_size + request;
        uint8_t *held = capacity > self->held_size ? realloc(self->held, capacity) : NULL;
        if (!held)
            return false;
        self->held = held;
        self->capacity = capacity;
    }
    const size_t count = stream_read_some(stream, self->held + self->held_size, request);
    self->held_size += count;
    if (stream->length)
        self->held_size = MIN(self->held_size, stream->length);
    *has_ended = !count || self->held_size == stream->length;
    return true;
}

/* Others may have moved a file that the client shares, so each read starts with a seek. */
bool input_read(stream_input *self, uint64_t offset, void *bytes, size_t size)
{
    if (offset + size > self->held_size)
        return !self->input.data && stream_seek(self->stream, offset) && stream_read(self->stream, bytes, size);
    memcpy(bytes, self->held + offset, size);
    return true;
}

static bool read_at(void *user, uint64_t offset, void *bytes, size_t size)
{
    return input_read(user, offset, bytes, size);
}

/* The stated length is mostly right, but may lie past the end. */
static uint64_t find_size(stream_input *self)
{
    uint64_t least = self->held_size, most = self->stream->length;
    for (uint64_t size = most; least < most; size = most - (most - least) / 2) {
        uint8_t last;
        if (input_read(self, size - 1, &last, 1))
            least = size;
        else
            most = size - 1;
    }
    return least;
}

bool input_open(stream_input *self)
{
    /* Without seek, requests have the size of the stream's buffer, since OpenSlide accepts no other. */
    const size_t usual = self->stream->buffer_size;
    const bool is_long = self->stream->seek && self->stream->length > usual;
    bool has_ended;
    self->input = (dwt_input)DWT_INPUT_DEFAULTS;
    if (!hold_more(self, is_long ? MIN(usual, (size_t)LIKELY_HEAD_SIZE) : usual, &has_ended))
        return false;
    if (!has_ended && self->stream->length && stream_seek(self->stream, self->held_size)) {
        self->input.size = find_size(self);
        self->input.read_at = read_at;
        self->input.user = self;
        return true;
    }
    while (!has_ended)
        if (!hold_more(self, usual, &has_ended))
            return false;
    self->input.data = self->held;
    self->input.size = self->held_size;
    return true;
}

void input_release(stream_input *self)
{
    free(self->held);
    *self = (stream_input){0};
}
