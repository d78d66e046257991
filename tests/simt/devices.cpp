/* The stand-in's devices and errors. */
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "lib/cuda/driver.h"
#include "tests/simt/block.h"
#include "tests/simt/control.h"
#include "tests/simt/runtime.h"

namespace
{

constexpr int multiprocessors = 4, major_version = 7, minor_version = 5;

thread_local int chosen_device;
thread_local std::vector<int> devices_below; /* on the stack of contexts */
thread_local cudaError_t last_error;

int &device_count()
{
    static const char *const setting = getenv("DWT_SIMT_DEVICES");
    static int count = setting ? atoi(setting) : 1;
    return count;
}

cudaError_t check_device(int device)
{
    if (device >= 0 && device < device_count())
        return cudaSuccess;
    return simt::fail(device_count() ? cudaErrorInvalidDevice : cudaErrorNoDevice);
}

} // namespace

std::unique_lock<std::recursive_mutex> simt::lock_runtime()
{
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

int simt::current_device()
{
    return chosen_device;
}

cudaError_t simt::fail(cudaError_t error)
{
    return last_error = error;
}

void simt_set_device_count(int count)
{
    device_count() = count;
}

/* A context is its device's number, plus one. */
const dwt_cuda_driver *dwt_cuda_find_driver()
{
    static const dwt_cuda_driver driver = {
        [](int *device, int ordinal) -> int { return *device = ordinal, 0; },
        [](void **context, int device) -> int { return *context = (void *)(intptr_t)(device + 1), 0; },
        [](void *context) -> int {
            devices_below.push_back(std::exchange(chosen_device, (int)(intptr_t)context - 1));
            return 0;
        },
        [](void **) -> int {
            if (devices_below.empty())
                simt::fault("a context is popped that was not pushed");
            chosen_device = devices_below.back();
            devices_below.pop_back();
            return 0;
        },
    };
    return &driver;
}

cudaError_t cudaGetLastError()
{
    return std::exchange(last_error, cudaSuccess);
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid grid or block";
    case cudaErrorNoDevice:
        return "no device";
    case cudaErrorInvalidDevice:
        return "invalid device";
    case cudaErrorInvalidResourceHandle:
        return "the stream or event is another device's, or not ready";
    default:
        return "invalid argument";
    }
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = device_count();
    return check_device(0);
}

cudaError_t cudaGetDevice(int *device)
{
    *device = chosen_device;
    return check_device(0);
}

cudaError_t cudaSetDevice(int device)
{
    const cudaError_t error = check_device(device);
    if (error == cudaSuccess)
        chosen_device = device;
    return error;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {"", simt::device_memory, major_version, minor_version, multiprocessors};
    snprintf(properties->name, sizeof properties->name, "Stand-in GPU %d", device);
    return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxThreadsPerMultiProcessor:
        *value = simt::threads_per_block;
        break;
    case cudaDevAttrMultiProcessorCount:
        *value = multiprocessors;
        break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
        *value = simt::shared_per_block;
        break;
    case cudaDevAttrComputeCapabilityMajor:
        *value = major_version;
        break;
    case cudaDevAttrComputeCapabilityMinor:
        *value = minor_version;
        break;
    }
    return check_device(device);
}
