/* Decoding that is queued on a CUDA stream, in place of being waited for. */
#ifndef DWT_TICKET_H
#define DWT_TICKET_H

#include "dwt/decode.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The outcome of a submitted batch. It outlives its context, and any thread may use it. */
typedef struct dwt_ticket dwt_ticket;

/*
 * As dwt_decode_batch(), but it returns once the work is queued. No pixel is written before what is on `stream` now has
 * ended, and what the caller queues there afterwards sees the pixels. The stream is a cudaStream_t of the context's
 * GPU.
 *
 * Faults in headers are found now: they are the items' statuses, and the first is returned. The other items go ahead,
 * so *ticket is set then too, and is NULL only if it could not be made. Damage in code-blocks is for the ticket to
 * tell.
 *
 * Coded bytes on the host must be complete now. The items and their structs may go at once. Pixels, and coded bytes in
 * pinned or device memory, must last until the ticket is done. The call waits only for a context on the CPU, for pixels
 * on the host, for an input in device memory that is no open file, while its memory grows, and while tickets that were
 * never waited for hold over 512 MiB of pinned memory, or over max_memory.
 */
DWT_API dwt_status dwt_decode_submit(dwt_context *context, dwt_decode_item *items, size_t count, void *stream,
                                     dwt_ticket **ticket);

/* Whether waiting would return at once. */
DWT_API bool dwt_ticket_done(dwt_ticket *ticket);

/* Sleeps until the pixels are final, and gives the status of the first item that failed. It may be repeated. */
DWT_API dwt_status dwt_ticket_wait(dwt_ticket *ticket);

/* Waits, and tells of one item. The message lasts as long as the ticket. */
DWT_API dwt_status dwt_ticket_result(dwt_ticket *ticket, size_t index, dwt_result *result);

/* Waits first. Accepts NULL. */
DWT_API void dwt_ticket_free(dwt_ticket *ticket);

#ifdef __cplusplus
}
#endif

#endif
