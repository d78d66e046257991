/*
 * A trial codes a picture at the steps that its spec has, and measures the result.
 *
 * A picture that is alone makes each trial when its search asks for it. One in company cannot, since the launches are
 * for the whole group. Its search stops there with DWT_AWAITS_TRIAL, and once the trial is made it is run again from
 * its start, with the earlier trials answered from a record. So a search must depend on nothing but its trials.
 */
#ifndef DWT_ENCODE_TRIALS_H
#define DWT_ENCODE_TRIALS_H

#include "lib/encode/distortion.h"
#include "lib/encode/pcrd.h"
#include "lib/encode/tiles.h"

/* No diag ever has this. */
#define DWT_AWAITS_TRIAL ((dwt_status)-1)

typedef enum dwt_trial_kind {
    DWT_TRIAL_SURVEY,
    DWT_TRIAL_SIZE,   /* HT */
    DWT_TRIAL_PASSES, /* classic */
    DWT_TRIAL_ERROR,
} dwt_trial_kind;

/* What is known after a trial. Each kind sets its own fields, and leaves the rest. */
typedef struct dwt_findings {
    dwt_survey *survey;
    uint64_t size, finest_bytes;
    bool assembled;     /* the worker holds all the headers */
    dwt_rd_table table; /* ranked, unless the picture has an early stop */
    double error;       /* of the layer in hand, as the table is cut */
} dwt_findings;

typedef struct dwt_trial_record {
    dwt_findings findings;
    struct dwt_trial_record *next;
} dwt_trial_record;

typedef struct dwt_trials {
    dwt_worker *worker;
    dwt_encoding *picture;
    uint64_t ceiling;
    uint32_t layer; /* whose target is being sought: the last, and then perhaps the others */
    dwt_findings found;
    dwt_early_stop early_stop; /* for the picture to point to */

    /* The trial in hand. */
    dwt_trial_kind kind;
    uint64_t block_bytes, header_bound, blocks;

    /* In company. */
    dwt_trial_record *record;
    dwt_trial_record **place; /* how far the search has come through it */
} dwt_trials;

/* Comes before a search, and before each new run of it. `trials` starts with only its worker and picture. */
void dwt_start_trials(dwt_trials *trials, uint64_t ceiling);

/* As dwt_change_step(). */
void dwt_try_step(dwt_trials *trials, double step);

dwt_status dwt_make_trial(dwt_trials *trials, dwt_trial_kind kind);

/*
 * A trial in parts, for a picture in company that awaits it: the first before its tiles are coded, and the others
 * after. DWT_TRIAL_ERROR needs dwt_measure_distortion() between those two, with the task that the second gives.
 */
dwt_status dwt_begin_trial(dwt_trials *trials);
dwt_distortion_task dwt_measure_trial(dwt_trials *trials, dwt_job_range jobs);
dwt_status dwt_end_trial(dwt_trials *trials);

/* Gives the picture's coded jobs their cuts and their headers, as the search has left them. */
void dwt_assemble_settled(dwt_trials *trials, dwt_job_range jobs);

/* The bytes of the file that are in no tile. */
uint64_t dwt_framing_size(const dwt_encoding *picture);

#endif
