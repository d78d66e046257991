/* The stand-in's memory: heap blocks, with a record of which are a device's and which are pinned. */
#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/simt/control.h"
#include "tests/simt/kernels.h"
#include "tests/simt/runtime.h"

namespace
{

struct allocation {
    size_t size;
    cudaMemoryType type;
    int device;
};

std::map<uintptr_t, allocation> allocations;
size_t allocation_count, failing_allocation;

/* The allocation that holds `pointer`, with the size that is left from there. */
allocation find(const void *pointer)
{
    const auto lock = simt::lock_runtime();
    const auto after = allocations.upper_bound((uintptr_t)pointer);
    if (after != allocations.begin()) {
        const auto &[start, found] = *std::prev(after);
        if ((uintptr_t)pointer - start < found.size)
            return {start + found.size - (uintptr_t)pointer, found.type, found.device};
    }
    return {SIZE_MAX, cudaMemoryTypeUnregistered, -2};
}

size_t available_memory()
{
    size_t available = simt::device_memory;
    for (const auto &[start, held] : allocations)
        if (held.type == cudaMemoryTypeDevice && held.device == simt::current_device())
            available -= held.size;
    return available;
}

cudaError_t allocate(void **pointer, size_t size, cudaMemoryType type)
{
    const auto lock = simt::lock_runtime();
    *pointer = nullptr;
    if (!size)
        return cudaSuccess;
    if (++allocation_count == failing_allocation || size > available_memory() || posix_memalign(pointer, 256, size))
        return simt::fail(cudaErrorMemoryAllocation);
    memset(*pointer, 0xA5, size);
    allocations[(uintptr_t)*pointer] = {size, type, simt::current_device()};
    return cudaSuccess;
}

cudaError_t release(void *pointer, cudaMemoryType type)
{
    const auto lock = simt::lock_runtime();
    if (!pointer)
        return cudaSuccess;
    if (find(pointer).type != type || !allocations.count((uintptr_t)pointer))
        simt::fault("freeing what was not allocated, or was allocated as another kind of memory");
    cudaDeviceSynchronize();
    allocations.erase((uintptr_t)pointer);
    free(pointer);
    return cudaSuccess;
}

bool has_direction(cudaMemcpyKind kind, const allocation &to, const allocation &from)
{
    const bool up = to.type == cudaMemoryTypeDevice, down = from.type == cudaMemoryTypeDevice;
    return kind == cudaMemcpyDefault || kind == (up && down ? cudaMemcpyDeviceToDevice
                                                 : up       ? cudaMemcpyHostToDevice
                                                 : down     ? cudaMemcpyDeviceToHost
                                                            : cudaMemcpyHostToHost);
}

} // namespace

size_t simt_allocations()
{
    const auto lock = simt::lock_runtime();
    return allocation_count;
}

size_t simt_live_allocations()
{
    const auto lock = simt::lock_runtime();
    return allocations.size();
}

void simt_fail_allocation(size_t nth)
{
    const auto lock = simt::lock_runtime();
    failing_allocation = nth ? allocation_count + nth : 0;
}

void simt::check_argument(const void *pointer)
{
    allocation found = find(pointer);
    if (pointer && found.type == cudaMemoryTypeUnregistered)
        found = find(static_cast<const char *>(pointer) - 1);
    if (pointer && found.type != cudaMemoryTypeHost && found.device != current_device())
        fault("a kernel was given pageable memory, or another device's");
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return allocate(pointer, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return allocate(pointer, size, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void *pointer)
{
    return release(pointer, cudaMemoryTypeDevice);
}

cudaError_t cudaFreeHost(void *pointer)
{
    return release(pointer, cudaMemoryTypeHost);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    const auto lock = simt::lock_runtime();
    *available = available_memory();
    *total = simt::device_memory;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer)
{
    const allocation found = find(pointer);
    void *same = const_cast<void *>(pointer);
    *attributes = {found.type, found.device, found.type == cudaMemoryTypeUnregistered ? nullptr : same,
                   found.type == cudaMemoryTypeDevice ? nullptr : same};
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    if (!width || !height)
        return cudaSuccess;
    const allocation target = find(to), source = find(from);
    if (width > to_pitch || width > from_pitch || (height - 1) * to_pitch + width > target.size ||
        (height - 1) * from_pitch + width > source.size || !has_direction(kind, target, source))
        return simt::fail(cudaErrorInvalidValue);
    const cudaError_t error = simt::enqueue(stream, [=] {
        for (size_t row = 0; row < height; row++)
            memcpy(static_cast<char *>(to) + row * to_pitch, static_cast<const char *>(from) + row * from_pitch, width);
    });
    /* CUDA is done with pageable memory when the call returns. */
    const bool pageable = target.type == cudaMemoryTypeUnregistered || source.type == cudaMemoryTypeUnregistered;
    return error == cudaSuccess && pageable ? cudaStreamSynchronize(stream) : error;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind)
{
    const cudaError_t error = cudaMemcpyAsync(to, from, size, kind, nullptr);
    return error == cudaSuccess ? cudaStreamSynchronize(nullptr) : error;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    const allocation target = find(to);
    if (size && (target.type == cudaMemoryTypeUnregistered || size > target.size))
        return simt::fail(cudaErrorInvalidValue);
    return simt::enqueue(stream, [=] { memset(to, value, size); });
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    const cudaError_t error = cudaMemsetAsync(to, value, size, nullptr);
    return error == cudaSuccess ? cudaStreamSynchronize(nullptr) : error;
}
