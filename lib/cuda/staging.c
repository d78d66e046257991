/*
 * Pageable memory, and rows with gaps. The transfers' stretch of the device passes in loads through two pinned
 * buffers: while one is on the bus, the pool's threads fill or empty the other, a slice each.
 */
#include <string.h>

#include "lib/base/machine.h"
#include "lib/cuda/staging.h"

enum {
    LOAD_SIZE = 2 << 20,
    SLICE_SIZE = 128 << 10,
    LEAST_STREAMED = 4 << 10, /* a shorter stretch is not worth the fence after it */
    WORKSPACES_TO_FILL_BUS = 8,
    MOST_STAGED_WHOLE = 32 << 20, /* by a call that may wait. Pinning more would take longer than the waits. */
};

typedef struct load {
    const dwt_cuda_transfers *transfers;
    bool up;
    uint8_t *buffer, *device;
    size_t size;
    cudaEvent_t crossed; /* NULL if the buffer is not used again */
} load;

DWT_INLINE void copy_spaced(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from, ptrdiff_t from_stride, size_t count,
                            size_t size)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_elements(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from, ptrdiff_t from_stride, size_t count,
                          size_t size)
{
    if (to_stride == from_stride)
        memcpy(to, from, count * size);
    else if (size == 1)
        copy_spaced(to, to_stride, from, from_stride, count, 1);
    else if (size == 2)
        copy_spaced(to, to_stride, from, from_stride, count, 2);
    else
        copy_spaced(to, to_stride, from, from_stride, count, 4);
}

/* Takes the transfer's bytes from `start` to `end`, counted as they lie on the device. */
static void copy_rows(const load *in_hand, const dwt_cuda_transfer *transfer, size_t start, size_t end)
{
    const size_t size = transfer->element_size;
    for (size_t row = start / transfer->pitch; row < transfer->height && row * transfer->pitch < end; row++) {
        const size_t row_start = row * transfer->pitch;
        const size_t first = DWT_MAX(start, row_start) - row_start;
        const size_t last = DWT_MIN(end - row_start, transfer->width * size);
        if (first >= last)
            continue;
        uint8_t *packed = in_hand->buffer + (transfer->device + row_start + first - in_hand->device);
        uint8_t *host = transfer->host + (ptrdiff_t)row * transfer->row_stride +
                        (ptrdiff_t)(first / size) * transfer->element_stride;
        if (in_hand->up && transfer->element_stride == (ptrdiff_t)size && last - first >= LEAST_STREAMED)
            dwt_copy_past_cache(packed, host, last - first);
        else if (in_hand->up)
            copy_elements(packed, (ptrdiff_t)size, host, transfer->element_stride, (last - first) / size, size);
        else
            copy_elements(host, transfer->element_stride, packed, (ptrdiff_t)size, (last - first) / size, size);
    }
}

/* The last that starts at or before `place`, or else the first. */
static size_t transfer_at(const dwt_cuda_transfers *transfers, const uint8_t *place)
{
    size_t low = 0;
    for (size_t high = transfers->staged_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(transfers->staged[middle]->device <= place ? &low : &high) = middle;
    }
    return low;
}

static void copy_slice(void *user, size_t slice, unsigned thread)
{
    (void)thread;
    const load *in_hand = user;
    const dwt_cuda_transfers *transfers = in_hand->transfers;
    const uint8_t *start = in_hand->device + slice * SLICE_SIZE;
    const uint8_t *end = in_hand->device + DWT_MIN((slice + 1) * SLICE_SIZE, in_hand->size);
    for (size_t i = transfer_at(transfers, start); i < transfers->staged_count; i++) {
        const dwt_cuda_transfer *transfer = transfers->staged[i];
        if (transfer->device >= end)
            break;
        copy_rows(in_hand, transfer, start > transfer->device ? start - transfer->device : 0, end - transfer->device);
    }
}

static void copy_on_host(const dwt_cuda_workspace *workspace, load *in_hand)
{
    dwt_pool *pool = workspace->options.pool;
    const unsigned threads = dwt_pool_threads(pool) / dwt_cuda_workspaces_at_once(workspace);
    /* A few workspaces fill the bus between them, and helpers would only spin between loads. */
    const bool fills_bus = dwt_cuda_workspaces_at_once(workspace) >= WORKSPACES_TO_FILL_BUS;
    dwt_pool_run(pool, fills_bus ? 1 : threads, DIVANDRND(in_hand->size, SLICE_SIZE), copy_slice, in_hand);
}

static dwt_status cross_bus(const dwt_cuda_queue *queue, const load *in_hand)
{
    void *to = in_hand->up ? in_hand->device : in_hand->buffer;
    const void *from = in_hand->up ? in_hand->buffer : in_hand->device;
    const enum cudaMemcpyKind kind = in_hand->up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaCheckError(queue->diag, cudaMemcpyAsync(to, from, in_hand->size, kind, queue->stream));
    if (in_hand->crossed)
        cudaCheckError(queue->diag, cudaEventRecord(in_hand->crossed, queue->stream));
    return DWT_OK;
}

static size_t count_loads(const dwt_cuda_transfers *transfers)
{
    return DIVANDRND(transfers->staged_size, LOAD_SIZE);
}

static uint8_t *take_buffers(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers)
{
    return dwt_cuda_take_staging(workspace, DWT_MIN(transfers->staged_size, (size_t)2 * LOAD_SIZE));
}

static load nth_load(const dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers, bool up,
                     uint8_t *buffers, size_t index)
{
    const size_t done = index * LOAD_SIZE;
    return (load){transfers,
                  up,
                  buffers + index % 2 * LOAD_SIZE,
                  transfers->staged_start + done,
                  DWT_MIN(transfers->staged_size - done, (size_t)LOAD_SIZE),
                  workspace->staged[index % 2]};
}

dwt_status dwt_cuda_stage_up(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers)
{
    if (!transfers->staged_count)
        return DWT_OK;
    /* A deferred call should not wait for a buffer to be free again, so each load has its own. */
    const bool is_whole = workspace->fence && (workspace->after || transfers->staged_size <= MOST_STAGED_WHOLE);
    for (size_t i = 0; !is_whole && workspace->has_deferred && i < DWT_COUNT(workspace->staged); i++)
        cudaCheckError(workspace->queue.diag, cudaEventSynchronize(workspace->staged[i]));
    uint8_t *buffers =
        is_whole ? dwt_cuda_take_pinned(workspace, transfers->staged_size, 1) : take_buffers(workspace, transfers);
    if (!buffers)
        return workspace->queue.diag->status;
    for (size_t index = 0; index < count_loads(transfers); index++) {
        load in_hand = nth_load(workspace, transfers, true, buffers, index);
        if (is_whole) {
            in_hand.buffer = buffers + index * LOAD_SIZE;
            in_hand.crossed = NULL;
        } else if (index >= 2) {
            cudaCheckError(workspace->queue.diag, cudaEventSynchronize(in_hand.crossed));
        }
        copy_on_host(workspace, &in_hand);
        DWT_TRY(cross_bus(&workspace->queue, &in_hand));
    }
    return DWT_OK;
}

dwt_status dwt_cuda_stage_down(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers)
{
    if (!transfers->staged_count)
        return DWT_OK;
    uint8_t *buffers = take_buffers(workspace, transfers);
    if (!buffers)
        return workspace->queue.diag->status;
    const size_t count = count_loads(transfers);
    for (size_t index = 0, queued = 0; index < count; index++) {
        for (; queued < DWT_MIN(index + 2, count); queued++) {
            const load ahead = nth_load(workspace, transfers, false, buffers, queued);
            DWT_TRY(cross_bus(&workspace->queue, &ahead));
        }
        load in_hand = nth_load(workspace, transfers, false, buffers, index);
        cudaCheckError(workspace->queue.diag, cudaEventSynchronize(in_hand.crossed));
        copy_on_host(workspace, &in_hand);
    }
    return DWT_OK;
}
