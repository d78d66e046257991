/* For tests of GPU code, on the stand-in and on a real GPU alike. Any failure here fails the test. */
#ifndef DWT_SIMT_DEVICE_TEST_H
#define DWT_SIMT_DEVICE_TEST_H

#include "lib/cuda/stages.h"
#include "tests/support/runner.h"

/* The program's one session on device 0, with its memory taken back and its diag cleared. */
dwt_cuda_session *fresh_session(void);

/* Shows the session's message if a call fails. */
#define ck_assert_queued(session, call) ck_assert_msg((call) == DWT_OK, "%s", (session)->queue.diag->message)

/* These give the session's device memory. */
void *copy_to_device(dwt_cuda_session *session, const void *host, size_t size);
void *filled_on_device(dwt_cuda_session *session, int byte, size_t size);

/* Waits for all that is queued. */
void copy_from_device(dwt_cuda_session *session, void *host, const void *device, size_t size);

#endif
