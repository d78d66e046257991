/*
 * The classic decoder with a block in each lane. All lanes are at the same sample of the same kind of pass, and blocks
 * are aligned at their last plane.
 *
 * A map has a byte for each lane and each column of a stripe. Bits 1 to 4 stand for the column's four samples.
 */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_DECODER_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_DECODER_H

#include "kernels/common/classic/decoding.h"
#include "kernels/cpu/classic/lanes/decode_mq.h"
#include "kernels/cpu/classic/lanes/lanes.h"

enum {
    /* An empty column lies between stripes, and an empty stripe above and below. */
    MAP_PITCH = DWT_LANE_MOST_SIDE + 1,
    MAP_COLUMNS = (DWT_LANE_MOST_SIDE / DWT_STRIPE_ROWS + 2) * MAP_PITCH + 1,
    MOST_SEGMENTS = 3 * DWT_LANE_MOST_PLANES,
};

typedef struct context_set {
    bytes zero[9], sign[5], refine[3], run;
} context_set;

typedef struct lane_plan {
    dwt_depth depth;
    unsigned first_pass; /* among those of the bundle */
    unsigned next_segment;
    uint32_t starts[MOST_SEGMENTS], ends[MOST_SEGMENTS]; /* of each segment, in the streams */
} lane_plan;

typedef struct lane_decoder {
    mq_registers mq;
    mq_memory memory;
    context_set contexts;
    bytes is_hl, is_hh, vertical_weight;
    bytes sees_below; /* all ones, but not in the causal style */

    /* Of the pass in hand. */
    bytes is_coded;          /* in bit 7; 0 where the pass is raw */
    bytes widths, heights;   /* 0 in lanes that sit it out */
    unsigned width, stripes; /* the greatest of those */

    bytes significant[MAP_COLUMNS]; /* with the samples above and below in bits 0 and 5 */
    bytes signs[MAP_COLUMNS];       /* two bits a sample, from bit 0: 1 is positive and 2 negative */
    bytes visited[MAP_COLUMNS], refined[MAP_COLUMNS];
    bytes ones[DWT_LANE_MOST_PLANES][MAP_COLUMNS]; /* of each plane, from the last up */
    lane_plan plans[DWT_LANES];
    uint8_t streams[DWT_LANES * DWT_LANE_STREAM_BYTES];
} lane_decoder;

DWT_INLINE size_t first_column(unsigned stripe)
{
    return (size_t)(stripe + 1) * MAP_PITCH + 1;
}

/* Each adds the ones that it finds to a plane's map. */
void DWT_LANES_NAME(dwt_lanes_propagate)(lane_decoder *decoder, bytes *ones);
void DWT_LANES_NAME(dwt_lanes_refine)(lane_decoder *decoder, bytes *ones);
void DWT_LANES_NAME(dwt_lanes_clean)(lane_decoder *decoder, bytes *ones);

/* From the maps of `planes` planes to the blocks' coefficients, for one stripe. `width` is the greatest block's. */
void DWT_LANES_NAME(dwt_lanes_store)(const lane_decoder *decoder, dwt_listed_block *const *blocks, unsigned count,
                                     unsigned planes, unsigned stripe, unsigned width, dwt_scratch scratch);

#endif
