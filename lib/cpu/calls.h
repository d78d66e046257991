/* The calls of dwt_backend_ops that do work. */
#ifndef DWT_CPU_CALLS_H
#define DWT_CPU_CALLS_H

#include "lib/cpu/session.h"

dwt_status dwt_cpu_encode(dwt_session *session, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_gather(dwt_session *session, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_decode(dwt_session *session, dwt_job *const *jobs, size_t count, dwt_diag *diag);
dwt_status dwt_cpu_transform(dwt_session *session, const dwt_transform_task *task, dwt_diag *diag);

static inline dwt_cpu_session *dwt_cpu_session_of(dwt_session *session)
{
    return (dwt_cpu_session *)session;
}

#endif
