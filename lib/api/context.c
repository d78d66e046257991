#include "lib/api/context.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/api/choice.h"
#include "lib/base/machine.h"

enum {
    MOST_THREADS = 1024,
    DEFAULT_PIXEL_LIMIT_LOG2 = 34,
};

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
    };
    return (size_t)status < DWT_COUNT(names) ? names[status] : "unknown status";
}

dwt_status dwt_adopt(void *ours, const void *callers, const char *name, dwt_diag *diag)
{
    if (!callers)
        return dwt_invalid(diag, "the %s is NULL", name);
    const size_t size = *(const size_t *)callers;
    if (size < sizeof size || size > *(size_t *)ours)
        return dwt_invalid(
            diag,
            "the %s has a struct_size of %zu: it did not start from its defaults, or needs a libdwt later "
            "than " DWT_VERSION,
            name, size);
    memcpy(ours, callers, size);
    return DWT_OK;
}

void dwt_hand_back(void *callers, const void *ours)
{
    const size_t size = *(size_t *)callers;
    memcpy((char *)callers + sizeof size, (const char *)ours + sizeof size, size - sizeof size);
}

static void relay_message(void *user, dwt_message_level level, const char *message)
{
    dwt_context *context = user;
    pthread_mutex_lock(&context->callback_lock);
    context->options.on_message(context->options.user, level, message);
    pthread_mutex_unlock(&context->callback_lock);
}

void dwt_report_progress(dwt_context *context, double fraction)
{
    if (context->options.on_progress)
        context->options.on_progress(context->options.user, fraction);
}

void dwt_init_diag(const dwt_context *context, dwt_diag *diag)
{
    diag->on_message = context->diag.on_message;
    diag->user = context->diag.user;
    dwt_diag_clear(diag);
}

static void forget_item_errors(dwt_context *context)
{
    for (size_t i = 0; i < context->item_error_count; i++)
        free(context->item_errors[i]);
    free(context->item_errors);
    context->item_errors = NULL;
    context->item_error_count = 0;
}

bool dwt_begin_call(dwt_context *context)
{
    dwt_diag_clear(&context->diag);
    forget_item_errors(context);
    if (!dwt_is_own_context(context)) {
        (void)dwt_invalid(&context->diag, "the context was made before a fork(); make another in this process");
        return false;
    }
    for (unsigned i = 0; context->options.time_stages && i < context->options.threads; i++)
        memset(context->lanes[i].stage_seconds, 0, sizeof context->lanes[i].stage_seconds);
    return true;
}

dwt_status dwt_end_call(dwt_context *context, dwt_status status)
{
    if (status == DWT_OK)
        return DWT_OK;
    dwt_diag_record(&context->diag, status, "%s", dwt_status_name(status));
    dwt_blame_limit(&context->descriptions, &context->diag);
    dwt_blame_limit(&context->metadata, &context->diag);
    dwt_diag_note(&context->diag, DWT_MESSAGE_ERROR, "%s", context->diag.message);
    return context->diag.status;
}

uint64_t dwt_memory_limit(const dwt_context *context)
{
    return context->options.max_memory ? context->options.max_memory : context->host_memory;
}

dwt_status dwt_check_pixel_limit(const dwt_context *context, uint32_t width, uint32_t height, dwt_diag *diag)
{
    if ((uint64_t)width * height <= context->options.max_pixels)
        return DWT_OK;
    return dwt_fail(diag, DWT_ERROR_LIMIT, "%ux%u pixels are past the limit of %" PRIu64 "; max_pixels raises it",
                    width, height, context->options.max_pixels);
}

static dwt_status start(dwt_context *context, const dwt_context_options *callers)
{
    dwt_context_options *options = &context->options;
    if (callers)
        DWT_TRY(dwt_adopt(options, callers, "dwt_context_options", &context->diag));
    if (options->on_message) {
        context->diag.on_message = relay_message;
        context->diag.user = context;
    }
    if ((unsigned)options->backend > DWT_BACKEND_CUDA)
        return dwt_invalid(&context->diag, "there is no back end %d", (int)options->backend);
    if (!options->threads)
        options->threads = dwt_usable_cores();
    options->threads = DWT_MIN(options->threads, (uint32_t)MOST_THREADS);
    if (!options->max_pixels)
        options->max_pixels = (uint64_t)1 << DEFAULT_PIXEL_LIMIT_LOG2;
    context->host_memory = dwt_physical_memory();

    context->pool = dwt_pool_create(options->threads);
    context->lanes = context->pool ? calloc(options->threads, sizeof *context->lanes) : NULL;
    if (!context->lanes)
        return dwt_out_of_memory(&context->diag);
    for (unsigned i = 0; i < options->threads; i++)
        dwt_lane_init(&context->lanes[i], context);
    context->descriptions.limit = context->metadata.limit = dwt_memory_limit(context);
    context->backend = options->backend == DWT_BACKEND_CUDA ? DWT_BACKEND_CUDA : DWT_BACKEND_CPU;
    return options->backend == DWT_BACKEND_CUDA ? dwt_start_cuda(context, &context->diag) : DWT_OK;
}

dwt_status dwt_context_create(const dwt_context_options *options, dwt_context **context)
{
    if (!context)
        return DWT_ERROR_INVALID_ARGUMENT;
    *context = malloc(sizeof **context);
    if (!*context)
        return DWT_ERROR_OUT_OF_MEMORY;
    **context =
        (dwt_context){.options = DWT_CONTEXT_DEFAULTS, .process = getpid(), .callback_lock = PTHREAD_MUTEX_INITIALIZER};
    return dwt_end_call(*context, start(*context, options));
}

void dwt_context_destroy(dwt_context *context)
{
    if (!context || !dwt_is_own_context(context))
        return;
    dwt_free_allocations(context);
    for (unsigned i = 0; context->lanes && i < context->options.threads; i++)
        dwt_lane_release(&context->lanes[i]);
    free(context->lanes);
    dwt_pool_destroy(context->pool);
    forget_item_errors(context);
    dwt_arena_release(&context->descriptions);
    dwt_arena_release(&context->metadata);
    pthread_mutex_destroy(&context->callback_lock);
    free(context);
}

const char *dwt_context_error(const dwt_context *context)
{
    return context ? context->diag.message : "there is no context: memory ran out, or it was never created";
}

const char *dwt_context_item_error(const dwt_context *context, size_t index)
{
    /* Without a list, the batch either had no failure or failed as a whole. */
    if (!context || !context->item_errors)
        return dwt_context_error(context);
    return index < context->item_error_count && context->item_errors[index] ? context->item_errors[index] : "";
}

void dwt_context_set_stream(dwt_context *context, void *stream)
{
    if (context)
        context->stream = stream;
}

dwt_backend dwt_context_backend(const dwt_context *context)
{
    return context ? context->backend : DWT_BACKEND_CPU;
}

double dwt_context_stage_seconds(const dwt_context *context, dwt_stage stage)
{
    double seconds = 0;
    for (unsigned i = 0; context && context->lanes && (unsigned)stage < DWT_STAGE_COUNT && i < context->options.threads;
         i++)
        seconds += context->lanes[i].stage_seconds[stage];
    return seconds;
}
