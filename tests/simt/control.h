/* What tests can ask of the stand-in for CUDA, beyond CUDA's own API. Only where DWT_SIMT is defined. */
#ifndef DWT_SIMT_CONTROL_H
#define DWT_SIMT_CONTROL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls of cudaMalloc() and cudaMallocHost() so far, and how many of their results are not yet freed. */
size_t simt_allocations(void);
size_t simt_live_allocations(void);

/* Makes the nth allocation from now fail, counting from 1. 0 calls that off. */
void simt_fail_allocation(size_t nth);

/* Overrides the environment's DWT_SIMT_DEVICES, which is 1 if unset. */
void simt_set_device_count(int count);

#ifdef __cplusplus
}
#endif

#endif
