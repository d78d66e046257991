/*
 * The wavelet, colour and packing loops, a line at a time, for each coefficient type.
 *
 * Lifting and colour work in whole vectors and know no edges: they take scratch lines, and may read and write up to
 * DWT_LINE_SLACK bytes past the count. The loops that meet other memory (split, merge, unpack, pack) are exact.
 */
#ifndef DWT_KERNELS_CPU_LINES_H
#define DWT_KERNELS_CPU_LINES_H

#include "kernels/common/samples.h"
#include "kernels/cpu/isa.h"

enum {
    DWT_LINE_SLACK = 64, /* the widest vector */
    DWT_MOST_CHANNELS = 4,
    DWT_STATE_LINES = 4, /* that lifting the columns carries from one call to the next */
};

/* A row of pixels: one channel at any stride, or 3 or 4 without gaps. */
typedef struct dwt_packing {
    ptrdiff_t stride; /* bytes from pixel to pixel */
    uint8_t channels, sample_bytes, bits;
    bool is_signed;
} dwt_packing;

/* A row's samples at even and odd coordinates, which lifting turns into its low and high coefficients. */
typedef struct dwt_halves {
    void *even, *odd;
} dwt_halves;

/* One direction of a wavelet. */
typedef struct dwt_lifting_kernels {
    /*
     * Takes rows t - 1 and t, and replaces them by the lifted rows t - reach and t - reach + 1. Forward, t is even;
     * inverse, odd. `state` has room for DWT_STATE_LINES lines; what it holds at first is gone after `reach` rows.
     */
    void (*columns)(void *first, void *second, void *state, size_t count);
    /* Lifts `pairs` of each half, and reads reach / 2 more at either end. `spare` is scratch for pairs + 2. */
    void (*row)(dwt_halves source, dwt_halves target, dwt_halves spare, size_t pairs);
    /* What becomes of lone samples at an odd coordinate, in place. */
    void (*lone)(void *line, size_t count);
    /* The colour transform that goes with the wavelet, in place. */
    void (*colour)(void *const lines[3], size_t count);
} dwt_lifting_kernels;

typedef struct dwt_line_kernels {
    unsigned size, reach; /* of a coefficient in bytes; of the wavelet in samples */
    dwt_lifting_kernels forward, inverse;
    /* Samples 0, 2, 4... of a row of `count` are `leading`, and the others `trailing`. */
    void (*split)(const void *row, void *leading, void *trailing, size_t count);
    void (*merge)(void *row, const void *leading, const void *trailing, size_t count);
    /* Level-shifts each channel into a line. Returns false if a sample does not fit its depth, and then cuts it. */
    bool (*unpack)(const dwt_packing *packing, const uint8_t *pixels, void *const *lines, size_t count);
    /* Rounds, clamps and shifts back. */
    void (*pack)(const dwt_packing *packing, uint8_t *pixels, void *const *lines, size_t count);
} dwt_line_kernels;

const dwt_line_kernels *dwt_line_kernels_for(dwt_coefficient_type type, dwt_isa isa);

#define DWT_DECLARE_LINE_KERNELS(isa)                                                                                  \
    extern const dwt_line_kernels dwt_lines_i16_##isa, dwt_lines_i32_##isa, dwt_lines_f32_##isa

DWT_DECLARE_LINE_KERNELS(c);
DWT_DECLARE_LINE_KERNELS(portable);
DWT_DECLARE_LINE_KERNELS(avx2);
DWT_DECLARE_LINE_KERNELS(avx512);

#endif
