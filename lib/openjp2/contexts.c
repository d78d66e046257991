#include "lib/openjp2/contexts.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_THREADS = 1024,
    MOST_IDLE = 64,
    LEAST_THREADED_PIXELS = 1000000,
    MOST_KEPT_PIXELS = 16 << 20, /* by all idle contexts; more scratch is too much to keep in another's program */
};

/* Stating a limit saves asking the cgroup for one, which takes longer than reading a header. */
static const uint64_t most_header_memory = UINT64_C(4) << 30;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_state {
    dwt_pool *pools[MOST_THREADS + 1]; /* all codecs that use a number of threads share the same ones */
    borrowed_context idle[MOST_IDLE];
    size_t idle_count;
} shared;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static uint32_t cores = 1;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The threads are not in the child, and what they used cannot be freed there. */
static void forget_in_child(void)
{
    shared = (struct shared_state){0};
    release_lock();
}

static void start(void)
{
    pthread_atfork(take_lock, release_lock, forget_in_child);
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CPU;
    dwt_device_info cpu = DWT_DEVICE_INFO_DEFAULTS;
    dwt_context *context;
    if (dwt_context_create(&options, &context) == DWT_OK &&
        dwt_describe_device(context, DWT_BACKEND_CPU, 0, &cpu) == DWT_OK)
        cores = MIN(cpu.processors, (uint32_t)MOST_THREADS);
    dwt_context_destroy(context);
}

OPJ_BOOL opj_has_thread_support(void)
{
    return OPJ_TRUE;
}

int opj_get_num_cpus(void)
{
    pthread_once(&once, start);
    return (int)cores;
}

uint32_t threads_for(const codec_base *codec, uint64_t pixels)
{
    const long most = opj_get_num_cpus();
    const char *stated = getenv("OPJ_NUM_THREADS");
    long threads = pixels >= LEAST_THREADED_PIXELS ? most : 1;
    if (codec->threads)
        threads = codec->threads;
    else if (stated && *stated)
        threads = strcmp(stated, "ALL_CPUS") == 0 ? most : strtol(stated, NULL, 10);
    return (uint32_t)MAX(MIN(threads, most), 1);
}

static bool choose_backend(const codec_base *codec, dwt_backend *backend)
{
    const char *name = getenv("DWT_OPENJP2_DEVICE");
    if (!name || !*name || strcmp(name, "cpu") == 0)
        *backend = DWT_BACKEND_CPU;
    else if (strcmp(name, "cuda") == 0)
        *backend = DWT_BACKEND_CUDA;
    else if (strcmp(name, "auto") == 0)
        *backend = DWT_BACKEND_AUTO;
    else
        return codec_fail(codec, "DWT_OPENJP2_DEVICE takes cpu, cuda or auto, not '%s'", name);
    return true;
}

borrowed_context borrow_context(const codec_base *codec, uint64_t pixels)
{
    borrowed_context borrowed = {NULL, pixels ? threads_for(codec, pixels) : 0, pixels};
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    if (!choose_backend(codec, &options.backend))
        return borrowed;
    if (!pixels) {
        options.backend = DWT_BACKEND_CPU;
        options.max_memory = most_header_memory;
    }

    take_lock();
    for (size_t i = shared.idle_count; i-- > 0 && !borrowed.context;) {
        if (shared.idle[i].threads == borrowed.threads) {
            borrowed.context = shared.idle[i].context;
            borrowed.pixels = MAX(pixels, shared.idle[i].pixels);
            shared.idle[i] = shared.idle[--shared.idle_count];
        }
    }
    if (borrowed.threads > 1 && !shared.pools[borrowed.threads])
        shared.pools[borrowed.threads] = dwt_pool_create(borrowed.threads);
    options.pool = shared.pools[borrowed.threads];
    release_lock();
    if (borrowed.context)
        return borrowed;

    options.threads = 1; /* without a pool */
    const dwt_status status = dwt_context_create(&options, &borrowed.context);
    if (!codec_check(codec, borrowed.context, status)) {
        dwt_context_destroy(borrowed.context);
        borrowed.context = NULL;
    }
    return borrowed;
}

void return_context(borrowed_context borrowed)
{
    take_lock();
    uint64_t kept_pixels = borrowed.pixels;
    for (size_t i = 0; i < shared.idle_count; i++)
        kept_pixels += shared.idle[i].pixels;
    if (kept_pixels > MOST_KEPT_PIXELS) {
        release_lock();
        dwt_context_trim(borrowed.context);
        borrowed.pixels = 0;
        take_lock();
    }
    const bool is_kept = shared.idle_count < MOST_IDLE;
    if (is_kept)
        shared.idle[shared.idle_count++] = borrowed;
    release_lock();
    if (!is_kept)
        dwt_context_destroy(borrowed.context);
}
