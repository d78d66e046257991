#include "cli/run/worker.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKING_FACTOR = 4 /* a picture's pixels, coefficients and coded bytes, in units of the first */
};

static void on_warning(void *user, const char *message)
{
    cli_worker *worker = user;
    if (worker->muted)
        return;
    worker->warned = true;
    console_say(CONSOLE_WARNING, "%s: %s", worker->input, message);
}

/* Errors are left to worker_check(), which knows what to suggest. */
static void on_message(void *user, dwt_message_level level, const char *message)
{
    if (level == DWT_MESSAGE_WARNING)
        on_warning(user, message);
    else if (level == DWT_MESSAGE_VERBOSE)
        console_say(CONSOLE_VERBOSE, "%s", message);
}

static void on_progress(void *user, double fraction)
{
    worker_progress(user, "coding", fraction);
}

bool worker_create(cli_worker *worker, const cli_settings *settings, const dwt_context_options *options,
                   memory_gate *gate)
{
    *worker = (cli_worker){.settings = settings,
                           .gate = gate,
                           .gpu = options->device,
                           .threads = options->threads,
                           .input = settings->command->name,
                           .report = {.on_warning = on_warning, .user = worker}};
    dwt_context_options own = *options;
    own.on_message = on_message;
    own.on_progress = gate ? NULL : on_progress;
    own.user = worker;
    return worker_check(worker, dwt_context_create(&own, &worker->context));
}

bool worker_create_light(cli_worker *worker, const cli_settings *settings)
{
    dwt_context_options options = settings->context;
    options.backend = DWT_BACKEND_CPU;
    return worker_create(worker, settings, &options, NULL);
}

void worker_destroy(cli_worker *worker)
{
    dwt_context_destroy(worker->context);
}

void worker_begin_file(cli_worker *worker, const char *path)
{
    worker->input = strcmp(path, "-") == 0 ? "standard input" : path;
    worker->report.error[0] = '\0';
    worker->warned = false;
    worker->read_seconds = worker->write_seconds = 0;
    memset(worker->stage_seconds, 0, sizeof worker->stage_seconds);
}

static void drop_buffer(cli_worker *worker, buffer_role role)
{
    dwt_free(worker->context, worker->buffers[role].bytes);
    worker->buffers[role] = (pixel_buffer){0};
}

static void release_reservation(cli_worker *worker)
{
    memory_gate *gate = worker->gate;
    if (!worker->reserved)
        return;
    if (worker->reserved > gate->capacity / gate->workers)
        for (buffer_role role = 0; role < BUFFER_ROLES; role++)
            drop_buffer(worker, role);
    pthread_mutex_lock(&gate->lock);
    gate->used -= worker->reserved;
    pthread_cond_broadcast(&gate->released);
    pthread_mutex_unlock(&gate->lock);
    worker->reserved = 0;
}

bool worker_end_file(cli_worker *worker, bool succeeded)
{
    release_reservation(worker);
    if (!succeeded)
        console_say(CONSOLE_ERROR, "%s: %s", worker->input, worker->report.error);
    return succeeded;
}

bool worker_ran(cli_worker *worker, dwt_status status)
{
    for (size_t stage = 0; stage < COUNT_OF(worker->stage_seconds); stage++)
        worker->stage_seconds[stage] += dwt_context_stage_seconds(worker->context, (dwt_stage)stage);
    return worker_check(worker, status);
}

bool worker_check(cli_worker *worker, dwt_status status)
{
    if (status == DWT_OK)
        return true;
    const char *reason = worker->context ? dwt_context_error(worker->context) : dwt_status_name(status);
    if (status == DWT_ERROR_NO_DATA)
        return report_fail(&worker->report, "%s; --no-data blend allows that", reason);
    dwt_result result = DWT_RESULT_DEFAULTS;
    dwt_context_result(worker->context, 0, &result);
    if (result.limit == DWT_LIMIT_PIXELS)
        return report_fail(&worker->report, "has more than the %" PRIu64 " pixels that --max-pixels allows",
                           result.limit_value);
    if (result.limit == DWT_LIMIT_MEMORY)
        return report_fail(&worker->report, "needs more than the %" PRIu64 " bytes that --max-memory allows",
                           result.limit_value);
    return report_fail(&worker->report, "%s", reason);
}

void worker_reserve(cli_worker *worker, uint64_t bytes)
{
    memory_gate *gate = worker->gate;
    if (!gate)
        return;
    release_reservation(worker);
    worker->reserved = WORKING_FACTOR * bytes;
    pthread_mutex_lock(&gate->lock);
    while (gate->used > 0 && gate->used + worker->reserved > gate->capacity)
        pthread_cond_wait(&gate->released, &gate->lock);
    gate->used += worker->reserved;
    pthread_mutex_unlock(&gate->lock);
}

/* Pinning costs more than one slow transfer, so it pays only where the buffer will serve again. */
bool worker_wants_pinned(const cli_worker *worker)
{
    return worker->gate && dwt_context_backend(worker->context) == DWT_BACKEND_CUDA;
}

uint64_t memory_limit(const cli_settings *settings)
{
    const uint64_t stated = settings->context.max_memory;
    return stated ? stated : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

bool worker_within_limits(cli_worker *worker, dwt_extent size, uint64_t bytes)
{
    const uint64_t stated_pixels = worker->settings->context.max_pixels;
    const uint64_t max_pixels = stated_pixels ? stated_pixels : UINT64_C(1) << 34;
    if ((uint64_t)size.width * size.height > max_pixels)
        return report_fail(&worker->report, "has %ux%u pixels, and --max-pixels allows %" PRIu64, size.width,
                           size.height, max_pixels);
    if (bytes > memory_limit(worker->settings))
        return report_fail(&worker->report, "its pixels take %" PRIu64 " bytes, and --max-memory allows %" PRIu64,
                           bytes, memory_limit(worker->settings));
    return true;
}

void *worker_buffer(cli_worker *worker, buffer_role role, uint64_t size)
{
    pixel_buffer *buffer = &worker->buffers[role];
    const bool pinned = worker_wants_pinned(worker);
    if (buffer->bytes && size <= buffer->capacity && (buffer->pinned || !pinned))
        return buffer->bytes;
    drop_buffer(worker, role);
    void *bytes;
    if (worker_check(worker, dwt_allocate(worker->context, DWT_MEMORY_HOST, size, &bytes)))
        *buffer = (pixel_buffer){bytes, size, pinned};
    return buffer->bytes;
}

void worker_progress(const cli_worker *worker, const char *activity, double fraction)
{
    if (!worker->gate)
        console_progress("%s, %.0f%%", activity, 100 * fraction);
}

device_name worker_device(const cli_worker *worker)
{
    device_name name = {"cpu"};
    if (dwt_context_backend(worker->context) == DWT_BACKEND_CUDA)
        snprintf(name.text, sizeof name.text, "cuda:%u", worker->gpu);
    return name;
}

void worker_tell_stages(const cli_worker *worker)
{
    if (!console_shows(CONSOLE_VERBOSE))
        return;
    double ms[COUNT_OF(worker->stage_seconds)];
    for (size_t stage = 0; stage < COUNT_OF(ms); stage++)
        ms[stage] = 1e3 * worker->stage_seconds[stage];
    console_say(CONSOLE_VERBOSE,
                "%s: on %s, in ms: read %.2f, format %.2f, upload %.2f, wavelet %.2f, blocks %.2f, download %.2f, "
                "write %.2f",
                worker->input, worker_device(worker).text, 1e3 * worker->read_seconds, ms[DWT_STAGE_FORMAT],
                ms[DWT_STAGE_UPLOAD], ms[DWT_STAGE_WAVELET], ms[DWT_STAGE_BLOCKS], ms[DWT_STAGE_DOWNLOAD],
                1e3 * worker->write_seconds);
}
