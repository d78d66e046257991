/* Encoding, from the caller's request to the operation that the batch loop runs. */
#ifndef DWT_ENCODE_ENCODE_H
#define DWT_ENCODE_ENCODE_H

#include "dwt/encode.h"
#include "lib/schedule/batch.h"

/* As dwt_encode_batch(), for at least one item. */
dwt_status dwt_encode_pictures(dwt_scheduler *scheduler, dwt_encode_item *items, size_t count);

/* As dwt_encode_bound(). Reports to the runtime's diag. */
dwt_status dwt_bound_file(dwt_worker *worker, const dwt_image *image, const dwt_encode_options *options,
                          uint64_t *size);

#endif
