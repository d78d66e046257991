/*
 * The CUDA back end, as the scheduler sees it: without CUDA's headers. Every call leaves the thread's current device as
 * it found it.
 */
#ifndef DWT_CUDA_CUDA_H
#define DWT_CUDA_CUDA_H

#include "lib/plan/backend.h"

/* NULL in a build without CUDA. */
const dwt_backend_ops *dwt_cuda_backend(void);

#endif
