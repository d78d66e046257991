/* The lifts that only convert or copy, and so can take their samples one at a time, wherever they lie. */
#include "kernels/cuda/wavelet/colour.cuh"

/* Calls visit(x, y) for the warp's samples, with neighbouring lanes on neighbouring ones. */
template <typename Visit> DWT_DEVICE void each_place(const warp_place &place, Visit visit)
{
    for (int y = place.rows.first; y <= place.rows.last; y++) {
        for (int x = place.columns.first + lane_index(); x <= place.columns.last; x += DWT_WARP)
            visit(place.x + x, place.y + y);
    }
}

template <typename T> DWT_DEVICE T &element_at(const dwt_lift_array &array, int64_t x, int64_t y, uint32_t plane)
{
    return *(T *)from_corner(array, x, y, plane, sizeof(T)).origin;
}

/* Calls visit(c) for each component. The loop is unrolled so that the lift can stay in registers. */
template <typename Visit> DWT_DEVICE void each_component(const dwt_cuda_lift &lift, Visit visit)
{
#pragma unroll
    for (int c = 0; c < 3; c++) {
        if (c == 0 || lift.conversion.colour)
            visit(c);
    }
}

DWT_DEVICE uint8_t *sample_at(const dwt_cuda_lift &lift, int c, int64_t x, int64_t y)
{
    return dwt_view_at(&lift.conversion.views[c], x - lift.wanted.x0, y - lift.wanted.y0);
}

template <typename Stored>
DWT_DEVICE void unpack_pixel(const dwt_cuda_lift &lift, int64_t x, int64_t y, bool &out_of_range)
{
    const dwt_lift_conversion &conversion = lift.conversion;
    value_of<Stored> values[3] = {};
    each_component(lift, [&](int c) {
        const sample_range depth = range_of(conversion.sampling[c]);
        const dwt_sample_type type = conversion.views[c].type;
        const int32_t sample = dwt_load_sample(sample_at(lift, c, x, y), type);
        const bool past_int32 = type == DWT_SAMPLE_U32 && sample < 0;
        values[c] = check_sample(past_int32 ? INT32_MAX : sample, depth, out_of_range) - depth.shift;
    });
    if (lift.conversion.colour)
        from_rgb(values[0], values[1], values[2]);
    each_component(lift, [&](int c) { element_at<Stored>(conversion.planes[c], x, y, 0) = (Stored)values[c]; });
}

template <typename Stored> DWT_DEVICE void pack_pixel(const dwt_cuda_lift &lift, int64_t x, int64_t y)
{
    const dwt_lift_conversion &conversion = lift.conversion;
    value_of<Stored> values[3] = {};
    each_component(lift, [&](int c) { values[c] = element_at<Stored>(conversion.planes[c], x, y, 0); });
    if (lift.conversion.colour)
        to_rgb(values[0], values[1], values[2]);
    each_component(lift, [&](int c) {
        const int32_t sample = to_sample(values[c], range_of(conversion.sampling[c]));
        if (conversion.views[c].data)
            dwt_store_sample(sample_at(lift, c, x, y), conversion.views[c].type, sample);
    });
}

template <typename Stored, bool INVERSE> static __global__ void convert_pixels(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<DWT_LIFT_CONVERT>(list, lift, place))
        return;
    await_inputs();
    bool out_of_range = false;
    each_place(place, [&](int64_t x, int64_t y) {
        INVERSE ? pack_pixel<Stored>(lift, x, y) : unpack_pixel<Stored>(lift, x, y, out_of_range);
    });
    if (out_of_range)
        *lift.out_of_range = 1;
}

static __global__ void copy_planes(lift_list list)
{
    dwt_cuda_lift lift;
    warp_place place;
    if (!find_work<DWT_LIFT_COPY>(list, lift, place))
        return;
    await_inputs();
    each_place(place, [&](int64_t x, int64_t y) {
        element_at<uint32_t>(lift.lifting.low, x, y, place.plane) =
            element_at<uint32_t>(lift.lifting.samples, x, y, place.plane);
    });
}

lift_kernel dwt_cuda_conversion_kernel(dwt_coefficient_type type, bool inverse)
{
    const lift_kernel kernels[][2] = {{convert_pixels<int16_t, false>, convert_pixels<int16_t, true>},
                                      {convert_pixels<int32_t, false>, convert_pixels<int32_t, true>},
                                      {convert_pixels<float, false>, convert_pixels<float, true>}};
    return kernels[type][inverse];
}

lift_kernel dwt_cuda_copy_kernel(void)
{
    return copy_planes;
}
