/*
 * DWT_BACKEND_AUTO compares estimates of the time on each side, for pictures in ordinary host memory. Work that is too
 * small to pay for CUDA's start runs on the CPU, but what it loses is added up, so a long run of small calls moves to
 * the GPU once waiting has cost as much as starting would have.
 */
#include "lib/schedule/select_backend.h"

#include "lib/cpu/cpu.h"
#include "lib/cuda/cuda.h"

dwt_status dwt_find_backend(dwt_backend kind, const dwt_backend_ops **backend, dwt_diag *diag)
{
    if (kind != DWT_BACKEND_CPU && kind != DWT_BACKEND_CUDA)
        return dwt_invalid(diag, "the back end must be DWT_BACKEND_CPU or DWT_BACKEND_CUDA");
    *backend = kind == DWT_BACKEND_CPU ? &dwt_cpu_backend : dwt_cuda_backend();
    return *backend ? DWT_OK : dwt_fail(diag, DWT_ERROR_NO_DEVICE, "this libdwt was built without CUDA");
}

static dwt_status open_gpu(dwt_worker *first, dwt_diag *diag)
{
    dwt_runtime *runtime = first->runtime;
    const dwt_backend_ops *gpu;
    dwt_workspace *workspace;
    DWT_TRY(dwt_find_backend(DWT_BACKEND_CUDA, &gpu, diag));
    runtime->backend_in[DWT_MEMORY_DEVICE] = gpu;
    DWT_TRY(dwt_workspace_for(first, gpu, DWT_WORKSPACE_MAIN, &workspace, diag));
    runtime->gpu_started = true;
    return DWT_OK;
}

/* A refusal is remembered and repeated, unless it was for want of memory, which may pass. */
static dwt_status start_gpu(dwt_worker *first, dwt_diag *diag)
{
    dwt_diag *refusal = &first->runtime->gpu_refusal;
    if (refusal->status == DWT_ERROR_OUT_OF_MEMORY)
        dwt_diag_clear(refusal);
    if (first->runtime->gpu_started || (refusal->status == DWT_OK && open_gpu(first, refusal) == DWT_OK))
        return DWT_OK;
    return dwt_fail(diag, refusal->status, "%s", refusal->message);
}

static bool try_starting_gpu(dwt_worker *first)
{
    dwt_diag reason = {0};
    if (start_gpu(first, &reason) == DWT_OK)
        return true;
    dwt_verbose(&first->runtime->diag, "using the CPU, since CUDA is unavailable: %s", reason.message);
    return false;
}

/* How much sooner a GPU that is already running would finish. */
static double gpu_saving(const dwt_runtime *runtime, const dwt_workload *work, double samples)
{
    const dwt_work_kind kind = work->kind;
    const bool lacks_lanes = work->transcodes && kind == DWT_WORK_CLASSIC;
    const double cpu_sample = lacks_lanes ? dwt_cpu_transcoding_seconds : dwt_work_seconds[kind].cpu_sample;
    const double cpu = samples * cpu_sample / runtime->options.threads;
    return cpu - (samples * dwt_work_seconds[kind].gpu_sample + dwt_work_seconds[kind].gpu_call);
}

static bool gpu_pays(dwt_worker *first, const dwt_workload *work)
{
    dwt_runtime *runtime = first->runtime;
    const double saving = gpu_saving(runtime, work, work->samples);
    const double expected = gpu_saving(runtime, work, (double)runtime->options.expected_samples);
    if (saving <= 0) {
        dwt_verbose(&runtime->diag, "using the CPU, which is quicker for work of this size");
        return false;
    }
    runtime->seconds_forgone += saving;
    if (!runtime->gpu_started && DWT_MAX(runtime->seconds_forgone, expected) < dwt_gpu_start_seconds) {
        dwt_verbose(&runtime->diag, "using the CPU, which should finish before CUDA could start");
        return false;
    }
    if (!try_starting_gpu(first))
        return false;
    dwt_verbose(&runtime->diag, "using CUDA, which is quicker for this much work");
    return true;
}

static void use_backend(dwt_runtime *runtime, dwt_memory memory)
{
    runtime->backend = runtime->backend_in[memory];
    runtime->tuning = memory == DWT_MEMORY_DEVICE ? &dwt_gpu_tuning : &dwt_cpu_tuning;
}

dwt_status dwt_start_backends(dwt_worker *first)
{
    dwt_runtime *runtime = first->runtime;
    runtime->backend_in[DWT_MEMORY_HOST] = &dwt_cpu_backend;
    use_backend(runtime, DWT_MEMORY_HOST);
    return dwt_selects_by_work(runtime) ? DWT_OK : dwt_select_backend(first, &(dwt_workload){0});
}

dwt_status dwt_select_backend(dwt_worker *first, const dwt_workload *work)
{
    dwt_runtime *runtime = first->runtime;
    bool on_gpu = false;
    switch (runtime->options.backend) {
    case DWT_BACKEND_CPU:
        break;
    case DWT_BACKEND_CUDA:
        DWT_TRY(start_gpu(first, &runtime->diag));
        on_gpu = true;
        break;
    case DWT_BACKEND_AUTO:
        if (work->is_wide && !work->on_device) {
            dwt_verbose(&runtime->diag, "using the CPU, which alone codes samples of more than %d bits",
                        DWT_MAX_FUSED_BITS);
            break;
        }
        /* The CPU recodes a block at a time, where the GPU holds the coefficients of whole tiles. */
        if (work->transcodes && runtime->options.max_memory && !work->on_device) {
            dwt_verbose(&runtime->diag, "using the CPU, which transcodes within a lower memory limit");
            break;
        }
        on_gpu = work->on_device ? try_starting_gpu(first) : gpu_pays(first, work);
        break;
    default:
        return dwt_invalid(&runtime->diag, "there is no back end %d", (int)runtime->options.backend);
    }
    use_backend(runtime, on_gpu ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST);
    if (on_gpu && !runtime->device_memory)
        return runtime->backend->free_memory(runtime->options.device, &runtime->device_memory, &runtime->diag);
    return DWT_OK;
}

dwt_status dwt_check_wide_frame(const dwt_runtime *runtime, const dwt_frame *frame, dwt_diag *diag)
{
    if (runtime->backend->kind == DWT_BACKEND_CPU || !dwt_frame_is_wide(frame))
        return DWT_OK;
    return dwt_fail(
        diag, DWT_ERROR_UNSUPPORTED,
        "32-bit floats and integers of more than %d bits are coded only on the CPU, and %s", DWT_MAX_FUSED_BITS,
        dwt_selects_by_work(runtime) ? "this call has device memory, which needs CUDA" : "CUDA was asked for");
}

bool dwt_can_fall_back(const dwt_runtime *runtime, const dwt_workload *work)
{
    return dwt_selects_by_work(runtime) && runtime->backend->memory == DWT_MEMORY_DEVICE && !work->on_device;
}

void dwt_fall_back(dwt_runtime *runtime)
{
    dwt_verbose(&runtime->diag, "going on with the CPU, since the GPU has too little memory free");
    use_backend(runtime, DWT_MEMORY_HOST);
}

dwt_status dwt_select_allocator(dwt_worker *first, dwt_memory memory, const dwt_backend_ops **backend)
{
    dwt_runtime *runtime = first->runtime;
    if (memory == DWT_MEMORY_DEVICE) {
        if (runtime->options.backend == DWT_BACKEND_CPU)
            return dwt_invalid(&runtime->diag, "a context for the CPU has no device memory");
        DWT_TRY(start_gpu(first, &runtime->diag));
    } else if (!runtime->gpu_started && dwt_selects_by_work(runtime) &&
               gpu_saving(runtime, &(dwt_workload){.kind = DWT_WORK_HT}, (double)runtime->options.expected_samples) >=
                   dwt_gpu_start_seconds) {
        try_starting_gpu(first);
    }
    *backend = runtime->backend_in[runtime->gpu_started ? DWT_MEMORY_DEVICE : DWT_MEMORY_HOST];
    return DWT_OK;
}

bool dwt_selects_by_work(const dwt_runtime *runtime)
{
    return runtime->options.backend == DWT_BACKEND_AUTO;
}

dwt_backend dwt_selected_backend(const dwt_runtime *runtime)
{
    if (runtime->options.backend == DWT_BACKEND_CUDA)
        return DWT_BACKEND_CUDA;
    return runtime->backend ? runtime->backend->kind : DWT_BACKEND_CPU;
}

dwt_status dwt_await_stream(dwt_worker *first)
{
    dwt_runtime *runtime = first->runtime;
    if (!runtime->gpu_started)
        return DWT_OK;
    return runtime->backend_in[DWT_MEMORY_DEVICE]->await_stream(runtime->options.device, runtime->stream,
                                                                &runtime->diag);
}

dwt_status dwt_check_device_memory(dwt_worker *worker, const void *pointer, dwt_diag *diag)
{
    const dwt_runtime *runtime = worker->runtime;
    if (runtime->backend->memory != DWT_MEMORY_DEVICE)
        return dwt_invalid(diag, "the memory is labelled as a GPU's, but %s",
                           runtime->gpu_refusal.status ? runtime->gpu_refusal.message : "the context is for the CPU");
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, runtime->backend, DWT_WORKSPACE_MAIN, &workspace, diag));
    return runtime->backend->check_pointer(workspace, pointer, diag);
}
