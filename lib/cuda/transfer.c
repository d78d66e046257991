/*
 * Pinned memory with whole rows goes straight over the bus: large pieces by the copy engines, and many small ones by
 * one kernel, since a copy costs microseconds to queue and to start. All else goes through staging buffers.
 */
#include "lib/cuda/transfer.h"

#include "kernels/cuda/bytes.h"
#include "lib/cuda/staging.h"

enum {
    VECTOR = DWT_CUDA_PIECE_ALIGNMENT,
    PLACE_ALIGNMENT = 256,
    LONGEST_PITCH = INT32_MAX, /* that cudaMemcpy2DAsync() takes */
    SMALL_TRANSFER = 1 << 20,
    FEW_TRANSFERS = 2,
    LEAST_PRELOAD = 64 << 10,
    MOST_PRELOAD = 256 << 20,
};

static size_t round_up(size_t size, size_t multiple)
{
    return DIVANDRND(size, multiple) * multiple;
}

static size_t row_size(const dwt_cuda_transfer *transfer)
{
    return transfer->width * transfer->element_size;
}

static size_t phase_of(const dwt_cuda_transfer *transfer)
{
    return transfer->keeps_phase ? (uintptr_t)transfer->host % PLACE_ALIGNMENT : 0;
}

static size_t room_for(const dwt_cuda_transfer *transfer)
{
    return round_up(phase_of(transfer) + transfer->pitch * transfer->height, PLACE_ALIGNMENT);
}

static bool has_whole_rows(const dwt_cuda_transfer *transfer)
{
    return transfer->element_stride == (ptrdiff_t)transfer->element_size &&
           (transfer->height == 1 || (transfer->row_stride >= (ptrdiff_t)transfer->width * transfer->element_stride &&
                                      transfer->row_stride <= LONGEST_PITCH && transfer->pitch <= LONGEST_PITCH));
}

/* Whether it is one stretch of bytes on both sides. */
static bool is_flat(const dwt_cuda_transfer *transfer)
{
    return transfer->height == 1 ||
           (transfer->pitch == row_size(transfer) && transfer->row_stride == (ptrdiff_t)transfer->pitch);
}

/* A caller may have pinned only part of a buffer, so both ends are looked up. */
static dwt_status find_mapping(dwt_cuda_transfer *transfer, dwt_diag *diag)
{
    struct cudaPointerAttributes first, last;
    transfer->mapped = NULL;
    cudaCheckError(diag, cudaPointerGetAttributes(&first, transfer->host));
    if (first.type == cudaMemoryTypeDevice)
        return dwt_invalid(diag, "memory that was given as the host's is a GPU's");
    if (first.type != cudaMemoryTypeHost || !has_whole_rows(transfer))
        return DWT_OK;
    const size_t reach = (transfer->height - 1) * transfer->row_stride + row_size(transfer) - 1;
    cudaCheckError(diag, cudaPointerGetAttributes(&last, transfer->host + reach));
    if (last.type == cudaMemoryTypeHost && (uintptr_t)last.devicePointer == (uintptr_t)first.devicePointer + reach)
        transfer->mapped = first.devicePointer;
    return DWT_OK;
}

dwt_status dwt_cuda_place_transfers(dwt_cuda_workspace *workspace, dwt_cuda_transfers *transfers)
{
    dwt_diag *diag = workspace->queue.diag;
    dwt_cuda_transfer *const end = transfers->list + transfers->count;
    size_t total = 0;
    transfers->staged_count = transfers->staged_size = 0;
    for (dwt_cuda_transfer *transfer = transfers->list; transfer < end; transfer++) {
        transfer->pitch = round_up(row_size(transfer), VECTOR);
        DWT_TRY(find_mapping(transfer, diag));
        total += room_for(transfer);
    }
    transfers->staged = dwt_cuda_take_host(workspace, transfers->count, sizeof(dwt_cuda_transfer *));
    transfers->staged_start = dwt_cuda_take_device(workspace, total, 1);
    if (!transfers->staged || !transfers->staged_start)
        return diag->status;
    for (dwt_cuda_transfer *transfer = transfers->list; transfer < end; transfer++) {
        if (transfer->mapped) {
            total -= room_for(transfer);
            transfer->device = transfers->staged_start + total + phase_of(transfer);
        } else {
            transfer->device = transfers->staged_start + transfers->staged_size + phase_of(transfer);
            transfers->staged_size += room_for(transfer);
            transfers->staged[transfers->staged_count++] = transfer;
        }
    }
    return DWT_OK;
}

static dwt_status copy_by_engine(const dwt_cuda_queue *queue, const dwt_cuda_transfer *transfer, bool up)
{
    const enum cudaMemcpyKind kind = up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    uint8_t *to = up ? transfer->device : transfer->host;
    const uint8_t *from = up ? transfer->host : transfer->device;
    const size_t to_pitch = up ? transfer->pitch : (size_t)transfer->row_stride;
    const size_t from_pitch = up ? (size_t)transfer->row_stride : transfer->pitch;
    const size_t width = row_size(transfer);
    if (is_flat(transfer))
        cudaCheckError(queue->diag, cudaMemcpyAsync(to, from, width * transfer->height, kind, queue->stream));
    else
        cudaCheckError(queue->diag,
                       cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, transfer->height, kind, queue->stream));
    return DWT_OK;
}

static bool suits_kernel(const dwt_cuda_transfer *transfer)
{
    return transfer->mapped && is_flat(transfer) && row_size(transfer) * transfer->height <= SMALL_TRANSFER &&
           ((uintptr_t)transfer->mapped ^ (uintptr_t)transfer->device) % VECTOR == 0;
}

/* Pieces end at round host addresses, so that the bus carries whole lines. Returns how many there are. */
static size_t cut_pieces(const dwt_cuda_transfer *transfer, bool up, dwt_cuda_piece *pieces)
{
    const size_t size = row_size(transfer) * transfer->height;
    size_t count = 0;
    for (size_t done = 0; done < size; done += pieces[count++].size) {
        uint8_t *host = transfer->mapped + done, *device = transfer->device + done;
        const size_t past_line = (uintptr_t)host % PLACE_ALIGNMENT;
        const size_t most = past_line ? PLACE_ALIGNMENT - past_line : DWT_CUDA_PIECE_SIZE;
        pieces[count] = (dwt_cuda_piece){up ? device : host, up ? host : device, (uint32_t)DWT_MIN(most, size - done)};
    }
    return count;
}

static dwt_status copy_mapped(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers, bool up)
{
    const dwt_cuda_transfer *const end = transfers->list + transfers->count;
    size_t small = 0, most_pieces = 0;
    for (const dwt_cuda_transfer *transfer = transfers->list; transfer < end; transfer++) {
        if (suits_kernel(transfer)) {
            small++;
            most_pieces += row_size(transfer) * transfer->height / DWT_CUDA_PIECE_SIZE + 2;
        }
    }
    dwt_cuda_piece *pieces = dwt_cuda_take_pinned(workspace, most_pieces, sizeof *pieces);
    if (!pieces)
        return workspace->queue.diag->status;
    size_t count = 0;
    for (const dwt_cuda_transfer *transfer = transfers->list; transfer < end; transfer++) {
        if (small > FEW_TRANSFERS && suits_kernel(transfer))
            count += cut_pieces(transfer, up, pieces + count);
        else if (transfer->mapped)
            DWT_TRY(copy_by_engine(&workspace->queue, transfer, up));
    }
    return dwt_cuda_launch_copy(&workspace->queue, pieces, count);
}

dwt_status dwt_cuda_send(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers)
{
    DWT_TRY(copy_mapped(workspace, transfers, true));
    return dwt_cuda_stage_up(workspace, transfers);
}

dwt_status dwt_cuda_fetch(dwt_cuda_workspace *workspace, const dwt_cuda_transfers *transfers)
{
    DWT_TRY(copy_mapped(workspace, transfers, false));
    return dwt_cuda_stage_down(workspace, transfers);
}

dwt_status dwt_cuda_preload(dwt_cuda_workspace *workspace, const uint8_t *bytes, size_t size)
{
    if (size < LEAST_PRELOAD || size > MOST_PRELOAD || workspace->preloaded.size)
        return DWT_OK;
    /* It would count towards no stage, and the whole file may be more than a limit has room for. */
    if (workspace->options.stage_seconds || workspace->options.max_memory)
        return DWT_OK;
    dwt_cuda_transfer transfer = dwt_cuda_transfer_of_bytes(bytes, size);
    DWT_TRY(find_mapping(&transfer, workspace->queue.diag));
    if (!transfer.mapped)
        return DWT_OK;
    uint8_t *buffer = dwt_cuda_take_lasting(workspace, phase_of(&transfer) + size);
    if (!buffer)
        return workspace->queue.diag->status;
    transfer.device = buffer + phase_of(&transfer);
    DWT_TRY(copy_by_engine(&workspace->queue, &transfer, true));
    cudaCheckError(workspace->queue.diag, cudaEventRecord(workspace->preloaded.arrived, workspace->queue.stream));
    workspace->preloaded = (dwt_preloaded){bytes, transfer.device, size, workspace->preloaded.arrived};
    return DWT_OK;
}
