#include "lib/cuda/session.h"

#include <stdlib.h>
#include <string.h>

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

static const dwt_chunk_source device_source = {allocate_device, release_device, 256, 8 << 20};
static const dwt_chunk_source kept_source = {allocate_device, release_device, 256, 128 << 10};
static const dwt_chunk_source pinned_source = {allocate_pinned, release_pinned, 64, 1 << 20};

static dwt_status read_limits(int device, dwt_cuda_limits *limits, dwt_diag *diag)
{
    int multiprocessors, resident_threads, block_threads, shared, cache;
    cudaCheckError(diag, cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&resident_threads, cudaDevAttrMaxThreadsPerMultiProcessor, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&block_threads, cudaDevAttrMaxThreadsPerBlock, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    cudaCheckError(diag, cudaDeviceGetAttribute(&cache, cudaDevAttrL2CacheSize, device));
    *limits = (dwt_cuda_limits){multiprocessors, resident_threads, block_threads, shared, cache};
    return DWT_OK;
}

static dwt_status start(dwt_cuda_session *session, dwt_diag *diag)
{
    DWT_TRY(read_limits((int)session->options.device, &session->limits, diag));
    cudaCheckError(diag, cudaStreamCreateWithFlags(&session->queue.stream, cudaStreamNonBlocking));
    return DWT_OK;
}

dwt_status dwt_cuda_open(const dwt_session_options *options, dwt_cuda_session **session, dwt_diag *diag)
{
    dwt_cuda_session *opened = malloc(sizeof *opened);
    if (!opened)
        return dwt_out_of_memory(diag);
    const char *sync = getenv("DWT_CUDA_SYNC");
    *opened = (dwt_cuda_session){
        .options = *options,
        .queue = {.limits = &opened->limits, .wait_after_launch = sync && !strcmp(sync, "1"), .diag = diag},
        .device = {.source = &device_source, .limit = options->max_memory},
        .pinned = {.source = &pinned_source, .limit = options->max_memory},
        .host = {.limit = options->max_memory},
        .kept = {.source = &kept_source},
    };
    const dwt_status status = start(opened, diag);
    if (status == DWT_OK)
        *session = opened;
    else
        free(opened);
    return status;
}

void dwt_cuda_close(dwt_cuda_session *session)
{
    (void)cudaStreamDestroy(session->queue.stream);
    dwt_arena_release(&session->device);
    dwt_arena_release(&session->pinned);
    dwt_arena_release(&session->host);
    dwt_arena_release(&session->kept);
    free(session);
}

void dwt_cuda_recycle(dwt_cuda_session *session)
{
    dwt_arena_reset(&session->device);
    dwt_arena_reset(&session->pinned);
    dwt_arena_reset(&session->host);
}

dwt_status dwt_cuda_wait(dwt_cuda_session *session)
{
    cudaCheckError(session->queue.diag, cudaStreamSynchronize(session->queue.stream));
    return DWT_OK;
}

static void *take(dwt_cuda_session *session, dwt_arena *arena, size_t count, size_t size, const char *kind)
{
    void *piece = dwt_arena_take(arena, count, size);
    if (piece)
        return piece;
    dwt_diag *diag = session->queue.diag;
    const double mebibyte = 1 << 20;
    const double needed = (double)arena->held + (double)count * (double)size;
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess && error != cudaErrorMemoryAllocation)
        dwt_cuda_fail(diag, error, __FILE__, __LINE__, "an allocation");
    else if (error == cudaSuccess && arena->limit && needed + 256 > (double)arena->limit)
        dwt_diag_record(diag, DWT_ERROR_LIMIT,
                        "needs at least %.1f MiB of %s memory, over the limit of %.1f; raise max_memory",
                        needed / mebibyte, kind, (double)arena->limit / mebibyte);
    else
        dwt_diag_record(diag, DWT_ERROR_OUT_OF_MEMORY, "out of %s memory: needs at least %.1f MiB", kind,
                        needed / mebibyte);
    return NULL;
}

void *dwt_cuda_take_device(dwt_cuda_session *session, size_t count, size_t size)
{
    return take(session, &session->device, count, size, "GPU");
}

void *dwt_cuda_take_pinned(dwt_cuda_session *session, size_t count, size_t size)
{
    return take(session, &session->pinned, count, size, "pinned");
}

void *dwt_cuda_take_host(dwt_cuda_session *session, size_t count, size_t size)
{
    return take(session, &session->host, count, size, "host");
}

static dwt_status copy_up(const dwt_cuda_queue *queue, void *device, const void *pinned, size_t size)
{
    cudaCheckError(queue->diag, cudaMemcpyAsync(device, pinned, size, cudaMemcpyHostToDevice, queue->stream));
    return DWT_OK;
}

void *dwt_cuda_upload(dwt_cuda_session *session, const void *pinned, size_t count, size_t size)
{
    void *device = dwt_cuda_take_device(session, count, size);
    if (!device || (count && copy_up(&session->queue, device, pinned, count * size) != DWT_OK))
        return NULL;
    return device;
}

const void *dwt_cuda_keep(dwt_cuda_session *session, const void *host, size_t size)
{
    void *pinned = dwt_cuda_take_pinned(session, size, 1);
    void *device = pinned ? take(session, &session->kept, size, 1, "GPU") : NULL;
    return device && copy_up(&session->queue, device, memcpy(pinned, host, size), size) == DWT_OK ? device : NULL;
}
