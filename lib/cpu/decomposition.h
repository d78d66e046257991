/*
 * All levels of the wavelet, for up to four components of one size, as a pipeline of patches. Depth 0 lifts the
 * samples, and each further depth the low band of the one before, which passes through a ring.
 *
 * Encoding, a patch is lifted and its blocks are coded while they are in the thread's cache. Decoding, lifting needs
 * the edges of neighbouring blocks, so blocks are a stage of their own that fills rings; lifting lags behind it by its
 * reach, so as not to wait for the blocks below and to the right. The bare transform has arrays in place of blocks.
 *
 * A small level has too few classic blocks to fill the lanes. Such levels are decoded whole, ahead of the pipeline.
 */
#ifndef DWT_CPU_DECOMPOSITION_H
#define DWT_CPU_DECOMPOSITION_H

#include "lib/cpu/blocks.h"
#include "lib/cpu/pixels.h"

/*
 * For each member and orientation the caller gives a band to be coded, or rows, or neither for a low band that is
 * lifted further. A member without levels has only an LL at depth 0, which is its samples as they are.
 */
typedef struct dwt_decomposition_level {
    dwt_rect span, wanted; /* as in dwt_resolution */
    const dwt_band *bands[DWT_MOST_CHANNELS][4];
    dwt_rows rows[DWT_MOST_CHANNELS][4];
} dwt_decomposition_level;

typedef struct dwt_decomposition {
    const dwt_line_kernels *kernels;
    bool inverse;
    uint32_t members;
    uint32_t levels[DWT_MOST_CHANNELS]; /* of each member */
    uint32_t depths;                    /* at least 1, each with a span that is not empty */
    dwt_decomposition_level *at_depth;

    /* The samples are a job's pixels, from component `first` on, or else one plane. */
    dwt_job *job;
    uint32_t first;
    uint8_t *const *kept; /* for each member, where encoding keeps its coefficients; NULL if it does not */
    dwt_rows plane;

    /* For each thread, if classic blocks are encoded or decoded in lanes. */
    dwt_lane_queue *lane_queues;
    dwt_block_list *lists;
    uint32_t depths_ahead; /* so many of the last depths have their blocks decoded already */
} dwt_decomposition;

#endif
