/*
 * Launches lifts. The small levels take less time than the gap between two launches, so where it can be done a launch
 * starts while the one before it still runs, and waits in await_inputs().
 */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/wavelet/place.cuh"

static lift_kernel choose_kernel(const dwt_lift_launch *launch)
{
    if (launch->form.kind == DWT_LIFT_COPY)
        return dwt_cuda_copy_kernel();
    if (launch->form.kind == DWT_LIFT_CONVERT)
        return dwt_cuda_conversion_kernel(launch->form.type, launch->inverse);
    return (launch->inverse ? dwt_cuda_synthesis_kernel : dwt_cuda_analysis_kernel)(launch->form);
}

#ifdef __CUDACC__
static __global__ void probe(void)
{
}

/* What counts is the architecture that the code in use was built for, which may be older than the device. */
dwt_status dwt_cuda_can_launch_early(bool *can, dwt_diag *diag)
{
    cudaFuncAttributes attributes;
    cudaCheckError(diag, cudaFuncGetAttributes(&attributes, probe));
    *can = attributes.ptxVersion * 10 >= EARLY_ARCHITECTURE;
    return DWT_OK;
}

dwt_status dwt_cuda_lift_shared_bytes(const dwt_lift_launch *launch, size_t *bytes, dwt_diag *diag)
{
    cudaFuncAttributes attributes;
    cudaCheckError(diag, cudaFuncGetAttributes(&attributes, choose_kernel(launch)));
    *bytes = attributes.sharedSizeBytes;
    return DWT_OK;
}
#else
dwt_status dwt_cuda_can_launch_early(bool *can, dwt_diag *)
{
    *can = false;
    return DWT_OK;
}

dwt_status dwt_cuda_lift_shared_bytes(const dwt_lift_launch *, size_t *bytes, dwt_diag *)
{
    *bytes = DWT_LIFT_SHARED_BYTES;
    return DWT_OK;
}
#endif

dwt_status dwt_cuda_launch_lifts(const dwt_cuda_queue *queue, const dwt_lift_launch *launch)
{
    const lift_kernel wavelet_lift = choose_kernel(launch);
    const lift_list list = {launch->lifts[0], launch->table, launch->count, launch->warps};
    const uint32_t blocks = DIVANDRND(launch->warps, DWT_LIFT_WARPS);
    dwt_cuda_queue own = *queue;
    own.hints.starts_early = launch->follows_lift && queue->limits->launches_early;
    LAUNCH(&own, wavelet_lift, blocks, DWT_LIFT_THREADS, 0, list);
    return DWT_OK;
}
