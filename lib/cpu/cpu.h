/* The CPU back end. It takes host memory only. */
#ifndef DWT_CPU_CPU_H
#define DWT_CPU_CPU_H

#include "lib/plan/backend.h"

extern const dwt_backend_ops dwt_cpu_backend;

#endif
