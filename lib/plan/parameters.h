/* What a codestream says about its picture and how it is coded, free of how markers spell it. */
#ifndef DWT_PLAN_PARAMETERS_H
#define DWT_PLAN_PARAMETERS_H

#include "dwt/coding.h"
#include "kernels/common/rect.h"

enum {
    DWT_MAX_BANDS = 3 * DWT_MAX_LEVELS + 1,
    DWT_MAX_TILES = 65535,
    DWT_MAX_TILE_PARTS = 255,
    DWT_NO_PRECINCTS_LOG2 = 15,
    DWT_MAX_FUSED_BITS = 24, /* what 32-bit coefficients hold; deeper samples are wide */
};

typedef struct dwt_sampling {
    uint8_t bits, dx, dy;
    bool is_signed;
    bool is_float; /* the signed integers of 16 or 32 bits stand for floats, by dwt_order_pattern() */
} dwt_sampling;

/* Such samples are never scaled, mixed or looked up. */
static inline bool dwt_is_deep(dwt_sampling sampling)
{
    return sampling.is_float || sampling.bits > DWT_MAX_FUSED_BITS;
}

/* The reference grid (T.800 B.2 and B.3). */
typedef struct dwt_frame {
    dwt_rect area;
    uint32_t tile_x0, tile_y0, tile_width, tile_height;
    uint32_t tiles_across, tiles_down;
    uint32_t component_count;
    dwt_sampling *components;
} dwt_frame;

/* T.800 E.1: a step of 2^(range - exponent) * (1 + mantissa / 2^11). The 5/3 path uses only the exponent. */
typedef struct dwt_step {
    uint16_t exponent : 5;
    uint16_t mantissa : 11;
} dwt_step;

typedef struct dwt_component_coding {
    dwt_coder coder;
    dwt_wavelet wavelet;
    uint8_t levels;
    uint8_t block_width_log2, block_height_log2;
    uint8_t style; /* DWT_STYLE_* */
    /* By resolution, lowest first. At least 1 above resolution 0. */
    uint8_t precinct_width_log2[DWT_MAX_LEVELS + 1], precinct_height_log2[DWT_MAX_LEVELS + 1];
    uint8_t guard_bits;
    uint8_t roi_shift;
    bool derived_steps;            /* how the file gave them; `steps` is filled in full either way */
    dwt_step steps[DWT_MAX_BANDS]; /* LL, then HL, LH and HH of each resolution upwards */
} dwt_component_coding;

/* One entry of a POC: half-open ranges, with layers counted from 0. */
typedef struct dwt_progression {
    dwt_order order;
    uint32_t layer_end;
    uint32_t resolution_start, resolution_end;
    uint32_t component_start, component_end;
} dwt_progression;

typedef struct dwt_tile_coding {
    dwt_order order;
    uint32_t layers;
    bool colour_transform; /* if set, components 0 to 2 exist and have one size and one wavelet */
    bool sop, eph;
    uint32_t progression_count; /* 0: `order` throughout */
    dwt_progression *progressions;
    dwt_component_coding *components;
} dwt_tile_coding;

/* One wide component takes all of a picture down the wide path. */
static inline bool dwt_frame_is_wide(const dwt_frame *frame)
{
    for (uint32_t c = 0; c < frame->component_count; c++)
        if (frame->components[c].bits > DWT_MAX_FUSED_BITS)
            return true;
    return false;
}

static inline uint32_t dwt_count_floats(const dwt_frame *frame)
{
    uint32_t count = 0;
    for (uint32_t c = 0; c < frame->component_count; c++)
        count += frame->components[c].is_float;
    return count;
}

static inline bool dwt_frame_is_deep(const dwt_frame *frame)
{
    return dwt_frame_is_wide(frame) || dwt_count_floats(frame);
}

/* Over all components; or their bits. */
static inline double dwt_frame_samples(const dwt_frame *frame, bool times_depth)
{
    double total = 0;
    for (const dwt_sampling *each = frame->components; each < frame->components + frame->component_count; each++)
        total +=
            (double)dwt_rect_area(dwt_rect_subsample(frame->area, each->dx, each->dy)) * (times_depth ? each->bits : 1);
    return total;
}

static inline dwt_rect dwt_tile_area(const dwt_frame *frame, uint32_t tile)
{
    const uint64_t x0 = frame->tile_x0 + (uint64_t)(tile % frame->tiles_across) * frame->tile_width;
    const uint64_t y0 = frame->tile_y0 + (uint64_t)(tile / frame->tiles_across) * frame->tile_height;
    return dwt_rect_within(frame->area, x0, y0, x0 + frame->tile_width, y0 + frame->tile_height);
}

#endif
