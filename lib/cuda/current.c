#include "lib/cuda/current.h"

#include <stdatomic.h>

#include "lib/cuda/driver.h"

enum {
    MOST_DEVICES = 256,
    DRIVER_OUT_OF_MEMORY = 2, /* CUDA_ERROR_OUT_OF_MEMORY */
};

dwt_status dwt_cuda_count_devices(uint32_t *count, dwt_diag *diag)
{
    int found;
    const cudaError_t error = cudaGetDeviceCount(&found);
    *count = error == cudaSuccess ? DWT_MIN(found, MOST_DEVICES) : 0;
    if (error == cudaSuccess)
        return DWT_OK;
    (void)cudaGetLastError();
    return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "CUDA error %d: %s", (int)error, cudaGetErrorString(error));
}

dwt_status dwt_cuda_check_device(uint32_t device, dwt_diag *diag)
{
    uint32_t count;
    DWT_TRY(dwt_cuda_count_devices(&count, diag));
    if (device >= count)
        return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "there is no CUDA device %u; they are numbered 0 to %u", device,
                        count - 1);
    return DWT_OK;
}

dwt_status dwt_cuda_push_device(uint32_t device, dwt_diag *diag)
{
    /* They are kept for as long as the process lasts, as the runtime keeps those that it starts. */
    static void *_Atomic primaries[MOST_DEVICES];
    void *context = device < MOST_DEVICES ? primaries[device] : NULL;
    if (!context)
        DWT_TRY(dwt_cuda_check_device(device, diag));
    const dwt_cuda_driver *driver = dwt_cuda_find_driver();
    if (!driver)
        return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "CUDA's driver, libcuda.so.1, cannot be loaded");
    int handle, error = 0;
    if (!context) {
        error = driver->get_device(&handle, (int)device);
        error = error ? error : driver->retain_primary_context(&context, handle);
        primaries[device] = error ? NULL : context;
    }
    error = error ? error : driver->push_context(context);
    if (!error)
        return DWT_OK;
    /* The runtime numbers these errors as the driver does. */
    const dwt_status status = error == DRIVER_OUT_OF_MEMORY ? DWT_ERROR_OUT_OF_MEMORY : DWT_ERROR_NO_DEVICE;
    return dwt_fail(diag, status, "CUDA error %d: %s", error, cudaGetErrorString((cudaError_t)error));
}

dwt_status dwt_cuda_pop_device(dwt_status status)
{
    void *popped;
    dwt_cuda_find_driver()->pop_context(&popped);
    return status;
}
