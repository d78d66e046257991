/*
 * A search turns one knob, along which the file grows and improves. For HT that is the step, and a trial codes the
 * blocks again. For the classic coder it is a budget for the blocks' bytes, and a trial only cuts them elsewhere. Both
 * are searched as logarithms, against the logarithm of the size or against the PSNR.
 */
#include "lib/api/targets.h"

#include <inttypes.h>
#include <math.h>

#include "lib/api/context.h"
#include "lib/api/judge.h"
#include "lib/api/settings.h"
#include "lib/plan/rate.h"
#include "lib/plan/search.h"

static const double coarsest_step = 4096; /* gives every band the largest step that the format has */
static const double knob_resolution = 3e-4;
static const double psnr_window = 0.18;

/*
 * A lossless file is seldom much smaller than a lossy one whose step is one sample level. It is tried when the ceiling
 * times this reaches that size. The same margin gives the classic coder enough passes to choose from.
 */
static const double headroom = 1.5;

typedef struct hunt {
    dwt_lane *lane;
    dwt_encoding *picture;
    dwt_diag *diag;
    uint64_t ceiling;
    bool classic;
    dwt_rate_survey survey;

    /* Of the trial in hand. */
    uint64_t size;
    double error;
    bool assembled; /* the lane holds all its headers */
} hunt;

static double picture_samples(const dwt_frame *frame, bool times_depth)
{
    double total = 0;
    for (const dwt_sampling *each = frame->components; each < frame->components + frame->component_count; each++)
        total +=
            (double)dwt_rect_area(dwt_rect_subsample(frame->area, each->dx, each->dy)) * (times_depth ? each->bits : 1);
    return total;
}

uint64_t dwt_size_ceiling(const dwt_encoding *picture)
{
    const dwt_encode_options *options = &picture->options;
    const dwt_frame *frame = &picture->draft.frame;
    double bits;
    if (options->bits_per_pixel != 0)
        bits = options->bits_per_pixel * (double)dwt_rect_area(frame->area);
    else if (options->ratio != 0)
        bits = picture_samples(frame, true) / options->ratio;
    else
        return options->max_bytes ? DWT_MIN(options->max_bytes, (uint64_t)INT64_MAX) : UINT64_MAX;
    return (uint64_t)fmin(bits / 8, (double)INT64_MAX);
}

/* One level of the deepest component, as a base step. */
static double sample_level(const dwt_frame *frame)
{
    int bits = 0;
    for (uint32_t c = 0; c < frame->component_count; c++)
        bits = DWT_MAX(bits, frame->components[c].bits);
    return ldexp(1, -bits);
}

double dwt_finest_step(const dwt_frame *frame)
{
    return sample_level(frame) / 8;
}

static uint64_t framing_size(const hunt *state)
{
    return dwt_head_size(&state->picture->draft) + DWT_TAIL_SIZE;
}

static void restep(hunt *state, double step)
{
    state->assembled = false;
    dwt_restep(state->picture, step);
}

static void survey_group(dwt_lane *lane, dwt_encoding *picture, void *user)
{
    hunt *state = user;
    for (size_t i = 0; i < lane->count && picture->item.diag.status == DWT_OK; i++)
        dwt_survey_add(&state->survey, lane->slots[i]->number, lane->jobs[i], state->diag);
}

static dwt_status survey_at(hunt *state, double step)
{
    const dwt_draft *draft = &state->picture->draft;
    dwt_arena *arena = &state->lane->survey_arena;
    restep(state, step);
    dwt_arena_reset(arena);
    DWT_TRY(dwt_survey_begin(&state->survey, &draft->frame, &draft->coding, arena, state->diag));
    return dwt_sweep(state->lane, state->picture, survey_group, state);
}

static void apply_truncation(const hunt *state)
{
    const dwt_lane *lane = state->lane;
    for (size_t i = 0; state->survey.tiles && i < lane->count; i++)
        lane->jobs[i]->layer_passes = state->survey.tiles[lane->slots[i]->number].job.layer_passes;
}

static dwt_status size_truncation(hunt *state)
{
    state->size = framing_size(state);
    for (uint32_t tile = 0; tile < state->survey.tile_count; tile++) {
        dwt_job job = state->survey.tiles[tile].job;
        job.arena = &state->lane->trial_arena;
        dwt_arena_reset(job.arena);
        DWT_TRY(dwt_write_tile(&state->picture->draft, tile, &job, state->diag));
        state->size += job.assembly.size;
    }
    return DWT_OK;
}

/* Headers take as long to write as a GPU takes to code the blocks, so a trial that is sure to miss goes without. */
static void size_group(dwt_lane *lane, dwt_encoding *picture, void *user)
{
    hunt *state = user;
    uint64_t least = state->size;
    uint64_t headers = 0;
    uint64_t blocks = 0;
    for (size_t i = 0; i < lane->count; i++) {
        const dwt_job *job = lane->jobs[i];
        for (uint32_t block = 0; block < job->plan.block_count; block++)
            least += job->blocks[block].length;
        headers += dwt_tile_overhead_bound(&picture->draft, &job->plan);
        blocks += job->plan.block_count;
    }
    const bool whole = lane->count == picture->item.job_count;
    if (whole && (least > state->ceiling || least + headers < state->ceiling / 100 * 98) && headers < least / 4) {
        state->size = least + DWT_MIN(2 * blocks, headers);
        return;
    }
    dwt_assemble_group(lane);
    state->assembled = whole;
    for (size_t i = 0; i < lane->count; i++)
        state->size += lane->jobs[i]->assembly.size;
}

static dwt_status measure_size(hunt *state)
{
    if (state->classic)
        return size_truncation(state);
    state->size = framing_size(state);
    return dwt_sweep(state->lane, state->picture, size_group, state);
}

static void judge_group(dwt_lane *lane, dwt_encoding *picture, void *user)
{
    hunt *state = user;
    apply_truncation(state);
    dwt_judge_group(lane, &state->error, &picture->item.diag);
}

static void turn_knob(hunt *state, double knob)
{
    if (state->classic)
        dwt_allocate_passes(&state->survey, (uint64_t)(exp(knob) - 0.5));
    else
        restep(state, exp(-knob));
}

static dwt_search search_over_knob(const hunt *state, double least_value, double most_value, double slope)
{
    return (dwt_search){
        .least_knob = state->classic ? 0 : -log(coarsest_step),
        .most_knob =
            state->classic ? log((double)state->survey.bytes + 1) : -log(dwt_finest_step(&state->picture->draft.frame)),
        .resolution = knob_resolution,
        .least_value = least_value,
        .most_value = most_value,
        .slope = slope,
    };
}

static dwt_status go_lossless(hunt *state)
{
    if (!state->classic) {
        restep(state, 0);
        return DWT_OK;
    }
    DWT_TRY(survey_at(state, 0));
    dwt_allocate_passes(&state->survey, UINT64_MAX);
    return DWT_OK;
}

static dwt_status try_lossless(hunt *state, bool *fits)
{
    DWT_TRY(go_lossless(state));
    DWT_TRY(measure_size(state));
    *fits = state->size <= state->ceiling;
    return DWT_OK;
}

/* A lossless file has shorter headers than any lossy one, which decides it for a blank picture. */
static dwt_status refuse_unless_lossless(hunt *state)
{
    const uint64_t least_lossy = state->size;
    bool fits;
    DWT_TRY(try_lossless(state, &fits));
    if (fits)
        return DWT_OK;
    return dwt_fail(state->diag, DWT_ERROR_TARGET,
                    "the target of %" PRIu64 " bytes is too small: with these options the least is %" PRIu64,
                    state->ceiling, DWT_MIN(least_lossy, state->size));
}

/* Leaves the knob at the largest file that fits. */
static dwt_status search_size(hunt *state, dwt_search *search)
{
    do {
        turn_knob(state, search->knob);
        DWT_TRY(measure_size(state));
    } while (dwt_search_continue(search, log((double)state->size)));
    if (search->found)
        return DWT_OK;
    if (!search->below.known)
        return refuse_unless_lossless(state);
    search->knob = search->below.knob;
    if (search->knob != search->last.knob)
        turn_knob(state, search->knob);
    return DWT_OK;
}

/* What a middling photograph needs at this size. */
static double likely_step(const hunt *state)
{
    const double bits_a_sample =
        8 * ((double)state->ceiling + 1) / picture_samples(&state->picture->draft.frame, false);
    return pow(bits_a_sample, -0.9) * exp2(-bits_a_sample) / 44;
}

static dwt_status fit_by_step(hunt *state)
{
    const double most = log((double)state->ceiling + 0.5);
    dwt_search search = search_over_knob(state, most + log(0.991), most, 0.9);
    dwt_search_start(&search, -log(likely_step(state)));
    DWT_TRY(search_size(state, &search));
    const double to_one_level = -log(sample_level(&state->picture->draft.frame)) - search.knob;
    if (search.found ? search.slope * to_one_level > log(headroom) : !search.below.known)
        return DWT_OK;
    bool fits;
    DWT_TRY(try_lossless(state, &fits));
    if (!fits)
        turn_knob(state, search.knob);
    return DWT_OK;
}

static dwt_status fit_by_truncation(hunt *state)
{
    const dwt_frame *frame = &state->picture->draft.frame;
    const double level = sample_level(frame);
    /* Planes far below the cut would be coded only to be thrown away, so the step starts coarse. */
    double step = fmax(exp2(floor(log2(likely_step(state) / 8))), level);
    for (bool fits = false;; step = step > level ? fmax(step / 4, level) : step / 2) {
        DWT_TRY(survey_at(state, step));
        if ((double)state->survey.bytes >= headroom * (double)state->ceiling || step <= dwt_finest_step(frame))
            break;
        if (step == level)
            DWT_TRY(try_lossless(state, &fits));
        if (fits)
            return DWT_OK;
    }
    const double most = log((double)state->ceiling + 0.5);
    dwt_search search = search_over_knob(state, most + log(0.998), most, 1);
    dwt_search_start(&search, most + log(0.99));
    return search_size(state, &search);
}

/* `coarseness` moves the classic coder's step, and with it the places where blocks can be cut. */
static dwt_status search_psnr(hunt *state, dwt_search *search, double coarseness)
{
    const dwt_frame *frame = &state->picture->draft.frame;
    const double psnr = state->picture->options.psnr;
    const double mean_error = pow(10, -psnr / 10);
    const double samples = picture_samples(frame, false);
    const double step = sqrt(12 * mean_error); /* at which plain rounding would give that error */
    if (state->classic)
        DWT_TRY(survey_at(state, coarseness * fmax(step / 4, dwt_finest_step(frame))));
    *search = search_over_knob(state, psnr + 1e-6, psnr + psnr_window, 6);
    dwt_search_start(search, state->classic
                                 ? log((double)dwt_budget_for_error(&state->survey, 0.8 * mean_error * samples) + 1)
                                 : -log(step));
    do {
        turn_knob(state, search->knob);
        state->error = 0;
        DWT_TRY(dwt_sweep(state->lane, state->picture, judge_group, state));
    } while (dwt_search_continue(search, 10 * log10(samples / state->error)));
    return DWT_OK;
}

static dwt_status reach_psnr(hunt *state)
{
    /* In a small picture one classic pass can leap the whole window. */
    static const double coarsenesses[] = {1, 1.41, 1.19, 1.68, 1.09, 1.54, 1.3, 1.83};
    dwt_search search;
    size_t tries = 0;
    do
        DWT_TRY(search_psnr(state, &search, coarsenesses[tries++]));
    while (state->classic && !search.found && search.below.known && search.above.known &&
           tries < DWT_COUNT(coarsenesses));
    if (search.found)
        return DWT_OK;
    if (!search.above.known)
        return go_lossless(state);
    turn_knob(state, search.above.knob);
    return DWT_OK;
}

static dwt_status settle(hunt *state)
{
    dwt_encoding *picture = state->picture;
    const bool has_target = state->ceiling != UINT64_MAX || picture->options.psnr != 0;
    picture->wants_gains = state->classic && (has_target || picture->options.layers > 1);
    picture->may_requantise = has_target && !state->classic;
    if (picture->options.psnr != 0)
        return reach_psnr(state);
    if (has_target)
        return state->classic ? fit_by_truncation(state) : fit_by_step(state);
    if (picture->wants_gains) {
        DWT_TRY(survey_at(state, dwt_step_of(&picture->options)));
        dwt_allocate_passes(&state->survey, UINT64_MAX);
    }
    return DWT_OK;
}

static void write_group(dwt_lane *lane, dwt_encoding *picture, void *user)
{
    const hunt *state = user;
    apply_truncation(state);
    if (!state->assembled)
        dwt_assemble_group(lane);
    dwt_emit_group(lane);
    dwt_lane_progress(lane, (double)(lane->slots[lane->count - 1]->number + 1) / picture->item.job_count);
}

dwt_status dwt_encode_alone(dwt_lane *lane, dwt_encoding *picture)
{
    hunt state = {lane, picture, &picture->item.diag, dwt_size_ceiling(picture), .classic = picture->item.classic};
    DWT_TRY(settle(&state));
    dwt_sink_begin(&picture->sink, &picture->draft);
    return dwt_sweep(lane, picture, write_group, &state);
}
