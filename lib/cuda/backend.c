/* The back end's table. Each entry makes the workspace's device current, does its work, and puts the caller's back. */
#include <stdio.h>

#include "lib/cuda/crew.h"
#include "lib/cuda/group.h"

static dwt_cuda_crew *crew_of(dwt_workspace *workspace)
{
    return (dwt_cuda_crew *)workspace;
}

static dwt_cuda_workspace *workspace_of(dwt_workspace *workspace)
{
    return crew_of(workspace)->members[0];
}

static dwt_status no_device(cudaError_t error, dwt_diag *diag)
{
    (void)cudaGetLastError();
    return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "CUDA error %d: %s", (int)error, cudaGetErrorString(error));
}

static dwt_status count_devices(uint32_t *count, dwt_diag *diag)
{
    int found;
    const cudaError_t error = cudaGetDeviceCount(&found);
    *count = error == cudaSuccess ? found : 0;
    return error == cudaSuccess ? DWT_OK : no_device(error, diag);
}

static dwt_status check_device(uint32_t device, dwt_diag *diag)
{
    uint32_t count;
    DWT_TRY(count_devices(&count, diag));
    if (device >= count)
        return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "there is no CUDA device %u; they are numbered 0 to %u", device,
                        count - 1);
    return DWT_OK;
}

static dwt_status describe_device(uint32_t device, dwt_device_info *info, dwt_diag *diag)
{
    struct cudaDeviceProp properties;
    DWT_TRY(check_device(device, diag));
    cudaCheckError(diag, cudaGetDeviceProperties(&properties, (int)device));
    snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->memory = properties.totalGlobalMem;
    info->processors = properties.multiProcessorCount;
    info->capability = 10 * properties.major + properties.minor;
    return DWT_OK;
}

static void restore_device(int callers, uint32_t own)
{
    if (callers != (int)own)
        (void)cudaSetDevice(callers);
}

static dwt_status open_workspace(const dwt_workspace_options *options, dwt_workspace **workspace, dwt_diag *diag)
{
    int callers;
    DWT_TRY(check_device(options->device, diag));
    cudaCheckError(diag, cudaGetDevice(&callers));
    const cudaError_t error = cudaSetDevice((int)options->device);
    dwt_cuda_crew *opened = NULL;
    const dwt_status status =
        error == cudaSuccess ? dwt_cuda_open_crew(options, &opened, diag) : no_device(error, diag);
    restore_device(callers, options->device);
    *workspace = (dwt_workspace *)opened;
    return status;
}

static dwt_status enter(dwt_cuda_crew *crew, dwt_diag *diag)
{
    return dwt_cuda_enter(crew->members[0], &crew->callers_device, diag);
}

static dwt_status leave(dwt_cuda_crew *crew, dwt_status status)
{
    if (dwt_cuda_ran_short(status))
        dwt_cuda_dismiss_helpers(crew);
    dwt_cuda_leave(crew->members[0], crew->callers_device, status);
    return status;
}

/* Evaluates `call`, a status, with the workspace's device current. */
#define ON_DEVICE(workspace, diag, call)                                                                               \
    leave(crew_of(workspace), enter(crew_of(workspace), (diag)) == DWT_OK ? (call) : DWT_ERROR_DEVICE)

static void close_workspace(dwt_workspace *workspace)
{
    dwt_cuda_crew *crew = crew_of(workspace);
    dwt_diag ignored = {0};
    (void)enter(crew, &ignored);
    const int callers = crew->callers_device;
    const uint32_t own = crew->options.device;
    dwt_cuda_close_crew(crew);
    restore_device(callers, own);
}

static dwt_cuda_workspace *recycled(dwt_workspace *workspace)
{
    dwt_cuda_recycle(workspace_of(workspace));
    return workspace_of(workspace);
}

static dwt_status encode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_start_jobs(crew_of(workspace), dwt_cuda_encode, jobs, count));
}

static dwt_status requantise(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_continue_jobs(crew_of(workspace), dwt_cuda_requantise, jobs, count));
}

static dwt_status gather(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_continue_jobs(crew_of(workspace), dwt_cuda_gather, jobs, count));
}

static dwt_status decode(dwt_workspace *workspace, dwt_job *const *jobs, size_t count, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_start_jobs(crew_of(workspace), dwt_cuda_decode, jobs, count));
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

static dwt_status checked(cudaError_t error, const char *call, dwt_diag *diag)
{
    return error == cudaSuccess ? DWT_OK : dwt_cuda_fail(diag, error, __FILE__, __LINE__, call);
}

/* The same for one call of the runtime. */
#define CUDA_ON_DEVICE(workspace, diag, call) ON_DEVICE(workspace, diag, checked((call), #call, (diag)))

static dwt_status allocate(dwt_workspace *workspace, dwt_memory memory, size_t size, void **pointer, dwt_diag *diag)
{
    if (memory == DWT_MEMORY_DEVICE)
        return CUDA_ON_DEVICE(workspace, diag, cudaMalloc(pointer, size));
    return CUDA_ON_DEVICE(workspace, diag, cudaMallocHost(pointer, size));
}

static void release(dwt_workspace *workspace, dwt_memory memory, void *pointer)
{
    dwt_diag ignored = {0};
    (void)CUDA_ON_DEVICE(workspace, &ignored, memory == DWT_MEMORY_DEVICE ? cudaFree(pointer) : cudaFreeHost(pointer));
}

static dwt_status free_memory(dwt_workspace *workspace, uint64_t *bytes, dwt_diag *diag)
{
    size_t available = 0, total;
    const dwt_status status = CUDA_ON_DEVICE(workspace, diag, cudaMemGetInfo(&available, &total));
    *bytes = available;
    return status;
}

static dwt_status download(dwt_workspace *workspace, void *host, const void *device, size_t size, dwt_diag *diag)
{
    return CUDA_ON_DEVICE(workspace, diag, cudaMemcpy(host, device, size, cudaMemcpyDefault));
}

static dwt_status check_pointer(dwt_workspace *workspace, const void *pointer, dwt_diag *diag)
{
    struct cudaPointerAttributes found;
    const uint32_t device = workspace_of(workspace)->options.device;
    cudaCheckError(diag, cudaPointerGetAttributes(&found, pointer));
    if (found.type == cudaMemoryTypeUnregistered)
        return dwt_invalid(diag, "memory that was given as the GPU's is the host's");
    if (found.type == cudaMemoryTypeDevice && found.device != (int)device)
        return dwt_invalid(diag, "the memory is on CUDA device %d, but the context uses device %u", found.device,
                           device);
    return DWT_OK;
}

static dwt_status await_stream(dwt_workspace *workspace, void *stream, dwt_diag *diag)
{
    return CUDA_ON_DEVICE(workspace, diag, cudaStreamSynchronize(stream));
}

static dwt_status take_component_buffer(dwt_workspace *workspace, size_t size, void **pointer, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag,
                     (*pointer = dwt_cuda_take_lasting(workspace_of(workspace), size)) ? DWT_OK : diag->status);
}

static dwt_status preload(dwt_workspace *workspace, const void *bytes, size_t size, dwt_diag *diag)
{
    return ON_DEVICE(workspace, diag, dwt_cuda_preload(workspace_of(workspace), bytes, size));
}

static void recycle_component_buffers(dwt_workspace *handle)
{
    dwt_cuda_workspace *workspace = workspace_of(handle);
    dwt_diag ignored = {0};
    /* A file whose headers were bad may still be on its way. */
    if (workspace->preloaded.size)
        (void)ON_DEVICE(handle, &ignored, dwt_cuda_wait(workspace));
    workspace->preloaded.size = 0;
    dwt_arena_reset(&workspace->lasting);
}

const dwt_backend_ops *dwt_cuda_backend(void)
{
    static const dwt_backend_ops ops = {
        .kind = DWT_BACKEND_CUDA,
        .memory = DWT_MEMORY_DEVICE,
        .count_devices = count_devices,
        .describe_device = describe_device,
        .open = open_workspace,
        .close = close_workspace,
        .encode = encode,
        .requantise = requantise,
        .gather = gather,
        .decode = decode,
        .transform = transform,
        .render = render,
        .find_ranges = find_ranges,
        .squared_error = squared_error,
        .allocate = allocate,
        .release = release,
        .free_memory = free_memory,
        .download = download,
        .check_pointer = check_pointer,
        .await_stream = await_stream,
        .take_component_buffer = take_component_buffer,
        .preload = preload,
        .recycle_component_buffers = recycle_component_buffers,
    };
    return &ops;
}
