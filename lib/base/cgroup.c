#include "lib/base/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"

/* The first two numbers of a file. Where there is none, as for "max" and -1, it is 0. */
static void read_numbers(const char *folder, const char *name, uint64_t numbers[2])
{
    char path[PATH_MAX], text[64] = "", *next = text;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    for (int i = 0; i < 2; i++) {
        const long long number = strtoll(next, &next, 10);
        numbers[i] = number > 0 ? (uint64_t)number : 0;
    }
}

static void tighten(dwt_cgroup_limits *limits, const char *folder, bool is_version_2)
{
    uint64_t memory[2], quota[2], period[2];
    read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", memory);
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_version_2) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    if (memory[0])
        limits->memory = DWT_MIN(limits->memory, memory[0]);
    if (quota[0] && quota[1])
        limits->cores = DWT_MIN(limits->cores, DIVANDRND(quota[0], quota[1]));
}

dwt_cgroup_limits dwt_read_cgroup_limits(const char *root)
{
    dwt_cgroup_limits limits = {UINT64_MAX, UINT64_MAX};
    char folder[PATH_MAX], line[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(folder, "re");
    /* Each line is NUMBER:CONTROLLERS:PATH, and version 2 names no controller. */
    while (groups && fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
            continue;
        const int top = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controllers);
        if (top + strlen(group) >= sizeof folder)
            continue;
        memcpy(folder + top, group, strlen(group) + 1);
        /* A container may see its own group at the top, under a path that leads nowhere. */
        for (char *end = folder + strlen(folder); end; end = strrchr(folder + top, '/')) {
            *end = '\0';
            tighten(&limits, folder, !*controllers);
        }
    }
    if (groups)
        fclose(groups);
    return limits;
}
