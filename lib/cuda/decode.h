/* The steps from coded bytes to coefficients, which decoding and recoding share. Each only queues its work. */
#ifndef DWT_CUDA_DECODE_H
#define DWT_CUDA_DECODE_H

#include "lib/cuda/fence.h"
#include "lib/cuda/group.h"

/* Sets on_device[j] to where the offsets of job j's blocks count from. */
dwt_status dwt_cuda_send_coded(dwt_cuda_workspace *workspace, dwt_job *const *jobs, size_t count,
                               const uint8_t **on_device);

/* How many segment lengths a classic block has. */
size_t dwt_cuda_count_segments(unsigned style, unsigned passes);

/* In pinned memory: the records of the HT blocks, then those of the classic ones, then the segment lengths. */
typedef struct dwt_cuda_decoder_table {
    dwt_cuda_block *records;
    uint32_t *segment_lengths;
    uint8_t *damaged; /* a flag for each record, once the work is done */
    dwt_cuda_table_places sizes, next;
} dwt_cuda_decoder_table;

dwt_status dwt_cuda_start_table(dwt_cuda_workspace *workspace, dwt_cuda_table_places sizes,
                                dwt_cuda_decoder_table *table);

/* Returns the record's place. */
uint32_t dwt_cuda_add_to_table(dwt_cuda_decoder_table *table, const dwt_cuda_block *record, bool is_classic,
                               const uint32_t *segment_lengths, size_t segments);

/* The table must be full. */
dwt_status dwt_cuda_decode_table(dwt_cuda_workspace *workspace, const dwt_cuda_decoder_table *table);

#endif
