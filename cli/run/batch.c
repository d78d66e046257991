/*
 * Each worker thread has its own context and buffer, and takes the next file through reading, coding and writing.
 * So those overlap among workers, nothing is handed between threads, and memory is bounded by the number of workers.
 */
#include "cli/run/batch.h"

#include "cli/io/paths.h"
#include "cli/run/file_list.h"
#include "cli/run/folders.h"
#include "cli/run/placement.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLED_FILES = 4,
    HT_WORKERS_A_GPU = 6, /* fill the bus; more only take longer to start */
};

typedef struct batch_run {
    const cli_settings *settings;
    const cli_converter *converter;
    file_list list;
    uint64_t total_size;
    memory_gate gate;
    publish_queue *queue;
    atomic_size_t next;
    atomic_bool broken; /* a worker could not start */

    pthread_mutex_t lock; /* over the rest */
    size_t done, skipped, failed, warned;
    size_t unpublished; /* of those done */
    uint64_t size_passed, pixels, bytes_written;
    bool used_cpu;
    uint64_t used_gpus; /* a bit for each entry of the settings' list */
} batch_run;

typedef struct batch_thread {
    batch_run *run;
    pthread_t thread;
    uint32_t first_file, gpu_entry;
    dwt_context_options options;
} batch_thread;

typedef struct batch_estimate {
    uint64_t samples;
    bool classic;
} batch_estimate;

static void show_progress(const batch_run *run)
{
    const double seconds = console_seconds();
    const size_t passed = run->done + run->skipped + run->failed;
    const double share = (double)(run->size_passed + 1) / (double)(run->total_size + 1);
    const unsigned long left = (unsigned long)(seconds * (1 - share) / share + 0.5);
    console_progress("%zu of %zu files, %.1f a second, %.0f Mpixel/s, %lu:%02lu:%02lu left", passed, run->list.count,
                     (double)passed / seconds, 1e-6 * (double)run->pixels / seconds, left / 3600, left / 60 % 60,
                     left % 60);
}

static void on_unpublished(void *user, const char *input, const char *message)
{
    batch_run *run = user;
    console_say(CONSOLE_ERROR, "%s: %s", input, message);
    pthread_mutex_lock(&run->lock);
    run->unpublished++;
    pthread_mutex_unlock(&run->lock);
}

static void convert_listed(const batch_thread *thread, cli_worker *worker, const batch_file *file)
{
    batch_run *run = thread->run;
    cli_task task = {
        .input = file->input, .output = file->output, .had_output = file->had_output, .outputs = {.queue = run->queue}};
    const bool has_folder = make_output_folders(file);
    if (!has_folder)
        console_say(CONSOLE_ERROR, "%s: cannot make the folder for %s: %s", file->input, file->output, strerror(errno));
    const bool converted = has_folder && convert_file(worker, run->converter, &task, CONSOLE_VERBOSE);

    pthread_mutex_lock(&run->lock);
    run->size_passed += file->size;
    if (converted && !task.made) {
        run->skipped++;
    } else if (converted) {
        run->done++;
        run->warned += worker->warned;
        run->pixels += task.pixels;
        run->bytes_written += task.outputs.bytes;
        if (dwt_context_backend(worker->context) == DWT_BACKEND_CUDA)
            run->used_gpus |= UINT64_C(1) << thread->gpu_entry;
        else
            run->used_cpu = true;
    } else {
        run->failed++;
    }
    show_progress(run);
    pthread_mutex_unlock(&run->lock);
}

/* A worker's first file is its own, so that every GPU of a list gets some. */
static void *work(void *argument)
{
    const batch_thread *thread = argument;
    batch_run *run = thread->run;
    cli_worker worker;
    if (!worker_create(&worker, run->settings, &thread->options, &run->gate) && !atomic_exchange(&run->broken, true))
        worker_end_file(&worker, false);
    for (size_t i = thread->first_file; i < run->list.count && !run->broken; i = run->next++)
        convert_listed(thread, &worker, &run->list.files[i]);
    worker_destroy(&worker);
    return NULL;
}

static bool is_classic(const cli_picture *picture)
{
    dwt_info info = DWT_INFO_DEFAULTS;
    const dwt_input input = picture_input(picture);
    return picture->is_coded && dwt_read_info(picture->worker->context, &input, &info) == DWT_OK &&
           dwt_info_component(&info, 0)->coder != DWT_CODER_HT;
}

/* From the headers of a few files, and the sizes of all. */
static batch_estimate estimate_work(const batch_run *run, cli_worker *probe)
{
    batch_estimate estimate = {.classic = run->settings->encode.coder == DWT_CODER_CLASSIC};
    double samples = 0, size = 0;
    const size_t count = smaller(SAMPLED_FILES, run->list.count);
    probe->muted = true;
    for (size_t i = 0; i < count; i++) {
        const batch_file *file = &run->list.files[i * run->list.count / count];
        io_source source;
        cli_picture picture;
        if (file->size == 0 || !source_open(&source, file->input, &probe->report)) /* a pipe is read only once */
            continue;
        if (picture_open(&picture, probe, (picture_request){.source = &source})) {
            samples += (double)image_samples(&picture.image) *
                       (run->settings->pages == PAGE_ONE ? 1 : picture_pages(&picture));
            size += (double)source.size;
            estimate.classic = estimate.classic || is_classic(&picture);
            picture_close(&picture);
        }
        source_close(&source);
    }
    double to_convert = 0; /* outputs that exist are most likely whole */
    for (const batch_file *file = run->list.files; file < run->list.files + run->list.count; file++)
        to_convert += file->had_output && !run->settings->force && !run->settings->verify ? 0 : (double)file->size;
    estimate.samples = size > 0 ? (uint64_t)fmin(samples / size * to_convert, 0x1p63) : 0;
    return estimate;
}

static void run_threads(batch_run *run, batch_thread *threads, uint32_t count)
{
    uint32_t started = 1;
    int error = 0;
    while (started < count && !(error = pthread_create(&threads[started].thread, NULL, work, &threads[started])))
        started++;
    if (error) {
        console_say(CONSOLE_ERROR, "cannot start %u threads (see --threads): %s", count, strerror(error));
        run->broken = true;
    }
    work(&threads[0]);
    for (uint32_t i = 1; i < started; i++)
        pthread_join(threads[i].thread, NULL);
}

/* The cores go to separate files first, because those share nothing; any left over help within a picture. */
static bool share_out(batch_run *run, cli_worker *probe)
{
    const cli_settings *settings = run->settings;
    dwt_device_info cpu = DWT_DEVICE_INFO_DEFAULTS;
    if (!worker_check(probe, dwt_describe_device(probe->context, DWT_BACKEND_CPU, 0, &cpu)))
        return false;
    const uint32_t cores = settings->context.threads ? settings->context.threads : cpu.processors;
    assert(cores > 0 && settings->gpus.count > 0 && run->list.count > 0);
    const uint32_t most = cores > settings->gpus.count ? cores : settings->gpus.count;
    const uint32_t count = run->list.count < most ? (uint32_t)run->list.count : most;
    batch_thread *threads = calloc(count, sizeof *threads);
    if (!threads)
        return report_no_memory(&probe->report);
    const bool automatic = settings->context.backend == DWT_BACKEND_AUTO;
    const batch_estimate estimate = automatic ? estimate_work(run, probe) : (batch_estimate){0};
    for (uint32_t i = 0; i < count; i++) {
        batch_thread *thread = &threads[i];
        *thread = (batch_thread){.run = run, .first_file = i, .gpu_entry = i % settings->gpus.count};
        thread->options = settings->context;
        thread->options.device = settings->gpus.numbers[thread->gpu_entry];
        thread->options.threads = cores < count ? 1 : cores / count + (i < cores % count);
        thread->options.expected_samples = estimate.samples / count;
        /* HT is quick enough on a core for the rest to work beside the GPU, and while it starts. */
        if (automatic && !estimate.classic && i >= HT_WORKERS_A_GPU)
            thread->options.backend = DWT_BACKEND_CPU;
    }
    run->gate.workers = count;
    run->gate.capacity = smaller(memory_limit(settings), cpu.memory / 2);
    run->next = count;
    run_threads(run, threads, count);
    free(threads);
    return true;
}

static bool convert_list(batch_run *run, cli_settings *settings)
{
    for (size_t i = 0; i < run->list.count; i++)
        run->total_size += run->list.files[i].size;
    cli_worker probe;
    run->queue = publish_queue_start(on_unpublished, run);
    const bool started = worker_create_light(&probe, settings) && (run->queue || report_no_memory(&probe.report)) &&
                         choose_gpus(settings, &probe) && share_out(run, &probe);
    if (run->queue)
        publish_queue_finish(run->queue);
    run->done -= run->unpublished;
    worker_end_file(&probe, started);
    worker_destroy(&probe);
    return started && !run->broken;
}

static void tell_totals(const batch_run *run, size_t failed)
{
    const gpu_list *gpus = &run->settings->gpus;
    char work_done[128 + 12 * MAX_GPUS] = "";
    if (run->done > 0) {
        const double seconds = console_seconds();
        int length = snprintf(work_done, sizeof work_done, "; %.1f MB written%s in %.3f s (%.0f Mpixel/s) on %s%s",
                              1e-6 * (double)run->bytes_written, run->settings->verify ? " and verified" : "", seconds,
                              1e-6 * (double)run->pixels / seconds, run->used_cpu ? "cpu" : "",
                              run->used_cpu && run->used_gpus ? " and " : "");
        const char *before = "cuda:";
        for (uint32_t i = 0; i < gpus->count; i++)
            if (run->used_gpus >> i & 1) {
                length += snprintf(work_done + length, sizeof work_done - length, "%s%u", before, gpus->numbers[i]);
                before = ",";
            }
    }
    char warned[64] = "";
    if (run->warned)
        snprintf(warned, sizeof warned, "; %zu of those done had warnings", run->warned);
    const size_t skipped = run->skipped;
    if (skipped)
        console_say(CONSOLE_SUMMARY, "outputs that exist were %sleft as they are; --force replaces them",
                    run->settings->verify ? "verified and " : "");
    console_say(failed ? CONSOLE_ERROR : CONSOLE_SUMMARY, "%zu done, %zu skipped, %zu failed%s%s", run->done, skipped,
                failed, warned, work_done);
}

exit_status convert_many(cli_settings *settings, const cli_converter *converter)
{
    for (size_t i = 0; i < settings->file_count; i++)
        if (strcmp(settings->files[i], "-") == 0)
            return usage_error(settings, "--output-dir and standard input conflict: the output would have no name");
    struct stat folder;
    if (stat(settings->output_dir, &folder) == 0 && !S_ISDIR(folder.st_mode))
        return usage_error(settings, "--output-dir takes a folder, and %s is a file", settings->output_dir);
    if (settings->shard.automatic && find_rank(settings) != STATUS_OK)
        return STATUS_USAGE;
    batch_run run = {.settings = settings,
                     .converter = converter,
                     .gate = {.lock = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    const bool ran =
        file_list_gather(&run.list, settings, converter) && (run.list.count == 0 || convert_list(&run, settings));
    const size_t failed = run.list.failed + run.list.count - run.done - run.skipped;
    tell_totals(&run, failed);
    file_list_free(&run.list);
    return ran && failed == 0 ? STATUS_OK : STATUS_FAILED;
}
