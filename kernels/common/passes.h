/* How a classic block's passes, counted from 0, fall into codeword segments (T.800 D.4 and D.6). */
#ifndef DWT_KERNELS_PASSES_H
#define DWT_KERNELS_PASSES_H

#include "dwt/coding.h"
#include "kernels/common/portable.h"

typedef enum dwt_pass_kind {
    DWT_PASS_CLEANUP,
    DWT_PASS_SIGNIFICANCE,
    DWT_PASS_REFINEMENT,
} dwt_pass_kind;

enum {
    DWT_FIRST_RAW_PASS = 10
};

DWT_INLINE dwt_pass_kind dwt_kind_of_pass(unsigned pass)
{
    return (dwt_pass_kind)(pass % 3);
}

DWT_INLINE bool dwt_style_has_segments(unsigned style)
{
    return style & (DWT_STYLE_BYPASS | DWT_STYLE_TERMALL);
}

DWT_INLINE bool dwt_pass_is_raw(unsigned style, unsigned pass)
{
    return (style & DWT_STYLE_BYPASS) && pass >= DWT_FIRST_RAW_PASS && dwt_kind_of_pass(pass) != DWT_PASS_CLEANUP;
}

/* A block's last pass ends its segment too, whatever this says. */
DWT_INLINE bool dwt_pass_ends_segment(unsigned style, unsigned pass)
{
    return (style & DWT_STYLE_TERMALL) || dwt_pass_is_raw(style, pass) != dwt_pass_is_raw(style, pass + 1);
}

#endif
