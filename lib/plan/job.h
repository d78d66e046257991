/*
 * The unit of work: one tile's plan, its pixels and its block table. It is all that passes between the format, which
 * knows no device, and a back end, which knows no marker.
 */
#ifndef DWT_PLAN_JOB_H
#define DWT_PLAN_JOB_H

#include "kernels/common/classic/encode_record.h"
#include "kernels/common/survey.h"
#include "lib/plan/early_stop.h"
#include "lib/plan/plan.h"

/* How one code-block is coded. All zeros is a block without passes, whose coefficients are 0. */
typedef struct dwt_block {
    /* Decoding: where its bytes start in job->coded. Encoding: the back end's own note of where they wait. */
    uint64_t offset;
    uint32_t length; /* of all its bytes, which lie together */
    /*
     * Classic only. Decoding: its first entry in job->segment_lengths, if its style has bypass or termall.
     * Encoding: its first entry in job->passes, if the job has them.
     */
    uint32_t first_detail;
    uint16_t refinement_length; /* HT: how many of its bytes, at the end, are SigProp and MagRef */
    uint8_t passes;             /* HT: 1 to 3, of the one set that counts */
    /* Z. For HT with placeholder sets added in: the cleanup's lowest plane is band->planes - 1 - missing_planes. */
    uint8_t missing_planes;
    bool is_ht;
    bool damaged; /* set by a decoder that finds the bytes invalid; the coefficients are 0 then */
    bool inexact; /* set by recoding, if the new bytes would not decode to the same coefficients */
} dwt_block;

/* Some of a block's bytes: where the file has them, and where they belong among the job's. */
typedef struct dwt_byte_extent {
    uint64_t from, to;
    uint32_t length;
} dwt_byte_extent;

enum {
    DWT_CODED_MARGIN = 256 /* a GPU reads coded bytes in words, and stays within their aligned stretches of this size */
};

#define DWT_RUN_LITERAL UINT32_MAX

/* The next `length` bytes of a tile in the file. They start `from` bytes into a block, or into the literals. */
typedef struct dwt_run {
    uint32_t block, from, length;
} dwt_run;

/* A tile as the file holds it: marker and header bytes from the format, between block bytes from the back end. */
typedef struct dwt_assembly {
    uint8_t *literals;
    size_t literal_size;
    dwt_run *runs;
    size_t run_count;
    uint64_t size; /* the sum of the runs */
} dwt_assembly;

/* A file that a back end has sent ahead to its device. */
typedef struct dwt_preloaded dwt_preloaded;

typedef enum dwt_kept_blocks {
    DWT_KEEP_NO_BLOCKS,
    DWT_KEEP_FINEST_BLOCKS, /* those of the first level's three bands */
    DWT_KEEP_ALL_BLOCKS,
} dwt_kept_blocks;

typedef struct dwt_job {
    dwt_plan plan;
    dwt_block *blocks; /* plan.block_count */
    dwt_arena *arena;  /* holds all of this, and whatever else should last as long as the job */

    /*
     * One view for each component, which starts at its dwt_component_window(). When decoding, a view without data is
     * not stored; the colour transform may need the component all the same.
     */
    dwt_view *pixels;
    dwt_memory memory;

    /* Decoding. No byte outside `coded` may be read. */
    const uint8_t *coded;
    size_t coded_size;
    dwt_memory coded_memory; /* of `coded`, and of `destination` */
    /* For a GPU only. If there are any, it joins these parts of `coded`, and the blocks' offsets are in the result. */
    const dwt_byte_extent *extents;
    size_t extent_count, joined_size;
    const dwt_preloaded *preloaded; /* may hold `coded`; may be NULL */
    const void *coded_buffer;       /* jobs that share it lie in one allocation, so one copy may span several */
    uint32_t *segment_lengths;      /* the bytes in each codeword segment; style and passes give their number */

    uint64_t stray_bytes; /* of the tile, after its last packet; counted only when all its packets are read */
    bool lacks_data;      /* a partial decode has passed over bytes that are missing or damaged */
    bool lacks_layers;    /* the tile ends, whole, before its last layers */

    dwt_coder new_coder; /* for recoding */

    /* Encoding. */
    bool out_of_range;       /* set by the back end if a sample does not fit its depth; the blocks are of no use then */
    bool keeps_coefficients; /* the back end is going to be asked to requantise */
    bool wants_gains;        /* rate allocation will read `passes` */
    dwt_pass *passes;        /* classic: made by the back end for wants_gains, bypass or termall */
    uint8_t *layer_passes;   /* [block][layer]: passes up to each layer's end. NULL: one layer, with all of them */
    dwt_survey *survey;      /* if not NULL, encoding adds the 9/7 bands to it and codes no block */
    dwt_kept_blocks kept_blocks; /* by the next requantising */
    dwt_early_stop *early_stop;  /* if not NULL, a back end may leave out the passes that it allows */
    uint64_t *layer_bytes;       /* if not NULL, writing the tile adds the bytes of each layer's packets here */
    dwt_assembly assembly;
    uint8_t *destination; /* for the assembly; NULL to skip it */
} dwt_job;

static inline bool dwt_job_keeps_band(const dwt_job *job, const dwt_tile_component *component, const dwt_band *band)
{
    return job->kept_blocks == DWT_KEEP_FINEST_BLOCKS ? dwt_band_is_finest(component, band)
                                                      : job->kept_blocks == DWT_KEEP_ALL_BLOCKS;
}

static inline bool dwt_any_job_keeps_blocks(dwt_job *const *jobs, size_t count)
{
    while (count > 0 && jobs[count - 1]->kept_blocks == DWT_KEEP_NO_BLOCKS)
        count--;
    return count > 0;
}

#endif
