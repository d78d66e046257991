#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/wavelet/place.cuh"

static pass_kernel choose_kernel(const dwt_pass_launch *launch)
{
    if (launch->kind == DWT_PASS_COPY)
        return dwt_cuda_copy_kernel();
    if (launch->kind == DWT_PASS_CONVERT)
        return dwt_cuda_conversion_kernel(launch->type, launch->inverse);
    return (launch->inverse ? dwt_cuda_synthesis_kernel : dwt_cuda_analysis_kernel)(launch->kind, launch->type);
}

dwt_status dwt_cuda_launch_passes(const dwt_cuda_queue *queue, const dwt_pass_launch *launch)
{
    const pass_kernel wavelet_pass = choose_kernel(launch);
    const pass_list list = {launch->passes[0], launch->table, launch->count, launch->warps};
    LAUNCH(queue, wavelet_pass, DIVANDRND(launch->warps, DWT_PASS_WARPS), DWT_PASS_WARPS * DWT_WARP, 0, list);
    return DWT_OK;
}
