/* A client's stream as a libdwt input: read as needed where it can seek, and otherwise held whole. */
#ifndef DWT_OPENJP2_INPUT_H
#define DWT_OPENJP2_INPUT_H

#include "dwt/dwt.h"
#include "lib/openjp2/stream.h"

typedef struct stream_input {
    dwt_input input;             /* points at this struct, which must not move */
    const client_stream *stream; /* of the call in hand; the client may destroy it afterwards */
    uint8_t *held;               /* the first bytes, or all */
    size_t held_size, capacity;
} stream_input;

/* `self` is all zeros but for its stream. False if memory runs out. */
bool input_open(stream_input *self);

bool input_read(stream_input *self, uint64_t offset, void *bytes, size_t size);

void input_release(stream_input *self);

#endif
