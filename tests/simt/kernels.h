/* Launches. A kernel is an ordinary function here, so the call keeps its type and a copy of its arguments. */
#ifndef DWT_SIMT_KERNELS_H
#define DWT_SIMT_KERNELS_H

#include <utility>

#include "tests/simt/block.h"
#include "tests/simt/cuda_runtime_api.h"

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    int maxDynamicSharedSizeBytes;
};

namespace simt
{

/* Takes over the call. */
cudaError_t launch(const void *kernel, kernel_call *call, dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
int shared_allowance(const void *kernel);
cudaError_t allow_shared(const void *kernel, int size);

/* A fault unless the current device can reach the pointer, or it is null. */
void check_argument(const void *pointer);

template <typename T> void check_argument(T *pointer)
{
    check_argument((const void *)pointer);
}

template <typename T> void check_argument(const T &)
{
}

template <typename Body> struct bound_call final : kernel_call {
    Body body;
    explicit bound_call(Body bound) : body(bound)
    {
    }
    void run_thread() const override
    {
        body();
    }
};

template <typename... Parameters> kernel_call *bind(void (*kernel)(Parameters...), Parameters... arguments)
{
    (check_argument(arguments), ...);
    return new bound_call([=] { kernel(arguments...); });
}

template <typename... Parameters, size_t... Places>
kernel_call *unpack(void (*kernel)(Parameters...), void **addresses, std::index_sequence<Places...>)
{
    return simt::bind(kernel, *static_cast<Parameters *>(addresses[Places])...);
}

} // namespace simt

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **addresses, size_t shared,
                             cudaStream_t stream)
{
    simt::kernel_call *call = simt::unpack(kernel, addresses, std::index_sequence_for<Parameters...>());
    return simt::launch((const void *)kernel, call, grid, block, shared, stream);
}

template <typename Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel *kernel)
{
    *attributes = {0, simt::shared_allowance((const void *)kernel)};
    return cudaSuccess;
}

template <typename Kernel> cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute, int size)
{
    return simt::allow_shared((const void *)kernel, size);
}

#endif
