/* Decoding, from the caller's request to the operation that the batch loop runs. */
#ifndef DWT_DECODE_DECODE_H
#define DWT_DECODE_DECODE_H

#include "dwt/ticket.h"
#include "lib/schedule/batch.h"

/* As dwt_decode_batch(), for at least one item; or with a new ticket, as dwt_decode_submit(). */
dwt_status dwt_decode_pictures(dwt_scheduler *scheduler, dwt_decode_item *items, size_t count, dwt_ticket *ticket);

#endif
