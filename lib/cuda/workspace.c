#include "lib/cuda/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cuda/bytes.h"

enum {
    ALIGNMENT = 256
};

dwt_status dwt_cuda_fail(dwt_diag *diag, cudaError_t error, const char *file, int line, const char *call)
{
    (void)cudaGetLastError(); /* or the caller's own next check would find it */
    const char *reason = cudaGetErrorString(error);
    if (error == cudaErrorMemoryAllocation)
        return dwt_fail(diag, DWT_ERROR_OUT_OF_MEMORY, "CUDA: %s", reason);
    const int name_length = (int)strcspn(call + 1, "(") + 1;
    return dwt_fail(diag, DWT_ERROR_DEVICE, "CUDA error %d in %.*s at %s:%d: %s", (int)error, name_length, call,
                    file + strspn(file, "./"), line, reason);
}

static void *allocate_device(size_t size)
{
    void *chunk;
    return cudaMalloc(&chunk, size) == cudaSuccess ? chunk : NULL;
}

static void release_device(void *chunk)
{
    (void)cudaFree(chunk);
}

static void *allocate_pinned(size_t size)
{
    void *chunk;
    return cudaMallocHost(&chunk, size) == cudaSuccess ? chunk : NULL;
}

static void release_pinned(void *chunk)
{
    (void)cudaFreeHost(chunk);
}

static const dwt_chunk_source kept_source = {allocate_device, release_device, ALIGNMENT, 128 << 10};

const dwt_chunk_source dwt_cuda_pinned_source = {allocate_pinned, release_pinned, ALIGNMENT, 1 << 20};

static dwt_status read_limits(int device, dwt_cuda_limits *limits, dwt_diag *diag)
{
    int multiprocessors, resident_threads, block_threads, shared, resident_shared;
    cudaCheckError(diag, cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&resident_threads, cudaDevAttrMaxThreadsPerMultiProcessor, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&block_threads, cudaDevAttrMaxThreadsPerBlock, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&resident_shared, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device));
    *limits = (dwt_cuda_limits){multiprocessors, resident_threads, block_threads, shared, resident_shared, false};
    return dwt_cuda_can_launch_early(&limits->launches_early, diag);
}

static dwt_status start(dwt_cuda_workspace *workspace, dwt_diag *diag)
{
    DWT_TRY(read_limits((int)workspace->options.device, &workspace->limits, diag));
    cudaCheckError(diag, cudaStreamCreateWithFlags(&workspace->queue.stream, cudaStreamNonBlocking));
    cudaCheckError(diag, cudaEventCreateWithFlags(&workspace->scratch_idle, cudaEventDisableTiming));
    cudaCheckError(diag, cudaEventCreateWithFlags(&workspace->preloaded.arrived, cudaEventDisableTiming));
    cudaCheckError(diag, cudaEventCreateWithFlags(&workspace->wake_up, cudaEventDisableTiming | cudaEventBlockingSync));
    for (size_t i = 0; i < DWT_COUNT(workspace->staged); i++)
        cudaCheckError(diag, cudaEventCreateWithFlags(&workspace->staged[i], cudaEventDisableTiming));
    for (size_t i = 0; workspace->options.stage_seconds && i < DWT_COUNT(workspace->clock.marks); i++)
        cudaCheckError(diag, cudaEventCreateWithFlags(&workspace->clock.marks[i], cudaEventDefault));
    return DWT_OK;
}

/* Allocations are slow, so chunks are large, but not so large that a limit goes on room that nothing uses. */
static size_t least_chunk(const dwt_workspace_options *options, size_t usual)
{
    const uint64_t share = options->max_memory / 32 / ALIGNMENT * ALIGNMENT + ALIGNMENT;
    return options->max_memory ? DWT_MIN(usual, share) : usual;
}

dwt_status dwt_cuda_open(const dwt_workspace_options *options, dwt_cuda_workspace **workspace, dwt_diag *diag)
{
    dwt_cuda_workspace *opened = malloc(sizeof *opened);
    if (!opened)
        return dwt_out_of_memory(diag);
    const char *sync = getenv("DWT_CUDA_SYNC");
    *opened = (dwt_cuda_workspace){
        .options = *options,
        .queue = {.limits = &opened->limits, .wait_after_launch = sync && !strcmp(sync, "1"), .diag = diag},
        .device = {.source = &opened->device_source, .limit = options->max_memory},
        .pinned = {.source = &opened->pinned_source, .limit = options->max_memory},
        .host = {.limit = options->max_memory},
        .kept = {.source = &kept_source},
        .lasting = {.source = &opened->device_source, .limit = options->max_memory},
        .staging = {.source = &opened->pinned_source, .limit = options->max_memory},
        .device_source = {allocate_device, release_device, ALIGNMENT, least_chunk(options, 8 << 20)},
        .pinned_source = {allocate_pinned, release_pinned, ALIGNMENT, least_chunk(options, 1 << 20)},
    };
    const dwt_status status = start(opened, diag);
    if (status == DWT_OK)
        *workspace = opened;
    else
        dwt_cuda_close(opened);
    return status;
}

static void release_scratch(dwt_cuda_workspace *workspace)
{
    dwt_arena_release(&workspace->device);
    dwt_arena_release(&workspace->pinned);
    dwt_arena_release(&workspace->staging);
    dwt_arena_release(&workspace->host);
    workspace->encoding = NULL;
}

static void destroy_events(const cudaEvent_t *events, size_t count)
{
    for (size_t i = 0; i < count && events[i]; i++)
        (void)cudaEventDestroy(events[i]);
}

void dwt_cuda_close(dwt_cuda_workspace *workspace)
{
    if (workspace->queue.stream) {
        (void)cudaStreamSynchronize(workspace->queue.stream);
        (void)cudaStreamDestroy(workspace->queue.stream);
    }
    destroy_events(&workspace->scratch_idle, 1);
    destroy_events(&workspace->preloaded.arrived, 1);
    destroy_events(&workspace->wake_up, 1);
    destroy_events(workspace->staged, DWT_COUNT(workspace->staged));
    destroy_events(workspace->clock.marks, DWT_COUNT(workspace->clock.marks));
    release_scratch(workspace);
    dwt_arena_release(&workspace->lasting);
    dwt_arena_release(&workspace->kept);
    free(workspace);
}

void dwt_cuda_recycle(dwt_cuda_workspace *workspace)
{
    dwt_arena_reset(&workspace->device);
    dwt_arena_reset(&workspace->pinned);
    dwt_arena_reset(&workspace->host);
    workspace->encoding = NULL;
    workspace->queue.hints = (dwt_cuda_hints){0};
}

dwt_cuda_mark dwt_cuda_mark_memory(const dwt_cuda_workspace *workspace)
{
    return (dwt_cuda_mark){{workspace->device.current, workspace->device.used},
                           {workspace->pinned.current, workspace->pinned.used},
                           {workspace->host.current, workspace->host.used}};
}

void dwt_cuda_rewind_device(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark)
{
    workspace->device.current = mark->device.current;
    workspace->device.used = mark->device.used;
}

void dwt_cuda_rewind(dwt_cuda_workspace *workspace, const dwt_cuda_mark *mark)
{
    dwt_cuda_rewind_device(workspace, mark);
    workspace->pinned.current = mark->pinned.current;
    workspace->pinned.used = mark->pinned.used;
    workspace->host.current = mark->host.current;
    workspace->host.used = mark->host.used;
}

/* Waking takes tens of microseconds, which a lone call would add to its latency. */
dwt_status dwt_cuda_wait(dwt_cuda_workspace *workspace)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    if (workspace->is_slow && dwt_cuda_workspaces_at_once(workspace) > 1) {
        cudaCheckError(queue->diag, cudaEventRecord(workspace->wake_up, queue->stream));
        cudaCheckError(queue->diag, cudaEventSynchronize(workspace->wake_up));
    } else {
        cudaCheckError(queue->diag, cudaStreamSynchronize(queue->stream));
    }
    workspace->has_deferred = workspace->is_slow = false;
    return DWT_OK;
}

dwt_status dwt_cuda_follow_caller(dwt_cuda_workspace *workspace)
{
    if (workspace->fence && workspace->after)
        cudaCheckError(workspace->queue.diag, cudaStreamWaitEvent(workspace->queue.stream, workspace->after, 0));
    return DWT_OK;
}

dwt_status dwt_cuda_begin_stage(dwt_cuda_workspace *workspace, dwt_stage stage)
{
    dwt_cuda_clock *clock = &workspace->clock;
    if (!workspace->options.stage_seconds || workspace->fence)
        return DWT_OK;
    cudaCheckError(workspace->queue.diag, cudaEventRecord(clock->marks[clock->count], workspace->queue.stream));
    clock->stages[clock->count++] = stage;
    return DWT_OK;
}

dwt_status dwt_cuda_finish(dwt_cuda_workspace *workspace)
{
    dwt_cuda_clock *clock = &workspace->clock;
    if (workspace->fence)
        return DWT_OK;
    if (clock->count)
        cudaCheckError(workspace->queue.diag, cudaEventRecord(clock->marks[clock->count], workspace->queue.stream));
    DWT_TRY(dwt_cuda_wait(workspace));
    for (; clock->count; clock->count--) {
        const unsigned last = clock->count - 1;
        float milliseconds;
        cudaCheckError(workspace->queue.diag,
                       cudaEventElapsedTime(&milliseconds, clock->marks[last], clock->marks[last + 1]));
        workspace->options.stage_seconds[clock->stages[last]] += milliseconds / 1000;
    }
    return DWT_OK;
}

dwt_status dwt_cuda_end_call(dwt_cuda_workspace *workspace, dwt_status status)
{
    if (status != DWT_OK) {
        (void)cudaStreamSynchronize(workspace->queue.stream);
        workspace->clock.count = 0;
    }
    /* Chunks cut for one shape may be what keeps the next from fitting, here or in another workspace. */
    if (dwt_cuda_ran_short(status))
        release_scratch(workspace);
    return status;
}

static void *take(dwt_cuda_workspace *workspace, dwt_arena *arena, size_t count, size_t size, const char *kind)
{
    void *piece = dwt_arena_take(arena, count, size);
    if (piece)
        return piece;
    dwt_diag *diag = workspace->queue.diag;
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess && error != cudaErrorMemoryAllocation)
        dwt_cuda_fail(diag, error, __FILE__, __LINE__, "an allocation");
    dwt_diag_record(diag, DWT_ERROR_OUT_OF_MEMORY, "out of %s memory: needs at least %.1f MiB", kind,
                    ((double)arena->held + (double)count * (double)size) / (1 << 20));
    dwt_blame_limit(arena, diag);
    return NULL;
}

void *dwt_cuda_take_device(dwt_cuda_workspace *workspace, size_t count, size_t size)
{
    return take(workspace, &workspace->device, count, size, "GPU");
}

void *dwt_cuda_take_pinned(dwt_cuda_workspace *workspace, size_t count, size_t size)
{
    return take(workspace, &workspace->pinned, count, size, "pinned");
}

void *dwt_cuda_take_host(dwt_cuda_workspace *workspace, size_t count, size_t size)
{
    return take(workspace, &workspace->host, count, size, "host");
}

uint8_t *dwt_cuda_take_flags(dwt_cuda_workspace *workspace, size_t count)
{
    uint8_t *flags = dwt_cuda_take_pinned(workspace, count, 1);
    return flags ? memset(flags, 0, count) : NULL;
}

uint8_t *dwt_cuda_take_staging(dwt_cuda_workspace *workspace, size_t size)
{
    dwt_arena_reset(&workspace->staging);
    return take(workspace, &workspace->staging, size, 1, "pinned");
}

void *dwt_cuda_take_lasting(dwt_cuda_workspace *workspace, size_t size)
{
    return take(workspace, &workspace->lasting, size, 1, "GPU");
}

/* A copy engine would keep a table waiting behind other workspaces' whole files, and then take long to start on it. */
static dwt_status copy_up(const dwt_cuda_queue *queue, void *device, const void *pinned, size_t size)
{
    const bool is_large = size > 100 << 10;
    if ((uintptr_t)pinned % DWT_CUDA_PIECE_ALIGNMENT == 0 && !(is_large && queue->hints.has_idle_bus))
        return dwt_cuda_launch_copy_one(queue, device, pinned, size);
    cudaCheckError(queue->diag, cudaMemcpyAsync(device, pinned, size, cudaMemcpyHostToDevice, queue->stream));
    return DWT_OK;
}

void *dwt_cuda_upload(dwt_cuda_workspace *workspace, const void *pinned, size_t count, size_t size)
{
    void *device = dwt_cuda_take_device(workspace, count, size);
    if (!device || (count && copy_up(&workspace->queue, device, pinned, count * size) != DWT_OK))
        return NULL;
    return device;
}

const void *dwt_cuda_keep(dwt_cuda_workspace *workspace, const void *host, size_t size)
{
    void *pinned = dwt_cuda_take_pinned(workspace, size, 1);
    void *device = pinned ? take(workspace, &workspace->kept, size, 1, "GPU") : NULL;
    return device && copy_up(&workspace->queue, device, memcpy(pinned, host, size), size) == DWT_OK ? device : NULL;
}
