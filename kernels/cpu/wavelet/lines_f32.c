/* The 9/7 wavelet and the irreversible colour transform. */
typedef float coefficient;
#define COEFFICIENT_BYTES 4
#define LINE_KERNELS dwt_lines_f32

#include "kernels/common/colour.h"
#include "kernels/common/lifting.h"
#include "kernels/cpu/wavelet/vector_template.h"

enum {
    REACH = DWT_97_REACH
};

static const float factors[REACH] = {DWT_97_ALPHA, DWT_97_BETA, DWT_97_GAMMA, DWT_97_DELTA};

DWT_INLINE vector lift(vector x, vector a, vector b, int step)
{
    return DWT_97_LIFT(x, factors[step], a, b);
}

DWT_INLINE vector unlift(vector x, vector a, vector b, int step)
{
    return DWT_97_LIFT(x, -factors[step], a, b);
}

DWT_INLINE vector shrink(vector x)
{
    return x * DWT_97_INVERSE_K;
}

DWT_INLINE vector grow(vector x)
{
    return x * DWT_97_K;
}

DWT_INLINE vector halve(vector x)
{
    return x * 0.5f;
}

DWT_INLINE void to_luma_chroma(vector rgb[3])
{
    const vector red = rgb[0], blue = rgb[2], luma = DWT_ICT_Y(red, rgb[1], blue);
    rgb[0] = luma;
    rgb[1] = DWT_ICT_CB(luma, blue);
    rgb[2] = DWT_ICT_CR(luma, red);
}

DWT_INLINE void to_rgb(vector ycc[3])
{
    const vector luma = ycc[0], cb = ycc[1], cr = ycc[2];
    ycc[0] = DWT_ICT_RED(luma, cr);
    ycc[1] = DWT_ICT_GREEN(luma, cb, cr);
    ycc[2] = DWT_ICT_BLUE(luma, cb);
}

DWT_INLINE int32_t to_sample(coefficient value, int32_t half_range)
{
    return dwt_round_sample(value, half_range);
}

#include "kernels/cpu/wavelet/lines_template.h"
