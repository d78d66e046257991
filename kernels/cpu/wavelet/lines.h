/*
 * The wavelet, colour and packing loops, a line at a time, for each coefficient type.
 *
 * Lifting and colour work in whole vectors and know no edges: they take scratch lines, which have slack around them.
 * Unpacking and packing, which meet the caller's memory, touch nothing past their count.
 */
#ifndef DWT_KERNELS_CPU_LINES_H
#define DWT_KERNELS_CPU_LINES_H

#include "kernels/common/samples.h"
#include "kernels/cpu/isa.h"

enum {
    DWT_VECTOR_SLACK = 64, /* bytes in the widest vector */
    DWT_MOST_CHANNELS = 4,
};

/* A row of pixels: one channel at any stride, or 3 or 4 without gaps. */
typedef struct dwt_packing {
    ptrdiff_t stride; /* bytes from pixel to pixel */
    uint8_t channels, sample_bytes, bits;
    bool is_signed;
} dwt_packing;

/*
 * Two rows of samples, from an even column on, and a row of each band. Kernels round `pairs` up to whole vectors. They
 * read from `reach` samples past that, and from a vector of pairs earlier.
 */
typedef struct dwt_lifting {
    void *rows[2];
    void *bands[4]; /* by orientation */
    void *state;    /* room for `reach` rows and their slack; what it holds at first is gone after twice as many */
    size_t pairs;   /* of an even and an odd column; the source has `reach` samples more at either end */
    /* Where the next inverse call will find its bands, which this one prefetches as it goes. Any address will do. */
    uintptr_t next_bands[4];
    bool is_lone_column, is_lone_row; /* a line of one sample is not lifted */
} dwt_lifting;

typedef struct dwt_line_kernels {
    unsigned size, reach; /* of a coefficient in bytes; of the wavelet in samples */
    /* Takes rows y - 1 and y, for an even y, and gives the bands of rows y - reach and y - reach + 1. */
    void (*forward)(const dwt_lifting *lifting);
    /* Takes the bands of rows y and y + 1, for an even y, and gives rows y - reach and y - reach + 1. */
    void (*inverse)(const dwt_lifting *lifting);
    /* The colour transform that goes with the wavelet, in place. */
    void (*forward_colour)(void *const lines[3], size_t count);
    void (*inverse_colour)(void *const lines[3], size_t count);
    /* Level-shifts each channel into a line. Returns false if a sample does not fit its depth, and then cuts it. */
    bool (*unpack)(const dwt_packing *packing, const uint8_t *pixels, void *const *lines, size_t count);
    /* Rounds, clamps and shifts back. */
    void (*pack)(const dwt_packing *packing, uint8_t *pixels, void *const *lines, size_t count);
    /* inverse_colour and then pack, for pixels of red, green and blue in that order. It may spoil the lines. */
    void (*pack_colour)(const dwt_packing *packing, uint8_t *pixels, void *const lines[3], size_t count);
} dwt_line_kernels;

const dwt_line_kernels *dwt_line_kernels_for(dwt_coefficient_type type, dwt_isa isa);

#define DWT_DECLARE_LINE_KERNELS(isa)                                                                                  \
    extern const dwt_line_kernels dwt_lines_i16_##isa, dwt_lines_i32_##isa, dwt_lines_f32_##isa

DWT_DECLARE_LINE_KERNELS(c);
DWT_DECLARE_LINE_KERNELS(portable);
DWT_DECLARE_LINE_KERNELS(avx2);
DWT_DECLARE_LINE_KERNELS(avx512);

#endif
