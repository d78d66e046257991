/*
 * PCRD: post-compression rate-distortion optimisation (T.800 J.14). Classic blocks are coded past the target, and each
 * is cut where its error per byte falls below one threshold, which is the same for all the tiles of a picture. It reads
 * only the integers that the block coders report, so every back end gets the same result.
 */
#ifndef DWT_ENCODE_PCRD_H
#define DWT_ENCODE_PCRD_H

#include "lib/format/format.h"

typedef struct dwt_rd_tile {
    dwt_job job;      /* the plan, block records, passes and layer_passes; enough to write the tile's headers */
    uint16_t *slopes; /* for each pass: the rank of its error for a byte, or 0 if it is no place to stop */
} dwt_rd_tile;

/* What a picture's blocks offer. It outlasts the jobs, so that their bytes need not all be held at once. */
typedef struct dwt_rd_table {
    dwt_arena *arena;
    const dwt_file_spec *spec;
    dwt_rd_tile *tiles;
    uint32_t tile_count;
    struct dwt_rd_bin *bins; /* by slope */
    uint64_t bytes;          /* of all passes that are ranked */
    dwt_pass_bytes pass_bytes;
} dwt_rd_table;

dwt_status dwt_rd_table_begin(dwt_rd_table *table, const dwt_file_spec *spec, dwt_arena *arena, dwt_diag *diag);

/* Takes a job that was encoded with wants_gains. */
dwt_status dwt_rd_table_add(dwt_rd_table *table, uint32_t tile, const dwt_job *job, dwt_diag *diag);

/* Comes after the last tile. Each block first loses its last `dropped` passes, those that it lacks included. */
void dwt_rd_table_rank(dwt_rd_table *table, unsigned dropped);

/*
 * Sets every tile's layer_passes so that the blocks take at most budgets[k] bytes up to the end of layer k. A budget of
 * table->bytes or more keeps every pass.
 */
void dwt_allocate_passes(const dwt_rd_table *table, const uint64_t *budgets);

/* Some resolutions of one component, in a table of one tile and one layer. */
typedef struct dwt_rd_region {
    uint32_t component, resolution_start, resolution_end;
} dwt_rd_region;

/* As the table is cut now. */
uint64_t dwt_bytes_in_region(const dwt_rd_table *table, dwt_rd_region region);

/* Takes the region's least useful passes out of the table for good, so that it has at most `budget` bytes left. */
dwt_status dwt_limit_region(dwt_rd_table *table, dwt_rd_region region, uint64_t budget, dwt_arena *arena,
                            dwt_diag *diag);

/* About the budget at which truncation adds this squared error, with each component's range counted as 1. */
uint64_t dwt_budget_for_error(const dwt_rd_table *table, double error);

#endif
