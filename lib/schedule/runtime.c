#include "lib/schedule/runtime.h"

#include <inttypes.h>

#include "lib/base/machine.h"
#include "lib/base/sized.h"

enum {
    DEFAULT_PIXEL_LIMIT_LOG2 = 34,
};

static void relay_message(void *user, dwt_message_level level, const char *message)
{
    dwt_runtime *runtime = user;
    pthread_mutex_lock(&runtime->callback_lock);
    runtime->options.on_message(runtime->options.user, level, message);
    pthread_mutex_unlock(&runtime->callback_lock);
}

dwt_status dwt_runtime_start(dwt_runtime *runtime, const dwt_context_options *callers)
{
    *runtime = (dwt_runtime){.options = DWT_CONTEXT_DEFAULTS, .callback_lock = PTHREAD_MUTEX_INITIALIZER};
    dwt_context_options *options = &runtime->options;
    if (callers)
        DWT_TRY(dwt_copy_in(options, callers, "dwt_context_options", &runtime->diag));
    if (options->on_message) {
        runtime->diag.on_message = relay_message;
        runtime->diag.user = runtime;
    }
    if (!options->max_pixels)
        options->max_pixels = (uint64_t)1 << DEFAULT_PIXEL_LIMIT_LOG2;
    runtime->memory_limit = options->max_memory ? options->max_memory : dwt_usable_memory();
    if (options->pool && !dwt_pool_retain(options->pool))
        return dwt_invalid(&runtime->diag, "the pool was made before a fork(); make another in this process");
    runtime->pool = options->pool ? options->pool : dwt_pool_new(options->threads);
    if (!runtime->pool)
        return dwt_out_of_memory(&runtime->diag);
    options->threads = dwt_pool_threads(runtime->pool);
    return DWT_OK;
}

void dwt_runtime_release(dwt_runtime *runtime)
{
    dwt_pool_release(runtime->pool);
    pthread_mutex_destroy(&runtime->callback_lock);
}

void dwt_report_progress(const dwt_runtime *runtime, double fraction)
{
    if (runtime->options.on_progress)
        runtime->options.on_progress(runtime->options.user, fraction);
}

void dwt_init_diag(const dwt_runtime *runtime, dwt_diag *diag)
{
    diag->on_message = runtime->diag.on_message;
    diag->user = runtime->diag.user;
    dwt_diag_clear(diag);
}

dwt_status dwt_check_pixel_limit(const dwt_runtime *runtime, uint32_t width, uint32_t height, dwt_diag *diag)
{
    if ((uint64_t)width * height <= runtime->options.max_pixels)
        return DWT_OK;
    return dwt_past_limit(diag, DWT_LIMIT_PIXELS, runtime->options.max_pixels,
                          "%ux%u pixels are past the limit of %" PRIu64 "; max_pixels raises it", width, height,
                          runtime->options.max_pixels);
}
