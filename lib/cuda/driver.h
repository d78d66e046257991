/* The few functions of CUDA's driver that its runtime does not offer. Each returns 0 for success. */
#ifndef DWT_CUDA_DRIVER_H
#define DWT_CUDA_DRIVER_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dwt_cuda_driver {
    int (*get_device)(int *device, int ordinal);
    int (*retain_primary_context)(void **context, int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
} dwt_cuda_driver;

/* NULL if there is no driver. The runtime must have been asked for the number of devices first. */
const dwt_cuda_driver *dwt_cuda_find_driver(void);

#ifdef __cplusplus
}
#endif

#endif
