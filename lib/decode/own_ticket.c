#include "lib/decode/own_ticket.h"

void dwt_begin_own_ticket(dwt_scheduler *scheduler, size_t count)
{
    dwt_ticket *ticket = dwt_ticket_new(count);
    if (ticket && dwt_begin_deferring(ticket, scheduler) != DWT_OK) {
        dwt_diag_clear(&scheduler->runtime->diag);
        dwt_ticket_release(ticket);
    }
}

dwt_status dwt_end_own_ticket(dwt_scheduler *scheduler, dwt_decode_item *items, size_t count)
{
    dwt_runtime *runtime = scheduler->runtime;
    dwt_ticket *ticket = runtime->ticket;
    if (!ticket)
        return runtime->diag.status;
    runtime->ticket = NULL;
    dwt_await_calls(ticket, dwt_poll_seconds);
    bool earlier_failed = false;
    for (size_t i = 0; i < count; i++) {
        dwt_diag diag;
        dwt_init_diag(runtime, &diag);
        const dwt_damage damage = dwt_judge_item(ticket, i, &diag);
        if (damage.blocks || diag.status != DWT_OK)
            dwt_add_outcome(&scheduler->outcomes, i, &diag, damage);
        if (items[i].status == DWT_OK) {
            items[i].status = diag.status;
            if (diag.status == DWT_OK) {
                dwt_warn_of_blank_blocks(&diag, damage.blocks);
            } else if (!earlier_failed) {
                dwt_diag_clear(&runtime->diag);
                dwt_diag_inherit(&runtime->diag, &diag);
            }
        }
        earlier_failed |= items[i].status != DWT_OK;
    }
    dwt_ticket_release(ticket);
    return runtime->diag.status;
}
