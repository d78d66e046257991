/* Decoding, from the caller's request to the operation that the batch loop runs. */
#ifndef DWT_DECODE_DECODE_H
#define DWT_DECODE_DECODE_H

#include "dwt/decode.h"
#include "lib/schedule/batch.h"

/* As dwt_decode_batch(), for at least one item. */
dwt_status dwt_decode_pictures(dwt_scheduler *scheduler, dwt_decode_item *items, size_t count);

#endif
