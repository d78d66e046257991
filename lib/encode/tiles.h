/* A picture that is being encoded, and what its tiles go through: coding, then headers, then bytes. */
#ifndef DWT_ENCODE_TILES_H
#define DWT_ENCODE_TILES_H

#include "lib/encode/ranges.h"
#include "lib/encode/sink.h"

/* What a worker still has of a picture whose jobs make one group. */
typedef enum dwt_held {
    DWT_HELD_NOTHING,
    DWT_HELD_COEFFICIENTS, /* the steps have changed since its blocks were coded */
    DWT_HELD_BLOCKS,
} dwt_held;

typedef struct dwt_encoding {
    dwt_item item;
    dwt_encode_options options;
    dwt_image image;
    dwt_rect pixels; /* the part of the picture that the image's data holds */
    dwt_file_spec spec;
    dwt_sink sink;
    dwt_values_seen *seen; /* for each component; NULL unless the quality or a no-data value needs it */
    bool has_sample_stage, wants_gains, may_requantise;
    dwt_early_stop *early_stop; /* this and the next are for its jobs */
    dwt_survey *survey;
    dwt_held held;
    bool has_fixed_step; /* a main header states it already, so targets can only cut passes */
    double fixed_step;
} dwt_encoding;

/* Plans the tiles of the worker's group, and has the back end code their blocks. False if no tile is left. */
bool dwt_code_tiles(dwt_worker *worker);

/* Codes the blocks again for those of its pictures that hold only coefficients, which then hold blocks. */
void dwt_requantise_tiles(dwt_worker *worker);

/* Tier-2 for jobs that are coded: makes each tile's assembly. */
void dwt_write_tile_headers(dwt_worker *worker, dwt_job_range jobs);

/* Has the back end gather the assemblies, and passes them to the sinks. A picture in company must hold its blocks. */
void dwt_write_tile_bytes(dwt_worker *worker);

/* Completes the files of the worker's items. */
void dwt_close_files(dwt_worker *worker);

/* Looks at the samples that the picture's image holds, which are `rows` high. */
dwt_status dwt_see_samples(dwt_worker *worker, dwt_encoding *picture, uint32_t rows);

/* Gives the item a job for each tile. */
void dwt_count_tiles(dwt_item *item, const dwt_frame *frame);

/* How far dwt_encode_tiles() has come. All zeros is the start. */
typedef struct dwt_tile_cursor {
    uint32_t next, strip_end;
} dwt_tile_cursor;

/*
 * For an exclusive picture: codes the next group of its tiles with the spec's steps, and leaves it in the worker. False
 * after the last, and once the picture has failed. If the picture is one group, a later run through it does no more
 * than a change of steps needs.
 */
bool dwt_encode_tiles(dwt_worker *worker, dwt_encoding *picture, dwt_tile_cursor *cursor);

/* Changes the base step for the next run through the tiles; 0 is lossless. */
void dwt_change_step(dwt_encoding *picture, double step);

#endif
