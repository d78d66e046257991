/* Which kernels there are. Each direction's file includes this, and defines the first two templates. */
#ifndef DWT_KERNELS_CUDA_WAVELET_FORMS_CUH
#define DWT_KERNELS_CUDA_WAVELET_FORMS_CUH

#include "kernels/cuda/wavelet/pixels.cuh"

template <dwt_pass_kind KIND, typename Shape, typename Samples> static pass_kernel level_kernel();
template <typename Stored, bool UNALIGNED> static pass_kernel pair_kernel();

template <typename Stored, bool UNALIGNED, typename Detail = Stored> static pass_kernel plane_kernel(dwt_pass_kind kind)
{
    typedef level_shape<Stored, 1, DWT_PASS_COLUMNS(DWT_PASS_LEVEL), UNALIGNED, true, Detail> shape;
    if constexpr (sizeof(Detail) == 4) {
        if (kind == DWT_PASS_PAIR)
            return pair_kernel<Stored, UNALIGNED>();
    }
    return level_kernel<DWT_PASS_LEVEL, shape, plane_samples<shape>>();
}

template <dwt_pass_kind KIND, typename Sample, typename Stored, typename Detail = Stored>
static pass_kernel pixel_kernel()
{
    typedef level_shape<Stored, DWT_PASS_COMPONENTS(KIND), DWT_PASS_COLUMNS(KIND), false, true, Detail> shape;
    return level_kernel<KIND, shape, pixel_samples<shape, Sample, KIND == DWT_PASS_PLANAR ? 1 : shape::C>>();
}

/* For the forms that dwt_pass_has_pixel_kernel() accepts. */
template <dwt_pass_kind KIND> static pass_kernel pixel_kernel(dwt_pass_form form)
{
    if (form.quantised)
        return pixel_kernel<KIND, uint8_t, float, int16_t>();
    if (form.type == DWT_COEFFICIENT_F32)
        return form.wide ? pixel_kernel<KIND, uint16_t, float>() : pixel_kernel<KIND, uint8_t, float>();
    if (form.type == DWT_COEFFICIENT_I32)
        return pixel_kernel<KIND, uint16_t, int32_t>();
    return form.wide ? pixel_kernel<DWT_PASS_GREY, uint16_t, int16_t>() : pixel_kernel<KIND, uint8_t, int16_t>();
}

static pass_kernel kernel_for(dwt_pass_form form)
{
    switch (form.kind) {
    case DWT_PASS_GREY:
        return pixel_kernel<DWT_PASS_GREY>(form);
    case DWT_PASS_PLANAR:
        return pixel_kernel<DWT_PASS_PLANAR>(form);
    case DWT_PASS_RGB:
        return pixel_kernel<DWT_PASS_RGB>(form);
    case DWT_PASS_RGBA:
        return pixel_kernel<DWT_PASS_RGBA>(form);
    default:
        break;
    }
    if (form.quantised)
        return plane_kernel<float, false, int16_t>(form.kind);
    if (form.type == DWT_COEFFICIENT_I16)
        return plane_kernel<int16_t, false>(form.kind);
    if (form.type == DWT_COEFFICIENT_I32)
        return form.unaligned ? plane_kernel<int32_t, true>(form.kind) : plane_kernel<int32_t, false>(form.kind);
    return form.unaligned ? plane_kernel<float, true>(form.kind) : plane_kernel<float, false>(form.kind);
}

#endif
