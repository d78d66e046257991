/*
 * Making a GPU current for one call. cudaSetDevice() cannot do that in a library: putting device 0 back would start
 * its primary context, which takes hundreds of MiB there, and a caller's own driver context would not come back at all.
 * So the GPU's primary context is pushed on the thread's stack of contexts, which the runtime then uses, and popped.
 */
#ifndef DWT_CUDA_CURRENT_H
#define DWT_CUDA_CURRENT_H

#include "kernels/cuda/common.h"

dwt_status dwt_cuda_count_devices(uint32_t *count, dwt_diag *diag);
dwt_status dwt_cuda_check_device(uint32_t device, dwt_diag *diag);

/* Starts the device on first use. If this succeeds, dwt_cuda_pop_device() must follow on the same thread. */
dwt_status dwt_cuda_push_device(uint32_t device, dwt_diag *diag);
dwt_status dwt_cuda_pop_device(dwt_status status);

/* Evaluates `call`, a status, with the device current. */
#define DWT_ON_DEVICE(device, diag, call)                                                                              \
    (dwt_cuda_push_device((device), (diag)) == DWT_OK ? dwt_cuda_pop_device(call) : (diag)->status)

/* The status of one call of the runtime, for where cudaCheckError() must not return. */
#define DWT_CUDA_STATUS(diag, call) dwt_cuda_status((diag), (call), __FILE__, __LINE__, #call)

static inline dwt_status dwt_cuda_status(dwt_diag *diag, cudaError_t error, const char *file, int line,
                                         const char *call)
{
    return error == cudaSuccess ? DWT_OK : dwt_cuda_fail(diag, error, file, line, call);
}

#endif
