/*
 * The kernels of the wide path, for samples of more than 24 bits. They are plain C in 64 bits, built for each
 * instruction set so that the compiler can use its vectors and bit counts.
 */
#ifndef DWT_KERNELS_CPU_WIDE_WIDE_H
#define DWT_KERNELS_CPU_WIDE_WIDE_H

#include "kernels/common/ht/segment.h"
#include "kernels/common/lifting.h"
#include "kernels/common/quantiser.h"
#include "kernels/common/rect.h"
#include "kernels/cpu/block.h"
#include "kernels/cpu/isa.h"

/* A coefficient: an integer on the 5/3 path and in the block coder, and real on the 9/7 path. */
typedef union dwt_wide {
    int64_t integer;
    double real;
} dwt_wide;

/* The rows of a rectangle that starts at (x0, y0), or a ring that holds a power of two of them. */
typedef struct dwt_wide_plane {
    dwt_wide *data;
    size_t pitch;
    uint32_t x0, y0, row_mask;
} dwt_wide_plane;

DWT_INLINE dwt_wide *dwt_wide_at(const dwt_wide_plane *plane, uint32_t x, uint32_t y)
{
    return plane->data + ((y - plane->y0) & plane->row_mask) * plane->pitch + (x - plane->x0);
}

typedef struct dwt_wide_block {
    dwt_wide *coefficients;
    size_t pitch;
    uint32_t width, height;
    unsigned planes; /* at most one more than DWT_MAX_WIDE_PLANES */
    bool is_causal;
} dwt_wide_block;

enum {
    /* A quad has a codeword of 7 bits, and a U-VLC of up to 12 with its extension. */
    DWT_WIDE_QUAD_VLC_BITS = 19,
    DWT_WIDE_VLC_ROOM = DWT_HT_MAX_QUADS * DWT_WIDE_QUAD_VLC_BITS / 7 + 8,
    DWT_WIDE_BLOCK_ROOM = DWT_HT_MAGSGN_ROOM(DWT_HT_MAX_SAMPLES, DWT_MAX_WIDE_PLANES) + DWT_WIDE_VLC_ROOM +
                          DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS),

    DWT_WIDE_MEMBERS = 4,
    DWT_WIDE_PATCH_WIDTH = 256,
    DWT_WIDE_PATCH_HEIGHT = 64,
    /* A row of a patch is its even columns and then its odd ones, each with spare places at both ends. */
    DWT_WIDE_MARGIN = 4, /* keeps vectors aligned */
    DWT_WIDE_HALF_ROW = DWT_WIDE_PATCH_WIDTH / 2 + DWT_97_REACH + 2 * DWT_WIDE_MARGIN,
};

/* Room for one member of a patch, with the wavelet's reach around it. */
typedef struct dwt_wide_scratch {
    dwt_wide rows[DWT_WIDE_PATCH_HEIGHT + 2 * DWT_97_REACH][2][DWT_WIDE_HALF_ROW];
} dwt_wide_scratch;

/* One component's part in one level. */
typedef struct dwt_wide_member {
    dwt_wide_plane bands[4]; /* by orientation. Without a level to lift, the first holds the samples themselves. */
    dwt_wide_plane samples;  /* of the level's resolution, unless that is the top one */
    dwt_view pixels;         /* if it is; a decoder's may have no data */
    unsigned bits;
    bool is_signed, is_lifted;
    bool wraps; /* decoding: a sample below the range is taken modulo 2^32, and not clamped */
} dwt_wide_member;

/* One level of the components that a colour transform joins, or whose pixels are interleaved. */
typedef struct dwt_wide_level {
    dwt_wide_member members[DWT_WIDE_MEMBERS];
    uint32_t member_count;
    dwt_rect span, wanted; /* as in dwt_resolution; the pixels start at `wanted` */
    bool is_top, is_reversible, has_colour_transform;
} dwt_wide_level;

typedef struct dwt_wide_kernels {
    /* Both take a patch within `wanted`, and scratch for each member. False if a sample does not fit its depth. */
    bool (*analyse)(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch);
    void (*synthesise)(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch);
    /* As in dwt_ht_coder, with DWT_WIDE_BLOCK_ROOM at `bytes`. */
    uint32_t (*encode)(const dwt_wide_block *block, uint8_t *bytes, dwt_scratch scratch);
    bool (*decode)(const dwt_block_code *code, const dwt_wide_block *block, dwt_scratch scratch);
} dwt_wide_kernels;

dwt_wide_kernels dwt_wide_kernels_for(dwt_isa isa);

#define DWT_DECLARE_WIDE_KERNELS(isa)                                                                                  \
    bool dwt_wide_analyse_##isa(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch);               \
    void dwt_wide_synthesise_##isa(const dwt_wide_level *level, dwt_rect patch, dwt_wide_scratch *scratch);            \
    uint32_t dwt_wide_encode_##isa(const dwt_wide_block *block, uint8_t *bytes, dwt_scratch scratch);                  \
    bool dwt_wide_decode_##isa(const dwt_block_code *code, const dwt_wide_block *block, dwt_scratch scratch)
DWT_DECLARE_WIDE_KERNELS(portable);
DWT_DECLARE_WIDE_KERNELS(avx2);
DWT_DECLARE_WIDE_KERNELS(avx512);

#endif
