/* The entry points of dwt/ticket.h. */
#include "lib/decode/ticket.h"
#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/decode/decode.h"

static dwt_status submit(dwt_context *context, dwt_decode_item *items, size_t count, void *stream, dwt_ticket **ticket)
{
    dwt_runtime *runtime = &context->runtime;
    if (!ticket || (count && !items))
        return dwt_invalid(&runtime->diag, "the items, or the place for the ticket, are NULL");
    *ticket = dwt_ticket_new(count);
    if (!*ticket)
        return dwt_out_of_memory(&runtime->diag);
    void *const usual_stream = runtime->stream;
    runtime->stream = stream;
    const dwt_status status = count ? dwt_decode_pictures(&context->scheduler, items, count, *ticket) : DWT_OK;
    runtime->stream = usual_stream;
    return status;
}

dwt_status dwt_decode_submit(dwt_context *context, dwt_decode_item *items, size_t count, void *stream,
                             dwt_ticket **ticket)
{
    if (ticket)
        *ticket = NULL;
    return DWT_CALL(context, submit(context, items, count, stream, ticket));
}

bool dwt_ticket_done(dwt_ticket *ticket)
{
    return !ticket || !dwt_ticket_is_of_this_process(ticket) || dwt_ticket_has_passed(ticket);
}

dwt_status dwt_ticket_wait(dwt_ticket *ticket)
{
    if (!ticket || !dwt_ticket_is_of_this_process(ticket))
        return DWT_ERROR_INVALID_ARGUMENT;
    const dwt_outcomes *outcomes = dwt_collect_ticket(ticket);
    for (size_t i = 0; i < outcomes->count; i++)
        DWT_TRY(outcomes->items[i].status);
    return DWT_OK;
}

dwt_status dwt_ticket_result(dwt_ticket *ticket, size_t index, dwt_result *callers)
{
    dwt_result result = DWT_RESULT_DEFAULTS;
    if (!ticket || !dwt_ticket_is_of_this_process(ticket) ||
        dwt_copy_in(&result, callers, "dwt_result", &(dwt_diag){0}) != DWT_OK)
        return DWT_ERROR_INVALID_ARGUMENT;
    const dwt_outcomes *outcomes = dwt_collect_ticket(ticket);
    if (index >= outcomes->count)
        return DWT_ERROR_INVALID_ARGUMENT;
    dwt_describe_outcome(outcomes, index, &result);
    dwt_copy_out(callers, &result);
    return DWT_OK;
}

void dwt_ticket_free(dwt_ticket *ticket)
{
    if (!ticket || !dwt_ticket_is_of_this_process(ticket))
        return;
    dwt_collect_ticket(ticket);
    dwt_ticket_release(ticket);
}
