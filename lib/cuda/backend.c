/* The back end's table. Each entry makes the workspace's device current, does its work, and puts the caller's back. */
#include <stdio.h>

#include "lib/cuda/current.h"
#include "lib/cuda/fence.h"
#include "lib/cuda/group.h"

static dwt_status describe_device(uint32_t device, dwt_device_info *info, dwt_diag *diag)
{
    struct cudaDeviceProp properties;
    DWT_TRY(dwt_cuda_check_device(device, diag));
    cudaCheckError(diag, cudaGetDeviceProperties(&properties, (int)device));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = properties.totalGlobalMem;
    info->processors = properties.multiProcessorCount;
    info->capability = 10 * properties.major + properties.minor;
    return DWT_OK;
}

static dwt_status open_workspace(const dwt_workspace_options *options, dwt_workspace **workspace, dwt_diag *diag)
{
    dwt_cuda_workspace *opened = NULL;
    const dwt_status status = DWT_ON_DEVICE(options->device, diag, dwt_cuda_open(options, &opened, diag));
    *workspace = (dwt_workspace *)opened;
    return status;
}

static void close_workspace(dwt_workspace *workspace)
{
    const bool pushed =
        dwt_cuda_push_device(dwt_cuda_workspace_of(workspace)->options.device, &(dwt_diag){0}) == DWT_OK;
    dwt_cuda_close(dwt_cuda_workspace_of(workspace));
    if (pushed)
        dwt_cuda_pop_device(DWT_OK);
}

/* Evaluates `call`, a status, with the workspace's device current and its diag set. */
#define ON_DEVICE(workspace, to_diag, call)                                                                            \
    (dwt_cuda_workspace_of(workspace)->queue.diag = (to_diag),                                                         \
     DWT_ON_DEVICE(dwt_cuda_workspace_of(workspace)->options.device, (to_diag),                                        \
                   dwt_cuda_end_call(dwt_cuda_workspace_of(workspace), (call))))

static dwt_cuda_workspace *recycled(dwt_workspace *workspace)
{
    dwt_cuda_recycle(dwt_cuda_workspace_of(workspace));
    return dwt_cuda_workspace_of(workspace);
}

static dwt_status encode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_encode(recycled(workspace), jobs, count));
}

static dwt_status requantise(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_requantise(dwt_cuda_workspace_of(workspace), jobs, count));
}

static dwt_status gather(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_gather(dwt_cuda_workspace_of(workspace), jobs, count));
}

static dwt_status decode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_decode(recycled(workspace), jobs, count));
}

static dwt_status recode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_recode(recycled(workspace), jobs, count));
}

static dwt_status transform(dwt_workspace *workspace, const dwt_transform_task *task, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_transform(recycled(workspace), task));
}

static dwt_status render(dwt_workspace *workspace, const dwt_render_list *pictures, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_render(recycled(workspace), pictures, count));
}

static dwt_status find_ranges(dwt_workspace *workspace, dwt_range_task *tasks, uint32_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_find_ranges(recycled(workspace), tasks, count));
}

static dwt_status squared_error(dwt_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                dwt_error_sum *sums, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_squared_error(recycled(workspace), tasks, count, sums));
}

/* Makes one call of the runtime with a device current. */
#define CUDA_ON_DEVICE(device, diag, call) DWT_ON_DEVICE((device), (diag), DWT_CUDA_STATUS((diag), call))

static dwt_status allocate(uint32_t device, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag)
{
    if (memory == DWT_MEMORY_DEVICE)
        return CUDA_ON_DEVICE(device, diag, cudaMalloc(pointer, size));
    return CUDA_ON_DEVICE(device, diag, cudaMallocHost(pointer, size));
}

static void release(uint32_t device, dwt_memory memory, void *pointer)
{
    dwt_diag ignored = {0};
    (void)CUDA_ON_DEVICE(device, &ignored, memory == DWT_MEMORY_DEVICE ? cudaFree(pointer) : cudaFreeHost(pointer));
}

static dwt_status free_memory(uint32_t device, uint64_t *bytes, dwt_diag *diag)
{
    size_t available = 0, total;
    const dwt_status status = CUDA_ON_DEVICE(device, diag, cudaMemGetInfo(&available, &total));
    *bytes = available;
    return status;
}

/* Any stream that exists already may have other work to wait for. */
static dwt_status copy_on_new_stream(void *to, const void *from, size_t size, dwt_diag *diag)
{
    cudaStream_t stream;
    cudaCheckError(diag, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    dwt_status status = DWT_CUDA_STATUS(diag, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream));
    if (status == DWT_OK)
        status = DWT_CUDA_STATUS(diag, cudaStreamSynchronize(stream));
    cudaCheckError(diag, cudaStreamDestroy(stream));
    return status;
}

static dwt_status copy(uint32_t device, void *to, const void *from, size_t size, dwt_diag *diag)
{
    return DWT_ON_DEVICE(device, diag, copy_on_new_stream(to, from, size, diag));
}

static dwt_status check_pointer(dwt_workspace *workspace, const void *pointer, dwt_diag *diag)
{
    struct cudaPointerAttributes found = {0};
    const uint32_t device = dwt_cuda_workspace_of(workspace)->options.device;
    DWT_TRY(CUDA_ON_DEVICE(device, diag, cudaPointerGetAttributes(&found, pointer)));
    if (found.type == cudaMemoryTypeUnregistered)
        return dwt_invalid(diag, "memory that was given as the GPU's is the host's");
    if (found.type == cudaMemoryTypeDevice && found.device != (int)device)
        return dwt_invalid(diag, "the memory is on CUDA device %d, but the context uses device %u", found.device,
                           device);
    return DWT_OK;
}

static dwt_status await_stream(uint32_t device, void *stream, dwt_diag *diag)
{
    return CUDA_ON_DEVICE(device, diag, cudaStreamSynchronize(stream));
}

static dwt_status take_component_buffer(dwt_workspace *workspace, size_t size, void **pointer, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag,
                     (*pointer = dwt_cuda_take_lasting(dwt_cuda_workspace_of(workspace), size)) ? DWT_OK
                                                                                                : diag->status);
}

static dwt_status preload(dwt_workspace *workspace, const void *bytes, size_t size, const dwt_preloaded **preloaded,
                          dwt_diag *diag)
{
    *preloaded = &dwt_cuda_workspace_of(workspace)->preloaded;
    return ON_DEVICE(workspace, diag, dwt_cuda_preload(dwt_cuda_workspace_of(workspace), bytes, size));
}

static void recycle_component_buffers(dwt_workspace *handle)
{
    dwt_cuda_workspace *workspace = dwt_cuda_workspace_of(handle);
    dwt_diag ignored = {0};
    /* A file whose headers were bad may still be on its way. */
    if (workspace->preloaded.size)
        (void)CUDA_ON_DEVICE(workspace->options.device, &ignored, cudaEventSynchronize(workspace->preloaded.arrived));
    workspace->preloaded.size = 0;
    dwt_arena_reset(&workspace->lasting);
}

const dwt_backend_ops *dwt_cuda_backend(void)
{
    static const dwt_backend_ops ops = {
        .kind = DWT_BACKEND_CUDA,
        .memory = DWT_MEMORY_DEVICE,
        .count_devices = dwt_cuda_count_devices,
        .describe_device = describe_device,
        .open = open_workspace,
        .close = close_workspace,
        .encode = encode,
        .requantise = requantise,
        .gather = gather,
        .decode = decode,
        .recode = recode,
        .transform = transform,
        .render = render,
        .find_ranges = find_ranges,
        .squared_error = squared_error,
        .allocate = allocate,
        .release = release,
        .fences = &dwt_cuda_fence_ops,
        .free_memory = free_memory,
        .copy = copy,
        .check_pointer = check_pointer,
        .await_stream = await_stream,
        .take_component_buffer = take_component_buffer,
        .preload = preload,
        .recycle_component_buffers = recycle_component_buffers,
    };
    return &ops;
}
