/* Encoding, from the caller's request to the operation that the batch loop runs. */
#ifndef DWT_ENCODE_ENCODE_H
#define DWT_ENCODE_ENCODE_H

#include "dwt/encode.h"
#include "lib/encode/tiles.h"
#include "lib/schedule/batch.h"

/* Checks the caller's image and options, and makes the picture's spec and item from them. */
dwt_status dwt_specify_file(const dwt_runtime *runtime, dwt_encoding *picture, const dwt_image *image,
                            const dwt_encode_options *options, dwt_arena *arena, dwt_diag *diag);

/* The last part of that: the item, from the spec. */
void dwt_plan_encoding(dwt_encoding *picture);

/* Takes the worker's group from pixels to the sinks. */
void dwt_encode_group(dwt_worker *worker);

/* As dwt_encode_batch(), for at least one item. */
dwt_status dwt_encode_pictures(dwt_scheduler *scheduler, dwt_encode_item *items, size_t count);

/* As dwt_encode_bound(). Reports to the runtime's diag. */
dwt_status dwt_bound_file(dwt_worker *worker, const dwt_image *image, const dwt_encode_options *options,
                          uint64_t *size);

#endif
