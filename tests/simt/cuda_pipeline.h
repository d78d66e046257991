/* Asynchronous copies to shared memory. */
#ifndef DWT_SIMT_CUDA_PIPELINE_H
#define DWT_SIMT_CUDA_PIPELINE_H

#include "tests/simt/block.h"

inline void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0)
{
    simt::start_copy(to, from, size, zeros);
}

inline void __pipeline_commit()
{
    simt::commit_copies();
}

inline void __pipeline_wait_prior(size_t batches_left)
{
    simt::finish_copies(batches_left);
}

#endif
