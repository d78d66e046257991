/* Which kernels there are. Each direction's file includes this, and defines the first two templates. */
#ifndef DWT_KERNELS_CUDA_WAVELET_FORMS_CUH
#define DWT_KERNELS_CUDA_WAVELET_FORMS_CUH

#include "kernels/cuda/wavelet/pixels.cuh"

template <dwt_lift_kind KIND, typename Shape, typename Samples> static lift_kernel level_kernel();
template <typename Stored, bool UNALIGNED> static lift_kernel pair_kernel();

template <typename Stored, bool UNALIGNED, typename Detail = Stored> static lift_kernel plane_kernel(dwt_lift_kind kind)
{
    typedef level_shape<Stored, 1, DWT_LIFT_COLUMNS(DWT_LIFT_LEVEL), UNALIGNED, true, Detail> shape;
    if constexpr (sizeof(Detail) == 4) {
        if (kind == DWT_LIFT_PAIR)
            return pair_kernel<Stored, UNALIGNED>();
    }
    return level_kernel<DWT_LIFT_LEVEL, shape, plane_samples<shape>>();
}

template <dwt_lift_kind KIND, typename Sample, typename Stored, typename Detail = Stored>
static lift_kernel pixel_kernel()
{
    typedef level_shape<Stored, DWT_LIFT_COMPONENTS(KIND), DWT_LIFT_COLUMNS(KIND), false, true, Detail> shape;
    return level_kernel<KIND, shape, pixel_samples<shape, Sample, KIND == DWT_LIFT_PLANAR ? 1 : shape::C>>();
}

/* For the forms that dwt_lift_has_pixel_kernel() accepts. */
template <dwt_lift_kind KIND> static lift_kernel pixel_kernel(dwt_lift_form form)
{
    if (form.quantised)
        return pixel_kernel<KIND, uint8_t, float, int16_t>();
    if (form.type == DWT_COEFFICIENT_F32)
        return form.wide ? pixel_kernel<KIND, uint16_t, float>() : pixel_kernel<KIND, uint8_t, float>();
    if (form.type == DWT_COEFFICIENT_I32)
        return pixel_kernel<KIND, uint16_t, int32_t>();
    return form.wide ? pixel_kernel<DWT_LIFT_GREY, uint16_t, int16_t>() : pixel_kernel<KIND, uint8_t, int16_t>();
}

static lift_kernel kernel_for(dwt_lift_form form)
{
    switch (form.kind) {
    case DWT_LIFT_GREY:
        return pixel_kernel<DWT_LIFT_GREY>(form);
    case DWT_LIFT_PLANAR:
        return pixel_kernel<DWT_LIFT_PLANAR>(form);
    case DWT_LIFT_RGB:
        return pixel_kernel<DWT_LIFT_RGB>(form);
    case DWT_LIFT_RGBA:
        return pixel_kernel<DWT_LIFT_RGBA>(form);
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
