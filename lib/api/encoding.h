/* A picture that is being encoded, and the steps that its groups of jobs go through. */
#ifndef DWT_API_ENCODING_H
#define DWT_API_ENCODING_H

#include "lib/api/ranges.h"
#include "lib/api/sink.h"

/* What a lane still has of a picture whose jobs make one group. */
typedef enum dwt_held {
    DWT_HELD_NOTHING,
    DWT_HELD_COEFFICIENTS, /* the steps have changed since its blocks were coded */
    DWT_HELD_BLOCKS,
} dwt_held;

typedef struct dwt_encoding dwt_encoding;

/* Does something with a group of the picture's encoded jobs, reporting to its diag. */
typedef void (*dwt_visit)(dwt_lane *lane, dwt_encoding *picture, void *user);

struct dwt_encoding {
    dwt_item item;
    dwt_encode_options options;
    dwt_image image;
    dwt_rect pixels; /* the part of the picture that the image's data holds */
    dwt_draft draft;
    dwt_sink sink;
    dwt_values_seen *seen; /* for each component; NULL unless the quality or a no-data value needs it */
    bool wants_gains, may_requantise;

    dwt_held held;
    dwt_visit visit;
    void *visit_user;
};

/* For pictures that share groups: prepare, code and write. */
extern const dwt_steps dwt_encode_steps;

/* The two halves of writing a group that is coded: its headers, and then its bytes. */
void dwt_assemble_group(dwt_lane *lane);
void dwt_emit_group(dwt_lane *lane);

/* Completes the files of the lane's items. */
void dwt_close_files(dwt_lane *lane);

/* Looks at the samples that the picture's image holds, which are `rows` high. */
dwt_status dwt_see_samples(dwt_lane *lane, dwt_encoding *picture, uint32_t rows);

/* Gives the item a job for each tile. */
void dwt_count_tiles(dwt_item *item, const dwt_frame *frame);

/*
 * For a picture that has the lane to itself: codes it with the draft's steps, and visits each group. If there is only
 * one, the next sweep does no more than a change of steps needs.
 */
dwt_status dwt_sweep(dwt_lane *lane, dwt_encoding *picture, dwt_visit visit, void *user);

/* Changes the base step for the next sweep; 0 is lossless. */
void dwt_restep(dwt_encoding *picture, double step);

#endif
