/* What a decoder and an encoder share: the client's handlers, and its choice of threads. */
#ifndef DWT_OPENJP2_CODEC_H
#define DWT_OPENJP2_CODEC_H

#include <openjpeg.h>

#include "dwt/dwt.h"

typedef enum message_kind {
    MESSAGE_ERROR,
    MESSAGE_WARNING,
    MESSAGE_INFO,
    MESSAGE_KINDS,
} message_kind;

/* The first member of both, which is what the client's opj_codec_t points to. */
typedef struct codec_base {
    bool decodes, has_boxes;
    bool has_begun;   /* a header has been read, or compression started */
    uint32_t threads; /* 0: the client has not chosen */
    struct {
        opj_msg_callback call;
        void *user;
    } handlers[MESSAGE_KINDS];
    void (*release)(struct codec_base *codec); /* what it owns, but not itself */
} codec_base;

/* `size` is that of the struct around it. NULL for a format other than J2K and JP2. */
opj_codec_t *codec_create(size_t size, OPJ_CODEC_FORMAT format, bool decodes, void (*release)(codec_base *));

/* Only on the client's own thread. Adds the newline. */
void codec_say(const codec_base *codec, message_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define codec_fail(codec, ...) (codec_say((codec), MESSAGE_ERROR, __VA_ARGS__), false)
#define codec_out_of_memory(codec) codec_fail((codec), "out of memory")

/* Whether a call on the context went well. If not, the client is told why. */
bool codec_check(const codec_base *codec, const dwt_context *context, dwt_status status);

#endif
