/* Moving coded bytes: between the coders and a file's order, and across the bus in many small pieces. */
#ifndef DWT_KERNELS_CUDA_BYTES_H
#define DWT_KERNELS_CUDA_BYTES_H

#include "kernels/cuda/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the host must know of a dwt_cuda_coded to write packet headers. */
typedef struct __attribute__((aligned(8))) dwt_cuda_summary {
    uint32_t length;
    uint8_t passes, missing_planes;
    uint16_t padding;
} dwt_cuda_summary;

/* `summaries` may be pinned memory. */
dwt_status dwt_cuda_launch_summarise(const dwt_cuda_queue *queue, const dwt_cuda_coded *coded, uint32_t count,
                                     dwt_cuda_summary *summaries);

#define DWT_CUDA_LITERAL UINT32_MAX

/* `length` bytes that start `from` bytes into a block, or into the literals. */
typedef struct dwt_cuda_run {
    uint8_t *to;
    uint64_t from;
    uint32_t block, length;
} dwt_cuda_run;

dwt_status dwt_cuda_launch_gather(const dwt_cuda_queue *queue, const dwt_cuda_run *runs, uint32_t count,
                                  const dwt_cuda_coded *coded, const uint8_t *literals);

enum {
    DWT_CUDA_PIECE_SIZE = 16 << 10,
    DWT_CUDA_PIECE_ALIGNMENT = 16,
};

/* At most DWT_CUDA_PIECE_SIZE bytes, between addresses that are equal modulo DWT_CUDA_PIECE_ALIGNMENT. */
typedef struct dwt_cuda_piece {
    uint8_t *to;
    const uint8_t *from;
    uint32_t size;
} dwt_cuda_piece;

/* For copies to and from pinned memory, where the table may lie too. */
dwt_status dwt_cuda_launch_copy(const dwt_cuda_queue *queue, const dwt_cuda_piece *pieces, size_t count);

/* The same for one stretch of any size, which needs no table. */
dwt_status dwt_cuda_launch_copy_one(const dwt_cuda_queue *queue, void *to, const void *from, size_t size);

#ifdef __cplusplus
}
#endif

#endif
