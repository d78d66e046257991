/* They are looked up when needed, so that a program starts on a machine without the driver. */
#include "lib/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

static dwt_cuda_driver driver;
static bool is_found;

static void look_up(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return;
    *(void **)&driver.get_device = dlsym(library, "cuDeviceGet");
    *(void **)&driver.retain_primary_context = dlsym(library, "cuDevicePrimaryCtxRetain");
    *(void **)&driver.push_context = dlsym(library, "cuCtxPushCurrent_v2");
    *(void **)&driver.pop_context = dlsym(library, "cuCtxPopCurrent_v2");
    is_found = driver.get_device && driver.retain_primary_context && driver.push_context && driver.pop_context;
}

const dwt_cuda_driver *dwt_cuda_find_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up);
    return is_found ? &driver : NULL;
}
