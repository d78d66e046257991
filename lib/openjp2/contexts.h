/* The process's contexts and threads. A codec borrows a context for one call, since many live only for one tile. */
#ifndef DWT_OPENJP2_CONTEXTS_H
#define DWT_OPENJP2_CONTEXTS_H

#include "lib/openjp2/codec.h"

typedef struct borrowed_context {
    dwt_context *context; /* NULL: there is none, and the client has been told why */
    uint32_t threads;     /* 0 for headers */
    uint64_t pixels;      /* of the largest call that it has scratch for */
} borrowed_context;

/* For a call on this many pixels: what the client chose, else OPJ_NUM_THREADS, else what suits the size. */
uint32_t threads_for(const codec_base *codec, uint64_t pixels);

/* A call that only reads or plans headers has 0 pixels. */
borrowed_context borrow_context(const codec_base *codec, uint64_t pixels);

void return_context(borrowed_context borrowed);

#endif
