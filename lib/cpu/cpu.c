#include "lib/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/machine.h"
#include "lib/cpu/calls.h"

static dwt_status count_devices(uint32_t *count, dwt_diag *diag)
{
    (void)diag;
    *count = 1;
    return DWT_OK;
}

static dwt_status describe_device(uint32_t device, dwt_device_info *info, dwt_diag *diag)
{
    if (device != 0)
        return dwt_fail(diag, DWT_ERROR_INVALID_ARGUMENT, "there is no CPU device %u; the only one is 0", device);
    snprintf(info->name, sizeof info->name, "CPU (%s)", dwt_isa_name(dwt_best_isa()));
    info->memory = dwt_usable_memory();
    info->processors = dwt_usable_cores();
    info->capability = 0;
    return DWT_OK;
}

static dwt_status open_workspace(const dwt_workspace_options *options, dwt_workspace **workspace, dwt_diag *diag)
{
    *workspace = (dwt_workspace *)dwt_cpu_open(options);
    return *workspace ? DWT_OK : dwt_out_of_memory(diag);
}

static void close_workspace(dwt_workspace *workspace)
{
    if (workspace)
        dwt_cpu_close(dwt_cpu_workspace_of(workspace));
}

static dwt_status allocate(uint32_t device, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag)
{
    (void)device;
    (void)memory;
    *pointer = dwt_heap_allocate(size);
    return *pointer ? DWT_OK : dwt_out_of_memory(diag);
}

static void release(uint32_t device, dwt_memory memory, void *pointer)
{
    (void)device;
    (void)memory;
    free(pointer);
}

const dwt_backend_ops dwt_cpu_backend = {
    .kind = DWT_BACKEND_CPU,
    .memory = DWT_MEMORY_HOST,
    .count_devices = count_devices,
    .describe_device = describe_device,
    .open = open_workspace,
    .close = close_workspace,
    .encode = dwt_cpu_encode,
    .requantise = dwt_cpu_requantise,
    .gather = dwt_cpu_gather,
    .decode = dwt_cpu_decode,
    .recode = dwt_cpu_recode,
    .transform = dwt_cpu_transform,
    .render = dwt_cpu_render,
    .find_ranges = dwt_cpu_find_ranges,
    .squared_error = dwt_cpu_squared_error,
    .allocate = allocate,
    .release = release,
};
