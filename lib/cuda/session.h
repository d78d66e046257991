/* One stream on one GPU, with the memory that its work uses. */
#ifndef DWT_CUDA_SESSION_H
#define DWT_CUDA_SESSION_H

#include "kernels/cuda/common.h"
#include "lib/plan/backend.h"

typedef struct dwt_cuda_session {
    dwt_session_options options;
    dwt_cuda_limits limits;
    dwt_cuda_queue queue; /* its diag is that of the call in hand */
    dwt_arena device, pinned, host;
    dwt_arena kept;
    const void *ht_tables, *classic_tables; /* from dwt_cuda_keep(); NULL until a coder first needs them */
} dwt_cuda_session;

/* The options' device must be current, here and for all that follows. */
dwt_status dwt_cuda_open(const dwt_session_options *options, dwt_cuda_session **session, dwt_diag *diag);
void dwt_cuda_close(dwt_cuda_session *session);

/* Takes back all the memory below. Nothing that uses it may still be queued. */
void dwt_cuda_recycle(dwt_cuda_session *session);

dwt_status dwt_cuda_wait(dwt_cuda_session *session);

/*
 * Memory that lasts until the session next starts to encode, decode or transform. Device memory is aligned to 256
 * bytes. On failure these return NULL, and session->queue.diag has the status.
 */
void *dwt_cuda_take_device(dwt_cuda_session *session, size_t count, size_t size);
void *dwt_cuda_take_pinned(dwt_cuda_session *session, size_t count, size_t size);
void *dwt_cuda_take_host(dwt_cuda_session *session, size_t count, size_t size);

/* Queues the copy of a table from the session's pinned memory to new device memory. Fails as those above do. */
void *dwt_cuda_upload(dwt_cuda_session *session, const void *pinned, size_t count, size_t size);

/* Queues the copy of any host memory to device memory that lasts as long as the session. Fails likewise. */
const void *dwt_cuda_keep(dwt_cuda_session *session, const void *host, size_t size);

#endif
