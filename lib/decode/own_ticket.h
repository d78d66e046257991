/*
 * A batch that returns with its work done queues it too, on a ticket of its own, so that no worker waits for the GPU
 * while there are headers to read.
 */
#ifndef DWT_DECODE_OWN_TICKET_H
#define DWT_DECODE_OWN_TICKET_H

#include "lib/decode/ticket.h"

/* Without memory for the ticket, the batch runs as usual. */
void dwt_begin_own_ticket(dwt_scheduler *scheduler, size_t count);

/* Waits for it, if there is one, and adds what the GPU found to the items' outcomes. Gives the batch's status. */
dwt_status dwt_end_own_ticket(dwt_scheduler *scheduler, dwt_decode_item *items, size_t count);

#endif
