/* What the parts of the stand-in's runtime share. */
#ifndef DWT_SIMT_RUNTIME_H
#define DWT_SIMT_RUNTIME_H

#include <functional>
#include <mutex>

#include "tests/simt/cuda_runtime_api.h"

namespace simt
{

constexpr size_t device_memory = size_t{8} << 30;
constexpr int threads_per_block = 1024, shared_per_block = 64 << 10; /* as on the smallest card that is supported */

/* Every call of the runtime holds this, and with it every kernel. */
std::unique_lock<std::recursive_mutex> lock_runtime();

int current_device();

/* Notes an error for cudaGetLastError(), and returns it. */
cudaError_t fail(cudaError_t error);

/* The work runs only when something waits for it, so that a missing wait shows. */
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

} // namespace simt

#endif
