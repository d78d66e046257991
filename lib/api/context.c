#include "lib/api/context.h"

#include <stdlib.h>
#include <string.h>

#include "lib/api/allocations.h"
#include "lib/base/sized.h"

const char *dwt_version(void)
{
    return DWT_VERSION;
}

const char *dwt_status_name(dwt_status status)
{
    static const char *const names[] = {
        [DWT_OK] = "success",
        [DWT_ERROR_INVALID_ARGUMENT] = "invalid argument",
        [DWT_ERROR_CORRUPT] = "corrupt data",
        [DWT_ERROR_TRUNCATED] = "truncated data",
        [DWT_ERROR_UNSUPPORTED] = "unsupported feature",
        [DWT_ERROR_LIMIT] = "limit exceeded",
        [DWT_ERROR_OUT_OF_MEMORY] = "out of memory",
        [DWT_ERROR_OUTPUT_TOO_SMALL] = "output too small",
        [DWT_ERROR_SAMPLE_RANGE] = "sample out of range",
        [DWT_ERROR_IO] = "read or write failed",
        [DWT_ERROR_NO_DEVICE] = "no usable GPU",
        [DWT_ERROR_DEVICE] = "CUDA failure",
        [DWT_ERROR_TARGET] = "size target too small",
        [DWT_ERROR_NO_DATA] = "no-data would be blended",
        [DWT_ERROR_CANCELLED] = "cancelled",
    };
    return (size_t)status < DWT_COUNT(names) ? names[status] : "unknown status";
}

bool dwt_begin_call(dwt_context *context)
{
    dwt_diag_clear(&context->runtime.diag);
    dwt_forget_outcomes(&context->scheduler.outcomes);
    __atomic_store_n(&context->runtime.is_cancelled, false, __ATOMIC_RELAXED);
    if (!dwt_is_own_context(context)) {
        (void)dwt_invalid(&context->runtime.diag, "the context was made before a fork(); make another in this process");
        return false;
    }
    for (unsigned i = 0; context->runtime.options.time_stages && i < context->runtime.options.threads; i++)
        memset(context->scheduler.workers[i].stage_seconds, 0, sizeof context->scheduler.workers[i].stage_seconds);
    return true;
}

dwt_status dwt_end_call(dwt_context *context, dwt_status status)
{
    if (status == DWT_OK)
        return DWT_OK;
    dwt_diag_record(&context->runtime.diag, status, "%s", dwt_status_name(status));
    dwt_blame_limit(&context->descriptions, &context->runtime.diag);
    dwt_blame_limit(&context->metadata, &context->runtime.diag);
    dwt_diag_note(&context->runtime.diag, DWT_MESSAGE_ERROR, "%s", context->runtime.diag.message);
    return context->runtime.diag.status;
}

dwt_status dwt_context_create(const dwt_context_options *options, dwt_context **result)
{
    if (!result)
        return DWT_ERROR_INVALID_ARGUMENT;
    dwt_context *context = *result = calloc(1, sizeof *context);
    if (!context)
        return DWT_ERROR_OUT_OF_MEMORY;
    context->process = getpid();
    dwt_status status = dwt_runtime_start(&context->runtime, options);
    if (status == DWT_OK)
        status = dwt_scheduler_start(&context->scheduler, &context->runtime);
    context->descriptions.limit = context->metadata.limit = context->runtime.memory_limit;
    return dwt_end_call(context, status);
}

void dwt_context_destroy(dwt_context *context)
{
    if (!context || !dwt_is_own_context(context))
        return;
    dwt_scheduler_release(&context->scheduler); /* which waits for work in flight */
    dwt_free_allocations(&context->allocations);
    dwt_runtime_release(&context->runtime);
    dwt_arena_release(&context->descriptions);
    dwt_arena_release(&context->metadata);
    free(context);
}

const char *dwt_context_error(const dwt_context *context)
{
    return context ? context->runtime.diag.message : "there is no context: memory ran out, or it was never created";
}

dwt_status dwt_context_result(const dwt_context *context, size_t index, dwt_result *callers)
{
    dwt_result result = DWT_RESULT_DEFAULTS;
    if (!context || dwt_copy_in(&result, callers, "dwt_result", &(dwt_diag){0}) != DWT_OK)
        return DWT_ERROR_INVALID_ARGUMENT;
    /* Without a list, the call either had no failure or failed as a whole. */
    const dwt_diag *diag = &context->runtime.diag;
    dwt_outcome whole = {diag->status, diag->cause, (char *)diag->message, {0}};
    if (context->scheduler.outcomes.items)
        dwt_describe_outcome(&context->scheduler.outcomes, index, &result);
    else
        dwt_describe_outcome(&(dwt_outcomes){1, &whole}, 0, &result);
    dwt_copy_out(callers, &result);
    return DWT_OK;
}

const char *dwt_context_item_error(const dwt_context *context, size_t index)
{
    dwt_result result = DWT_RESULT_DEFAULTS;
    return dwt_context_result(context, index, &result) == DWT_OK ? result.message : dwt_context_error(context);
}

void dwt_context_cancel(dwt_context *context)
{
    if (context)
        __atomic_store_n(&context->runtime.is_cancelled, true, __ATOMIC_RELAXED);
}

void dwt_context_trim(dwt_context *context)
{
    if (context && dwt_is_own_context(context))
        dwt_scheduler_trim(&context->scheduler);
}

dwt_pool *dwt_pool_create(uint32_t threads)
{
    return dwt_pool_new(threads);
}

void dwt_pool_destroy(dwt_pool *pool)
{
    dwt_pool_release(pool);
}

void dwt_context_set_stream(dwt_context *context, void *stream)
{
    if (context)
        context->runtime.stream = stream;
}

dwt_backend dwt_context_backend(const dwt_context *context)
{
    return context ? dwt_selected_backend(&context->runtime) : DWT_BACKEND_CPU;
}

double dwt_context_stage_seconds(const dwt_context *context, dwt_stage stage)
{
    double seconds = 0;
    for (unsigned i = 0; context && context->scheduler.workers && (unsigned)stage < DWT_STAGE_COUNT &&
                         i < context->runtime.options.threads;
         i++)
        seconds += context->scheduler.workers[i].stage_seconds[stage];
    return seconds;
}
