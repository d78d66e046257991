/*
 * A lift takes one or two levels of some alike planes across memory once, in either direction. One launch serves any
 * number of lifts that need the same kernel. docs/lifting.md has the whole design.
 *
 * Places are in the coordinates of the standard, where even means low. An array is known by the address that its
 * element (0, 0) would have, which may lie far outside it, so addresses are kept as integers.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_LIFT_H
#define DWT_KERNELS_CUDA_WAVELET_LIFT_H

#include "kernels/cuda/common.h"
#include "lib/plan/parameters.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum dwt_lift_kind {
    DWT_LIFT_LEVEL,   /* a level, between a plane and its bands */
    DWT_LIFT_PAIR,    /* two levels, whose middle low band stays in registers */
    DWT_LIFT_GREY,    /* a level, between one component's pixels and its bands */
    DWT_LIFT_PLANAR,  /* the same for three planes, with the colour transform */
    DWT_LIFT_RGB,     /* the same, interleaved */
    DWT_LIFT_RGBA,    /* the same, with a fourth component */
    DWT_LIFT_CONVERT, /* no level: between pixels in any layout and planes */
    DWT_LIFT_COPY,    /* no level: from `samples` to `low`, in 4-byte words */
    DWT_LIFT_KINDS,
} dwt_lift_kind;

/* What chooses a lift's kernel. */
typedef struct dwt_lift_form {
    dwt_lift_kind kind;
    dwt_coefficient_type type;
    bool wide;      /* pixels have 16-bit samples, and not 8 */
    bool quantised; /* the level's three bands hold 16-bit integers, though its type is F32 */
    bool unaligned; /* some lane's coefficients are not an aligned vector that it may touch */
} dwt_lift_form;

enum {
    DWT_LIFT_WARPS = 4, /* in a thread block; they never meet */
    DWT_LIFT_THREADS = DWT_LIFT_WARPS * DWT_WARP,
    DWT_LIFT_ALIGNMENT = 16,
    DWT_LIFT_MOST_COLUMNS = 8,        /* in a lane */
    DWT_LIFT_SHARED_BYTES = 40 << 10, /* the most that a block has */
};

#define DWT_LIFT_COMPONENTS(kind)                                                                                      \
    ((kind) == DWT_LIFT_RGBA ? 4 : (kind) == DWT_LIFT_RGB || (kind) == DWT_LIFT_PLANAR ? 3 : 1)
/* Neighbouring columns that a lane holds of each component. */
#define DWT_LIFT_COLUMNS(kind) (DWT_LIFT_COMPONENTS(kind) > 1 ? 4 : DWT_LIFT_MOST_COLUMNS)

/* Thread blocks that a multiprocessor has registers for. */
#define DWT_LIFT_BLOCKS(kind) ((kind) == DWT_LIFT_RGBA || (kind) == DWT_LIFT_PAIR ? 3 : 4)

/* Strides are in bytes. */
typedef struct dwt_lift_array {
    uintptr_t origin;
    ptrdiff_t row, plane;
} dwt_lift_array;

typedef struct dwt_lift_level {
    dwt_rect span;        /* what is lifted; never empty */
    uintptr_t details[3]; /* the origins of HL, LH and HH, which share their strides */
    ptrdiff_t row, plane;
} dwt_lift_level;

/* How the `samples` of a lift hold 8- or 16-bit pixels. */
typedef struct dwt_lift_pixels {
    ptrdiff_t offsets[3]; /* of planar components */
    dwt_sampling sampling;
    bool signed_type;
    bool aligned; /* every row, to 4 bytes */
} dwt_lift_pixels;

typedef struct dwt_lift_operands {
    dwt_lift_array samples, low; /* above the first level, and below the last */
    dwt_lift_level levels[2];    /* the finer first */
    dwt_lift_pixels pixels;
    bool prefetches;  /* a lone level's details, going back, while smaller levels leave memory idle */
    float factors[3]; /* of quantised bands: the steps' inverses going forward, and their halves going back */
} dwt_lift_operands;

/* One component, or the three of a colour transform. A view starts at the corner of `wanted`. */
typedef struct dwt_lift_conversion {
    dwt_view views[3];
    dwt_lift_array planes[3];
    dwt_sampling sampling[3];
    bool colour;
} dwt_lift_conversion;

/* Each warp takes one swath of one chunk of one plane, counted in that order. */
typedef struct dwt_launch_grid {
    uint32_t first_warp, warps;
    uint32_t swaths, chunks;
    uint16_t rows; /* of a chunk: a multiple of 4 for a pair, and otherwise of 2 */
    uint16_t halo; /* lanes at each side of a swath, which only feed the others */
} dwt_launch_grid;

typedef struct dwt_cuda_lift {
    dwt_launch_grid grid;
    dwt_rect wanted; /* the samples that are read going forward, or written going back */
    uint32_t planes;
    uint8_t *out_of_range; /* where pixels are read */
    union {
        dwt_lift_operands lifting;
        dwt_lift_conversion conversion;
    };
} dwt_cuda_lift;

typedef struct dwt_lift_launch {
    dwt_lift_form form;
    bool inverse;
    bool follows_lift; /* the stream's last work is another of these launches */
    uint32_t count;
    dwt_cuda_lift *lifts;       /* in host memory */
    const dwt_cuda_lift *table; /* their copy on the device; NULL for a lone lift, which goes as an argument */
    uint32_t warps;
} dwt_lift_launch;

/* Rare pairings of samples and coefficients have no kernel that fuses them. */
DWT_INLINE bool dwt_lift_has_pixel_kernel(dwt_lift_form form)
{
    if (form.type == DWT_COEFFICIENT_I16)
        return !form.wide || form.kind == DWT_LIFT_GREY;
    return form.type == DWT_COEFFICIENT_I32 ? form.wide : !(form.wide && form.quantised);
}

/* The shared memory that a block of the launch's kernel has. */
dwt_status dwt_cuda_lift_shared_bytes(const dwt_lift_launch *launch, size_t *bytes, dwt_diag *diag);

/* The lifts have their grids. */
dwt_status dwt_cuda_launch_lifts(const dwt_cuda_queue *queue, const dwt_lift_launch *launch);

#ifdef __cplusplus
}
#endif

#endif
