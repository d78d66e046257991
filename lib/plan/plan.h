/*
 * The geometry of one tile, and of the window that is wanted from it. A whole tile is just the largest window.
 *
 * A window is lifted as if it were a small tile: each resolution lifts its `span`, mirroring at the span's edges, and
 * keeps the part that is `wanted`. The span reaches far enough past that part for the false edges not to show.
 *
 * A plan costs time by the band, not by the block: a block's place follows from its band's grid.
 */
#ifndef DWT_PLAN_PLAN_H
#define DWT_PLAN_PLAN_H

#include "kernels/common/samples.h"
#include "lib/base/arena.h"
#include "lib/base/diag.h"
#include "lib/plan/parameters.h"

typedef struct dwt_band {
    dwt_rect area;        /* all of it, in the band's own coordinates */
    dwt_rect window;      /* the coefficients that the wavelet reads or writes */
    dwt_rect grid;        /* the indices of the blocks that meet the window */
    uint32_t first_block; /* those blocks' records follow this one, row by row */
    dwt_orientation orientation;
    uint8_t block_width_log2, block_height_log2; /* no larger than a precinct */
    uint8_t planes; /* Mb, with any ROI shift: at most DWT_MAX_PLANES, unless the plan is wide */
    float step;     /* in sample units; 0 on the 5/3 path */
} dwt_band;

/* Resolution 0 is its one LL band. Each other lifts its three bands and what is `wanted` of the one below. */
typedef struct dwt_resolution {
    dwt_rect area, span, wanted; /* wanted lies in span, and span in area; both are empty if nothing is wanted */
    dwt_rect precincts;          /* their indices, over the whole area */
    uint8_t precinct_width_log2, precinct_height_log2;
    uint8_t band_count;
    dwt_band *bands;
} dwt_resolution;

typedef struct dwt_tile_component {
    dwt_sampling sampling;
    const dwt_component_coding *coding;
    dwt_coefficient_type coefficient_type; /* the narrowest that holds its bands; alike under a colour transform */
    uint32_t top;                          /* the resolution whose `wanted` samples are the pixels */
    dwt_resolution *resolutions;           /* coding->levels + 1, lowest first */
    uint32_t band_count;
    dwt_band *bands; /* of all resolutions, in the order of coding->steps */
} dwt_tile_component;

typedef struct dwt_plan {
    dwt_rect area; /* the tile, on the reference grid */
    const dwt_tile_coding *coding;
    uint32_t component_count;
    dwt_tile_component *components;
    uint32_t block_count;
    uint64_t samples; /* wanted, over all components: a measure of the work */
    bool is_wide;     /* its coefficients take 64 bits, whatever their type says. It is HT, and for the CPU. */
} dwt_plan;

/* Which part of a picture is to be decoded. */
typedef struct dwt_selection {
    uint32_t reduce;
    /*
     * For each component, a rectangle of its reduced samples, or an empty one. Under a colour transform, if any of the
     * first three is wanted then all three are planned for the union of their rectangles.
     */
    const dwt_rect *windows;
    bool keeps_colour_transform; /* the tile is planned as if it had none */
} dwt_selection;

/* A NULL selection means everything. The plan points into `coding` and the arena. */
dwt_status dwt_plan_tile(dwt_plan *plan, const dwt_frame *frame, const dwt_tile_coding *coding, uint32_t tile,
                         const dwt_selection *selection, dwt_arena *arena, dwt_diag *diag);

/* Brings the bands' steps and planes up to date, after the coding's steps have changed. */
dwt_status dwt_plan_steps(dwt_plan *plan, dwt_diag *diag);

/* The samples that a job reads or writes for this component, in the coordinates of its top resolution. */
static inline dwt_rect dwt_component_window(const dwt_tile_component *component)
{
    return component->resolutions[component->top].wanted;
}

/* Takes indices in the band's partition, such as those of its grid. */
static inline dwt_rect dwt_block_area(const dwt_band *band, uint32_t column, uint32_t row)
{
    const dwt_rect cell = {column, row, column + 1, row + 1};
    return dwt_rect_of_cells(band->area, cell, band->block_width_log2, band->block_height_log2);
}

static inline uint32_t dwt_block_index(const dwt_band *band, uint32_t column, uint32_t row)
{
    return band->first_block + (row - band->grid.y0) * dwt_rect_width(band->grid) + (column - band->grid.x0);
}

typedef struct dwt_block_place {
    uint32_t component, band; /* the band counts within the component */
    uint32_t column, row;
} dwt_block_place;

/* The inverse of dwt_block_index(). */
dwt_block_place dwt_locate_block(const dwt_plan *plan, uint32_t index);

/* Fails with a message that says where the block is, and then `what`. */
dwt_status dwt_fail_block(dwt_diag *diag, dwt_status status, const dwt_plan *plan, uint32_t tile, uint32_t index,
                          const char *what);

/* The index of a resolution's HL band, which LH and HH follow. */
static inline uint32_t dwt_first_detail(uint32_t resolution)
{
    return 3 * resolution - 2;
}

/* Whether it is one of the three that the first level makes. They come last. */
static inline bool dwt_band_is_finest(const dwt_tile_component *component, const dwt_band *band)
{
    return component->coding->levels && band >= component->bands + dwt_first_detail(component->coding->levels);
}

/* What the grid's blocks cover: the window, grown to whole blocks. */
static inline dwt_rect dwt_band_coverage(const dwt_band *band)
{
    return dwt_rect_of_cells(band->area, band->grid, band->block_width_log2, band->block_height_log2);
}

#endif
