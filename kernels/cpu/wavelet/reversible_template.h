/* The 5/3 wavelet and the reversible colour transform on the includer's integer `coefficient`. */
#include "kernels/common/colour.h"
#include "kernels/common/lifting.h"
#include "kernels/cpu/wavelet/vector_template.h"

enum {
    REACH = DWT_53_REACH
};

DWT_INLINE vector lift(vector x, vector a, vector b, int step)
{
    return step == 0 ? x - DWT_53_PREDICT(a, b) : x + DWT_53_UPDATE(a, b);
}

DWT_INLINE vector unlift(vector x, vector a, vector b, int step)
{
    return step == 0 ? x + DWT_53_PREDICT(a, b) : x - DWT_53_UPDATE(a, b);
}

DWT_INLINE vector shrink(vector x)
{
    return x;
}

DWT_INLINE vector grow(vector x)
{
    return x;
}

DWT_INLINE vector halve(vector x)
{
    return x >> 1;
}

DWT_INLINE void to_luma_chroma(vector rgb[3])
{
    const vector red = rgb[0], green = rgb[1], blue = rgb[2];
    rgb[0] = DWT_RCT_Y(red, green, blue);
    rgb[1] = DWT_RCT_CB(green, blue);
    rgb[2] = DWT_RCT_CR(red, green);
}

DWT_INLINE void to_rgb(vector ycc[3])
{
    const vector cb = ycc[1], cr = ycc[2], green = DWT_RCT_GREEN(ycc[0], cb, cr);
    ycc[0] = cr + green;
    ycc[1] = green;
    ycc[2] = cb + green;
}

/* 16-bit coefficients go only with samples that are shallower still. */
DWT_INLINE int32_t to_sample(coefficient value, int32_t half_range)
{
    const coefficient lowest = (coefficient)-half_range, highest = (coefficient)(half_range - 1);
    value = DWT_MAX(value, lowest);
    return DWT_MIN(value, highest);
}
