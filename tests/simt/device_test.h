/* For tests of GPU code, on the stand-in and on a real GPU alike. Any failure here fails the test. */
#ifndef DWT_SIMT_DEVICE_TEST_H
#define DWT_SIMT_DEVICE_TEST_H

#include <stdlib.h>

#include "lib/cuda/stages.h"
#include "tests/support/runner.h"

/* DWT_TEST_SMALL is for compute-sanitizer, which takes far longer over each case. */
static inline bool is_small_run(void)
{
    return getenv("DWT_TEST_SMALL") != NULL;
}

/* The program's one workspace on device 0, with its memory taken back and its diag cleared. */
dwt_cuda_workspace *fresh_workspace(void);

#define ck_assert_cuda(call) ck_assert_int_eq((call), cudaSuccess)

/* Shows the workspace's message if a call fails. */
#define ck_assert_queued(workspace, call) ck_assert_msg((call) == DWT_OK, "%s", (workspace)->queue.diag->message)

/* These give the workspace's device memory. */
void *copy_to_device(dwt_cuda_workspace *workspace, const void *host, size_t size);
void *filled_on_device(dwt_cuda_workspace *workspace, int byte, size_t size);

/* Waits for all that is queued. */
void copy_from_device(dwt_cuda_workspace *workspace, void *host, const void *device, size_t size);

#endif
