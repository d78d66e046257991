/* Tier-1: between a band's coefficients and its block records. It knows nothing of the wavelet. */
#ifndef DWT_CPU_BLOCKS_H
#define DWT_CPU_BLOCKS_H

#include "lib/cpu/block_list.h"
#include "lib/cpu/lane_queue.h"
#include "lib/cpu/rows.h"

/*
 * The blocks of a band that meet a rectangle. `rows` has room for each of them whole, at one pitch.
 *
 * An encoder copies the blocks to `kept`, if that is given, and takes them from there if `rows` is not. It holds all
 * of the component's bands in order, and each band block by block, with DWT_BLOCK_ROW_SLACK after the last.
 */
typedef struct dwt_band_part {
    dwt_job *job;
    const dwt_tile_component *component;
    const dwt_band *band;
    dwt_rect rect;
    const dwt_rows *rows;
    uint8_t *kept;
} dwt_band_part;

/* Comes before a job's blocks are encoded. Gives it `passes` if it needs them, and each block its place there. */
dwt_status dwt_cpu_make_room_for_passes(dwt_job *job, dwt_diag *diag);

/*
 * Threads may code different blocks at once. With `lanes`, classic blocks may get their records only when that queue is
 * finished. False if memory is refused.
 */
bool dwt_cpu_encode_blocks(dwt_cpu_workspace *workspace, dwt_lane_queue *lanes, const dwt_band_part *part);

/* In the place of that, for a job with a survey. */
void dwt_cpu_survey_blocks(dwt_cpu_workspace *workspace, const dwt_band_part *part);

/* A decoder's record, as the block coders take it. */
dwt_block_code dwt_cpu_code_of(const dwt_job *job, const dwt_block *block, unsigned style);

enum {
    DWT_QUEUED_BLOCKS = 96 /* all those of a usual patch */
};

/* HT blocks decode faster together, so they wait here for others, which may be of other bands. */
typedef struct dwt_block_queue {
    const dwt_cpu_workspace *workspace;
    dwt_block_list *list; /* where classic blocks wait; NULL if they are decoded one by one */
    unsigned count;
    dwt_block *blocks[DWT_QUEUED_BLOCKS];
    dwt_listed_block listed[DWT_QUEUED_BLOCKS];
} dwt_block_queue;

/* The coefficients are there once the queue is flushed. Damaged blocks are marked, and give zeros. */
void dwt_cpu_decode_blocks(dwt_block_queue *queue, const dwt_band_part *part);
void dwt_cpu_flush_blocks(dwt_block_queue *queue);

/* Where an encoded block's bytes wait, until this workspace forgets them. */
static inline const uint8_t *dwt_cpu_block_bytes(const dwt_block *block)
{
    return (const uint8_t *)(uintptr_t)block->offset;
}

#endif
