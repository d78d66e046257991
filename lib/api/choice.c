/*
 * DWT_BACKEND_AUTO compares estimates of the time on each side, for pictures in ordinary host memory. Work that is too
 * small to pay for CUDA's start runs on the CPU, but what it loses is added up, so a long run of small calls moves to
 * the GPU once waiting has cost as much as starting would have.
 */
#include "lib/api/choice.h"

#include "lib/cpu/cpu.h"

/* Measured as docs/performance.md describes. */
static const double cuda_start_seconds = 0.45;
static const struct {
    double cpu_sample, cuda_sample, cuda_call; /* seconds; the CPU's for one thread */
} costs[] = {
    [DWT_WORK_HT] = {2.5e-9, 0.3e-9, 0.4e-3},
    [DWT_WORK_CLASSIC] = {60e-9, 0.4e-9, 5e-3},
    [DWT_WORK_TRANSFORM] = {1.5e-9, 1.5e-9, 0.1e-3},
};

static dwt_status find_backend(dwt_backend backend, const dwt_backend_ops **ops, dwt_diag *diag)
{
    if (backend == DWT_BACKEND_CPU) {
        *ops = &dwt_cpu_backend;
        return DWT_OK;
    }
    if (backend != DWT_BACKEND_CUDA)
        return dwt_invalid(diag, "the back end must be DWT_BACKEND_CPU or DWT_BACKEND_CUDA");
    if (!dwt_cuda_backend())
        return dwt_fail(diag, DWT_ERROR_NO_DEVICE, "this libdwt was built without CUDA");
    *ops = &dwt_cuda_backend()->backend;
    return DWT_OK;
}

static dwt_status try_cuda(dwt_context *context, dwt_diag *diag)
{
    const dwt_backend_ops *ops;
    dwt_workspace *workspace;
    DWT_TRY(find_backend(DWT_BACKEND_CUDA, &ops, diag));
    DWT_TRY(dwt_lane_workspace(&context->lanes[0], DWT_BACKEND_CUDA, &workspace, diag));
    DWT_TRY(dwt_cuda_backend()->free_memory(workspace, &context->device_memory, diag));
    context->cuda = dwt_cuda_backend();
    return DWT_OK;
}

dwt_status dwt_start_cuda(dwt_context *context, dwt_diag *diag)
{
    dwt_diag *refusal = &context->cuda_refusal;
    if (refusal->status == DWT_ERROR_OUT_OF_MEMORY)
        dwt_diag_clear(refusal);
    if (context->cuda || (refusal->status == DWT_OK && try_cuda(context, refusal) == DWT_OK))
        return DWT_OK;
    return dwt_fail(diag, refusal->status, "%s", refusal->message);
}

/* How much sooner a GPU that is already running would finish. */
static double cuda_saving(const dwt_context *context, dwt_work_kind kind, double samples)
{
    const double cpu = samples * costs[kind].cpu_sample / context->options.threads;
    return cpu - (samples * costs[kind].cuda_sample + costs[kind].cuda_call);
}

static bool try_starting(dwt_context *context)
{
    dwt_diag reason = {0};
    if (dwt_start_cuda(context, &reason) == DWT_OK)
        return true;
    dwt_verbose(&context->diag, "using the CPU, since CUDA is unavailable: %s", reason.message);
    return false;
}

static bool cuda_pays(dwt_context *context, const dwt_workload *work)
{
    const double saving = cuda_saving(context, work->kind, work->samples);
    const double expected = cuda_saving(context, work->kind, (double)context->options.expected_samples);
    if (saving <= 0) {
        dwt_verbose(&context->diag, "using the CPU, which is quicker for work of this size");
        return false;
    }
    context->seconds_forgone += saving;
    if (!context->cuda && DWT_MAX(context->seconds_forgone, expected) < cuda_start_seconds) {
        dwt_verbose(&context->diag, "using the CPU, which should finish before CUDA could start");
        return false;
    }
    if (!try_starting(context))
        return false;
    dwt_verbose(&context->diag, "using CUDA, which is quicker for this much work");
    return true;
}

dwt_status dwt_choose_backend(dwt_context *context, const dwt_workload *work)
{
    context->backend = context->options.backend;
    if (context->backend == DWT_BACKEND_AUTO) {
        const bool cuda =
            work->on_device ? try_starting(context) : work->kind != DWT_WORK_TRANSCODE && cuda_pays(context, work);
        context->backend = cuda ? DWT_BACKEND_CUDA : DWT_BACKEND_CPU;
    }
    return context->backend == DWT_BACKEND_CUDA ? dwt_start_cuda(context, &context->diag) : DWT_OK;
}

bool dwt_expects_cuda(dwt_context *context)
{
    if (context->cuda || context->options.backend != DWT_BACKEND_AUTO)
        return context->cuda;
    return cuda_saving(context, DWT_WORK_HT, (double)context->options.expected_samples) >= cuda_start_seconds &&
           try_starting(context);
}

dwt_status dwt_await_stream(dwt_context *context)
{
    if (!context->cuda)
        return DWT_OK;
    return context->cuda->await_stream(context->lanes[0].workspaces[DWT_BACKEND_CUDA], context->stream, &context->diag);
}

dwt_status dwt_check_device_memory(dwt_lane *lane, const void *pointer, dwt_diag *diag)
{
    const dwt_context *context = lane->context;
    if (context->backend != DWT_BACKEND_CUDA)
        return dwt_invalid(diag, "the memory is labelled as a GPU's, but %s",
                           context->cuda_refusal.status ? context->cuda_refusal.message : "the context is for the CPU");
    dwt_workspace *workspace;
    DWT_TRY(dwt_lane_workspace(lane, DWT_BACKEND_CUDA, &workspace, diag));
    return context->cuda->check_pointer(workspace, pointer, diag);
}

static dwt_status count_devices(dwt_backend backend, uint32_t *count, dwt_diag *diag)
{
    if (!count)
        return dwt_invalid(diag, "the count is NULL");
    *count = 0;
    const dwt_backend_ops *ops;
    DWT_TRY(find_backend(backend, &ops, diag));
    return ops->count_devices(count, diag);
}

dwt_status dwt_count_devices(dwt_context *context, dwt_backend backend, uint32_t *count)
{
    return DWT_CALL(context, count_devices(backend, count, &context->diag));
}

static dwt_status describe_device(dwt_backend backend, uint32_t index, dwt_device_info *callers, dwt_diag *diag)
{
    dwt_device_info info = DWT_DEVICE_INFO_DEFAULTS;
    const dwt_backend_ops *ops;
    uint32_t count;
    DWT_TRY(dwt_adopt(&info, callers, "dwt_device_info", diag));
    DWT_TRY(find_backend(backend, &ops, diag));
    DWT_TRY(ops->count_devices(&count, diag));
    if (index >= count)
        return dwt_invalid(diag, "there is no device %u: the back end has %u", index, count);
    DWT_TRY(ops->describe_device(index, &info, diag));
    dwt_hand_back(callers, &info);
    return DWT_OK;
}

dwt_status dwt_describe_device(dwt_context *context, dwt_backend backend, uint32_t index, dwt_device_info *info)
{
    return DWT_CALL(context, describe_device(backend, index, info, &context->diag));
}
