/* The limits that a container or a job scheduler puts on this process, by version 1 or 2 of Linux's cgroups. */
#ifndef DWT_BASE_CGROUP_H
#define DWT_BASE_CGROUP_H

#include <stdint.h>

/* UINT64_MAX: there is none. */
typedef struct dwt_cgroup_limits {
    uint64_t cores, memory;
} dwt_cgroup_limits;

/* The tightest of the process's own groups and all that hold them. `root` comes before /proc and /sys: usually "". */
dwt_cgroup_limits dwt_read_cgroup_limits(const char *root);

#endif
