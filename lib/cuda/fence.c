#include "lib/cuda/fence.h"

#include <assert.h>
#include <stdlib.h>

#include "lib/cuda/current.h"

static dwt_status create(uint32_t device, dwt_fence **result, dwt_diag *diag)
{
    cudaEvent_t event;
    const unsigned flags = cudaEventDisableTiming | cudaEventBlockingSync; /* whoever waits for it sleeps */
    dwt_fence *fence = malloc(sizeof *fence);
    const dwt_status status =
        fence ? DWT_ON_DEVICE(device, diag, DWT_CUDA_STATUS(diag, cudaEventCreateWithFlags(&event, flags)))
              : dwt_out_of_memory(diag);
    if (status != DWT_OK) {
        free(fence);
        return status;
    }
    *fence = (dwt_fence){device, event, .pinned = {.source = &dwt_cuda_pinned_source}};
    *result = fence;
    return DWT_OK;
}

static void destroy(dwt_fence *fence)
{
    dwt_diag ignored = {0};
    if (dwt_cuda_push_device(fence->device, &ignored) == DWT_OK) {
        dwt_arena_release(&fence->pinned);
        dwt_cuda_pop_device(DWT_CUDA_STATUS(&ignored, cudaEventDestroy(fence->event)));
    }
    dwt_arena_release(&fence->host);
    free(fence);
}

static uint64_t pinned_size(const dwt_fence *fence)
{
    return fence->pinned.held;
}

static dwt_status mark_stream(dwt_fence *fence, void *stream, dwt_diag *diag)
{
    return DWT_ON_DEVICE(fence->device, diag, DWT_CUDA_STATUS(diag, cudaEventRecord(fence->event, stream)));
}

static dwt_status hold_stream(const dwt_fence *fence, void *stream, dwt_diag *diag)
{
    return DWT_ON_DEVICE(fence->device, diag, DWT_CUDA_STATUS(diag, cudaStreamWaitEvent(stream, fence->event, 0)));
}

static void swap_arenas(dwt_cuda_workspace *workspace, dwt_fence *fence)
{
    const dwt_arena pinned = workspace->pinned, host = workspace->host;
    workspace->pinned = fence->pinned;
    workspace->host = fence->host;
    fence->pinned = pinned;
    fence->host = host;
}

static void defer(dwt_workspace *handle, const dwt_fence *after, dwt_fence *fence)
{
    dwt_cuda_workspace *workspace = dwt_cuda_workspace_of(handle);
    assert(!workspace->fence);
    fence->verdicts = (dwt_cuda_verdicts){0};
    fence->pinned.limit = fence->host.limit = workspace->options.max_memory;
    swap_arenas(workspace, fence);
    workspace->fence = fence;
    workspace->after = after ? after->event : NULL;
}

static dwt_status record_end(const dwt_cuda_workspace *workspace, const dwt_fence *fence, dwt_diag *diag)
{
    cudaCheckError(diag, cudaEventRecord(workspace->scratch_idle, workspace->queue.stream));
    cudaCheckError(diag, cudaEventRecord(fence->event, workspace->queue.stream));
    return DWT_OK;
}

static dwt_status seal(dwt_workspace *handle, dwt_diag *diag)
{
    dwt_cuda_workspace *workspace = dwt_cuda_workspace_of(handle);
    dwt_fence *fence = workspace->fence;
    swap_arenas(workspace, fence);
    workspace->fence = NULL;
    workspace->has_deferred = true;
    workspace->is_slow = false;
    return DWT_ON_DEVICE(fence->device, diag, record_end(workspace, fence, diag));
}

static dwt_status drain(dwt_workspace *handle, dwt_diag *diag)
{
    dwt_cuda_workspace *workspace = dwt_cuda_workspace_of(handle);
    workspace->queue.diag = diag;
    return workspace->has_deferred ? DWT_ON_DEVICE(workspace->options.device, diag, dwt_cuda_wait(workspace)) : DWT_OK;
}

/* A fence that has failed counts as passed, so that whoever asks goes on to wait for it, and learns why. */
static bool has_passed(const dwt_fence *fence)
{
    dwt_diag ignored = {0};
    if (dwt_cuda_push_device(fence->device, &ignored) != DWT_OK)
        return true;
    const cudaError_t error = cudaEventQuery(fence->event);
    (void)cudaGetLastError();
    dwt_cuda_pop_device(DWT_OK);
    return error != cudaErrorNotReady;
}

static dwt_status await(const dwt_fence *fence, dwt_diag *diag)
{
    return DWT_ON_DEVICE(fence->device, diag, DWT_CUDA_STATUS(diag, cudaEventSynchronize(fence->event)));
}

static uint64_t damaged_blocks(const dwt_fence *fence, size_t job)
{
    const dwt_cuda_verdicts verdicts = fence->verdicts;
    if (!verdicts.damaged)
        return 0;
    uint64_t count = 0;
    for (size_t i = verdicts.starts[job].ht; i < verdicts.starts[job + 1].ht; i++)
        count += verdicts.damaged[i];
    for (size_t i = verdicts.starts[job].classic; i < verdicts.starts[job + 1].classic; i++)
        count += verdicts.damaged[i];
    return count;
}

const dwt_fence_ops dwt_cuda_fence_ops = {
    .create = create,
    .destroy = destroy,
    .pinned_size = pinned_size,
    .mark_stream = mark_stream,
    .hold_stream = hold_stream,
    .defer = defer,
    .seal = seal,
    .drain = drain,
    .has_passed = has_passed,
    .await = await,
    .damaged_blocks = damaged_blocks,
};
