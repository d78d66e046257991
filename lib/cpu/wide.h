/* The wide path: coding a component group of a wide plan, in 64 bits and apart from the fused kernels. */
#ifndef DWT_CPU_WIDE_H
#define DWT_CPU_WIDE_H

#include "lib/cpu/workspace.h"

/* False if memory is refused. */
bool dwt_cpu_code_wide(dwt_job *job, const dwt_component_group *group, const dwt_thread_budget *budget,
                       bool is_decoding);

#endif
