/*
 * A search moves one parameter, along which the file grows and improves. For HT that is the step, and a trial codes the
 * blocks again. For the classic coder it is a budget for the blocks' bytes, and a trial only cuts them elsewhere. Both
 * are searched as logarithms, against the logarithm of the size or against the PSNR. The first step comes from a
 * survey of the coefficients.
 */
#include "lib/encode/rate_control.h"

#include <inttypes.h>
#include <math.h>

#include "lib/encode/forecast.h"
#include "lib/encode/layer_limits.h"
#include "lib/encode/profile.h"
#include "lib/encode/search.h"
#include "lib/encode/settings.h"
#include "lib/format/syntax.h"

static const double coarsest_step = 4096;        /* gives every band the largest step that the format has */
static const double parameter_resolution = 3e-4; /* about the least change that a step's 11-bit mantissa shows */
static const double psnr_window = 0.18;          /* dB above the target, within the 0.2 that is promised */

typedef struct rate_search {
    dwt_trials *trials;
    dwt_findings *found; /* the trials' */
    dwt_encoding *picture;
    dwt_diag *diag;
    bool classic;
    uint64_t budgets[DWT_MAX_LAYERS]; /* as the table is cut */
} rate_search;

static uint64_t ceiling_for(const dwt_frame *frame, dwt_target_unit unit, double value)
{
    const double bytes = unit == DWT_TARGET_BITS_PER_PIXEL ? value * (double)dwt_rect_area(frame->area) / 8
                         : unit == DWT_TARGET_RATIO        ? dwt_frame_samples(frame, true) / value / 8
                                                           : value;
    return (uint64_t)fmin(bytes, (double)INT64_MAX);
}

uint64_t dwt_size_ceiling(const dwt_encoding *picture)
{
    const dwt_encode_options *options = &picture->options;
    const dwt_frame *frame = &picture->spec.frame;
    uint64_t ceiling = options->max_bytes ? DWT_MIN(options->max_bytes, (uint64_t)INT64_MAX) : UINT64_MAX;
    if (options->bits_per_pixel != 0)
        ceiling = ceiling_for(frame, DWT_TARGET_BITS_PER_PIXEL, options->bits_per_pixel);
    else if (options->ratio != 0)
        ceiling = ceiling_for(frame, DWT_TARGET_RATIO, options->ratio);
    return DWT_MIN(ceiling, dwt_frame_ceiling(options));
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

/* Codes every pass of every block at this step, and lists what each gains and costs. */
static dwt_status tabulate_at(rate_search *state, double step)
{
    dwt_try_step(state->trials, step);
    return dwt_make_trial(state->trials, DWT_TRIAL_PASSES);
}

/* The same without the passes that lie far beyond the ceiling, which the back end need not code. */
static dwt_status tabulate_for_ceiling(rate_search *state, double step)
{
    dwt_early_stop *stop = state->picture->early_stop = &state->trials->early_stop;
    *stop = (dwt_early_stop){.ceiling = state->trials->ceiling,
                             .samples = (uint64_t)dwt_frame_samples(&state->picture->spec.frame, false)};
    for (bool is_complete = false; !is_complete;) {
        DWT_TRY(tabulate_at(state, step));
        const unsigned dropped = dwt_passes_to_drop(&state->found->table.pass_bytes, (double)state->trials->ceiling);
        is_complete = stop->most_dropped <= dropped;
        /* This is safe for any later run through the tiles, so there are at most two here. */
        stop->most_dropped = dropped;
        stop->is_settled = true;
    }
    dwt_rd_table_rank(&state->found->table, stop->most_dropped);
    return DWT_OK;
}

static dwt_status measure_size(rate_search *state)
{
    if (!state->classic)
        return dwt_make_trial(state->trials, DWT_TRIAL_SIZE);
    uint64_t sizes[DWT_MAX_LAYERS];
    DWT_TRY(dwt_measure_layers(&state->found->table, sizes, &state->trials->worker->trial_arena, state->diag));
    state->found->size = sizes[state->trials->layer];
    return DWT_OK;
}

/* For the layer in hand. Each before it gets half of the next, until it has a search of its own. */
static void cut_at(rate_search *state, uint64_t budget)
{
    budget = DWT_MIN(budget, state->found->table.bytes);
    for (uint32_t layer = state->trials->layer + 1; layer-- > 0; budget /= 2)
        state->budgets[layer] = budget;
    dwt_allocate_passes(&state->found->table, state->budgets);
}

static void set_parameter(rate_search *state, double parameter)
{
    if (state->classic)
        cut_at(state, (uint64_t)(exp(parameter) - 0.5));
    else
        dwt_try_step(state->trials, exp(-parameter));
}

static dwt_search search_over_step(const rate_search *state, double least_value, double most_value, double slope)
{
    return (dwt_search){
        .least_parameter = -log(coarsest_step),
        .most_parameter = -log(dwt_finest_step(&state->picture->spec.frame)),
        .resolution = parameter_resolution,
        .least_value = least_value,
        .most_value = most_value,
        .slope = slope,
    };
}

static dwt_search search_over_parameter(const rate_search *state, double least_value, double most_value, double slope)
{
    dwt_search search = search_over_step(state, least_value, most_value, slope);
    if (state->classic) {
        search.least_parameter = 0;
        search.most_parameter = log((double)state->found->table.bytes + 1);
    }
    return search;
}

static dwt_status survey_picture(rate_search *state)
{
    dwt_try_step(state->trials, sample_level(&state->picture->spec.frame));
    return dwt_make_trial(state->trials, DWT_TRIAL_SURVEY);
}

/* What a trial with HT would measure at this parameter. */
typedef double (*forecaster)(const rate_search *state, double parameter);

static double forecast_size(const rate_search *state, double parameter)
{
    const double step = exp(-parameter) / sample_level(&state->picture->spec.frame);
    return log((double)dwt_framing_size(state->picture) + dwt_forecast_bytes(state->found->survey, step));
}

static double forecast_psnr(const rate_search *state, double parameter)
{
    const dwt_file_spec *spec = &state->picture->spec;
    const double level = sample_level(&spec->frame);
    /* The colour transform spreads each error over three components. */
    const double variance = (spec->coding.colour_transform ? 3 : 1) *
                            dwt_forecast_error(state->found->survey, exp(-parameter) / level) /
                            dwt_frame_samples(&spec->frame, false);
    return -10 * log10(dwt_error_after_rounding(variance) * level * level);
}

/* Moves a started search to where the forecast is in the middle of its window, and gives it the slope there. */
static void follow_forecast(const rate_search *state, dwt_search *search, forecaster forecast)
{
    const double middle = (search->least_value + search->most_value) / 2, margin = (search->most_value - middle) / 16;
    dwt_search rehearsal = *search;
    rehearsal.least_value = middle - margin;
    rehearsal.most_value = middle + margin;
    while (dwt_search_continue(&rehearsal, forecast(state, rehearsal.parameter)))
        ;
    const double at = search->parameter = rehearsal.last.parameter, reach = 0.05;
    const double slope = (forecast(state, at + reach) - forecast(state, at - reach)) / (2 * reach);
    if (isfinite(slope))
        search->slope = fmax(slope, search->slope / 8);
}

static dwt_status go_lossless(rate_search *state)
{
    if (!state->classic) {
        dwt_try_step(state->trials, 0);
        return DWT_OK;
    }
    DWT_TRY(tabulate_at(state, 0));
    cut_at(state, UINT64_MAX);
    return DWT_OK;
}

/*
 * The lossless file is tried when the ceiling times this reaches the size at a step of one sample level. A photograph's
 * is seldom much smaller than that. A drawing's may be an eighth of it, since the longer 9/7 filters smear each edge.
 */
static double lossless_headroom(const rate_search *state)
{
    return state->found->survey && dwt_looks_drawn(state->found->survey) ? 16 : 1.5;
}

static dwt_status try_lossless(rate_search *state, bool *fits)
{
    *fits = false;
    if (state->picture->options.wavelet == DWT_USE_97)
        return DWT_OK;
    DWT_TRY(go_lossless(state));
    DWT_TRY(measure_size(state));
    *fits = state->found->size <= state->trials->ceiling;
    return DWT_OK;
}

/* A lossless file has shorter headers than any lossy one, which decides it for a blank picture. */
static dwt_status refuse_unless_lossless(rate_search *state)
{
    const uint64_t least_lossy = state->found->size;
    bool fits;
    DWT_TRY(try_lossless(state, &fits));
    if (fits)
        return DWT_OK;
    return dwt_fail(state->diag, DWT_ERROR_TARGET,
                    "the target of %" PRIu64 " bytes is too small: with these options the least is %" PRIu64,
                    state->trials->ceiling, DWT_MIN(least_lossy, state->found->size));
}

/* Leaves the parameter at the largest file that fits. */
static dwt_status search_size(rate_search *state, dwt_search *search)
{
    do {
        set_parameter(state, search->parameter);
        DWT_TRY(measure_size(state));
    } while (dwt_search_continue(search, log((double)state->found->size)));
    if (search->found)
        return DWT_OK;
    if (!search->below.known && state->picture->has_fixed_step) {
        cut_at(state, 0);
        return DWT_OK;
    }
    if (!search->below.known)
        return refuse_unless_lossless(state);
    search->parameter = search->below.parameter;
    if (search->parameter != search->last.parameter)
        set_parameter(state, search->parameter);
    return DWT_OK;
}

/*
 * A guess that needs no survey. At high rates each further bit a sample halves the step (6 dB a bit),
 * which is the exp2(). The power law is for low rates, where most coefficients are zero and the step must grow faster.
 * Its exponent and the divisor are empirical, for a middling photograph. A poor guess costs trials, never the target.
 */
static double likely_step(const rate_search *state)
{
    const double bits_a_sample =
        8 * ((double)state->trials->ceiling + 1) / dwt_frame_samples(&state->picture->spec.frame, false);
    return pow(bits_a_sample, -0.9) * exp2(-bits_a_sample) / 44;
}

/* For a step that gives HT nearly this many bytes. */
static dwt_search start_size_search(const rate_search *state, double bytes)
{
    const double most = log(bytes + 0.5);
    /* The window is the 1% that is promised. At usual rates the size goes nearly as the inverse of the step. */
    dwt_search search = search_over_step(state, most + log(0.991), most, 0.9);
    dwt_search_start(&search, -log(likely_step(state)));
    if (state->found->survey)
        follow_forecast(state, &search, forecast_size);
    return search;
}

/*
 * Makes the search's first trial. If that is a near miss, the finest level keeps its step and its blocks, and the next
 * trials code only the other quarter of the samples. Steps so slightly apart cost less than 0.01 dB. If they find the
 * size, the search has ended at their step.
 */
static dwt_status try_and_trim(rate_search *state, dwt_search *search)
{
    const double most_imbalance = 0.15;
    const unsigned most_trims = 3;
    dwt_search trim = *search;
    set_parameter(state, trim.parameter);
    DWT_TRY(measure_size(state));
    const double first = log((double)state->found->size);
    if (!dwt_search_continue(search, first) || !state->found->survey)
        return DWT_OK;

    /* The slope goes with the significant samples, of which coarse levels have fewer for their bytes. */
    const double coarse_share = 1 - (double)state->found->finest_bytes / (double)state->found->size;
    trim.slope *= fmax(pow(coarse_share, 1.5), 0.25);
    trim.least_parameter = fmax(trim.least_parameter, trim.parameter - most_imbalance);
    trim.most_parameter = fmin(trim.most_parameter, trim.parameter + most_imbalance);
    if (fabs(first - trim.most_value) > trim.slope * most_imbalance)
        return DWT_OK;
    state->picture->spec.finest_level_step = exp(-trim.parameter);
    for (double size = first; dwt_search_continue(&trim, size) && trim.rounds <= most_trims;) {
        set_parameter(state, trim.parameter);
        DWT_TRY(measure_size(state));
        size = log((double)state->found->size);
    }
    search->found = trim.found;
    if (trim.found)
        search->parameter = trim.parameter;
    else
        state->picture->spec.finest_level_step = 0;
    return DWT_OK;
}

static dwt_status fit_by_step(rate_search *state)
{
    if (!dwt_frame_is_wide(&state->picture->spec.frame))
        DWT_TRY(survey_picture(state));
    dwt_search search = start_size_search(state, (double)state->trials->ceiling);
    DWT_TRY(try_and_trim(state, &search));
    if (!search.found)
        DWT_TRY(search_size(state, &search));
    const double to_one_level = -log(sample_level(&state->picture->spec.frame)) - search.parameter;
    if (search.found ? search.slope * to_one_level > log(lossless_headroom(state)) : !search.below.known)
        return DWT_OK;
    bool fits;
    DWT_TRY(try_lossless(state, &fits));
    if (!fits)
        set_parameter(state, search.parameter);
    return DWT_OK;
}

static dwt_status cut_to_ceiling(rate_search *state)
{
    const double most = log((double)state->trials->ceiling + 0.5);
    /* A trial is cheap, so the window is narrow. The first leaves 1% of the file for headers. */
    dwt_search search = search_over_parameter(state, most + log(0.998), most, 1);
    dwt_search_start(&search, most + log(0.99));
    return search_size(state, &search);
}

/*
 * Lists passes for a file of `least` bytes or more, unless the lossless file fits. Finer steps would only add passes
 * that are cut again: the picture is at its best when the cut falls near the end of a plane.
 */
static dwt_status tabulate_enough(rate_search *state, double least, bool *lossless_fits)
{
    const double spare = 1.1;
    const dwt_frame *frame = &state->picture->spec.frame;
    DWT_TRY(survey_picture(state));
    const double at_one_level = exp(forecast_size(state, -log(sample_level(frame))));
    /*
     * With few levels the low band has most of the bytes, and its smooth blocks are worth refining long before others
     * are begun. So it keeps about five planes.
     */
    const double coarsest = ldexp(1, state->picture->spec.coding.components->levels - 5);
    double share = 0.88; /* of HT's bytes: few pictures have less. It stands until it is measured */
    bool has_tried_lossless = false;
    for (double step = INFINITY;;) {
        if (!has_tried_lossless && share * at_one_level < lossless_headroom(state) * (double)state->trials->ceiling) {
            has_tried_lossless = true;
            DWT_TRY(try_lossless(state, lossless_fits));
            if (*lossless_fits)
                return DWT_OK;
        }
        const double forecast = exp(-start_size_search(state, spare * least / share).parameter);
        step = fmax(fmin(fmin(forecast, coarsest), step / spare), dwt_finest_step(frame));
        DWT_TRY(tabulate_at(state, step));
        if ((double)(dwt_framing_size(state->picture) + state->found->table.bytes) >= least ||
            step <= dwt_finest_step(frame))
            return DWT_OK;
        share = ((double)state->found->table.bytes + 1) / exp(forecast_size(state, -log(step)));
    }
}

static dwt_status fit_by_truncation(rate_search *state)
{
    bool fits = false;
    if (state->picture->options.wavelet == DWT_USE_53) {
        DWT_TRY(try_lossless(state, &fits));
        return fits ? DWT_OK : cut_to_ceiling(state);
    }
    /* What a tile-part cannot hold goes to the others, which need passes for it. No part is as large as its file. */
    const uint64_t part_ceiling = dwt_tile_part_ceiling(&state->picture->options);
    const bool limits_parts = part_ceiling < state->trials->ceiling;
    DWT_TRY(tabulate_enough(state, (limits_parts ? dwt_pass_headroom : 1) * (double)state->trials->ceiling, &fits));
    if (fits)
        return DWT_OK;
    for (bool has_changed = true; has_changed;) {
        DWT_TRY(cut_to_ceiling(state));
        has_changed = false;
        if (limits_parts)
            DWT_TRY(dwt_limit_tile_parts(&state->found->table, part_ceiling, &has_changed,
                                         &state->trials->worker->trial_arena, state->diag));
    }
    return DWT_OK;
}

/* The step at which plain rounding would give this PSNR. */
static double step_for_psnr(double psnr)
{
    return sqrt(12 * pow(10, -psnr / 10));
}

/* The passes must have been listed. */
static uint64_t budget_for_psnr(const rate_search *state, double psnr, double share_of_error)
{
    const double samples = dwt_frame_samples(&state->picture->spec.frame, false);
    return dwt_budget_for_error(&state->found->table, share_of_error * (pow(10, -psnr / 10) * samples));
}

/* For the layer in hand. The classic coder's passes must have been listed. */
static dwt_status search_psnr(rate_search *state, dwt_search *search, double psnr)
{
    const double samples = dwt_frame_samples(&state->picture->spec.frame, false);
    *search = search_over_parameter(state, psnr + 1e-6, psnr + psnr_window, 6);
    dwt_search_start(search,
                     state->classic ? log((double)budget_for_psnr(state, psnr, 0.8) + 1) : -log(step_for_psnr(psnr)));
    if (!state->classic) {
        DWT_TRY(survey_picture(state));
        follow_forecast(state, search, forecast_psnr);
    }
    do {
        set_parameter(state, search->parameter);
        DWT_TRY(dwt_make_trial(state->trials, DWT_TRIAL_ERROR));
    } while (dwt_search_continue(search, 10 * log10(samples / state->found->error)));
    if (!search->found && search->above.known)
        set_parameter(state, search->above.parameter);
    return DWT_OK;
}

static dwt_status reach_psnr(rate_search *state)
{
    /*
     * In a small picture one classic pass can leap the whole window. Another step moves the places where blocks can be
     * cut. These are 2^(i/8), each far from the last.
     */
    static const double coarsenesses[] = {1, 1.41, 1.19, 1.68, 1.09, 1.54, 1.3, 1.83};
    const dwt_encode_options *options = &state->picture->options;
    const double finest = dwt_finest_step(&state->picture->spec.frame);
    const bool has_steps = state->classic && options->wavelet != DWT_USE_53;
    double step = fmax(step_for_psnr(options->psnr) / 4, finest);
    dwt_search search;
    for (size_t tries = 0; tries < DWT_COUNT(coarsenesses);) {
        if (state->classic)
            DWT_TRY(tabulate_at(state, has_steps ? coarsenesses[tries] * step : 0));
        DWT_TRY(search_psnr(state, &search, options->psnr));
        /* Visual weighting makes some bands so coarse that all the passes may fall short. */
        const bool falls_short = !search.above.known;
        if (!has_steps || search.found || !search.below.known || (falls_short && step <= finest))
            break;
        if (falls_short)
            step = fmax(step / 4, finest);
        else
            tries++;
    }
    if (search.found || search.above.known)
        return DWT_OK;
    if (options->wavelet == DWT_USE_97)
        return dwt_fail(state->diag, DWT_ERROR_TARGET, "the 9/7 wavelet cannot reach %g dB", options->psnr);
    return go_lossless(state);
}

/* For a tile whose steps are stated already. A PSNR is only estimated, since each trial would cost a decode. */
static dwt_status cut_fixed_step(rate_search *state)
{
    const dwt_encode_options *options = &state->picture->options;
    const double step = state->picture->fixed_step;
    const bool has_ceiling = state->trials->ceiling != UINT64_MAX;
    /* Enough for a rough likeness, where a small tile's share would go on its headers. */
    const uint64_t least_packets = 30;
    const uint64_t headers = dwt_parts_per_tile(&state->picture->spec) * (uint64_t)(DWT_SOT_SIZE + DWT_MARKER_SIZE);
    state->trials->ceiling =
        DWT_MAX(state->trials->ceiling, dwt_framing_size(state->picture) + headers + least_packets);
    DWT_TRY(has_ceiling && step != 0 ? tabulate_for_ceiling(state, step) : tabulate_at(state, step));
    cut_at(state, options->psnr != 0 ? budget_for_psnr(state, options->psnr, 1) : UINT64_MAX);
    if (options->layer_unit == DWT_TARGET_PSNR) {
        for (uint32_t layer = 0; layer < state->trials->layer; layer++)
            state->budgets[layer] = budget_for_psnr(state, options->layer_targets[layer], 1);
        dwt_allocate_passes(&state->found->table, state->budgets);
        state->trials->layer = 0;
    }
    if (!has_ceiling)
        return DWT_OK;
    DWT_TRY(measure_size(state));
    return state->found->size <= state->trials->ceiling ? DWT_OK : cut_to_ceiling(state);
}

/* Once the last layer is settled. */
static dwt_status meet_layer_targets(rate_search *state)
{
    const dwt_encode_options *options = &state->picture->options;
    if (options->layer_unit == DWT_TARGET_PSNR) {
        for (dwt_search search; state->trials->layer > 0;) {
            state->trials->layer--;
            DWT_TRY(search_psnr(state, &search, options->layer_targets[state->trials->layer]));
        }
        return DWT_OK;
    }
    uint64_t ceilings[DWT_MAX_LAYERS];
    for (uint32_t layer = 0; layer < state->trials->layer; layer++)
        ceilings[layer] = ceiling_for(&state->picture->spec.frame, options->layer_unit, options->layer_targets[layer]);
    ceilings[state->trials->layer] = state->trials->ceiling;
    return dwt_fit_layers(&state->found->table, ceilings, state->budgets, &state->trials->worker->trial_arena,
                          state->diag);
}

dwt_status dwt_settle_rate(dwt_trials *trials)
{
    dwt_encoding *picture = trials->picture;
    dwt_start_trials(trials, dwt_size_ceiling(picture));
    rate_search state = {trials, &trials->found, picture, &picture->item.diag, .classic = picture->item.classic};
    const bool has_target = trials->ceiling != UINT64_MAX || picture->options.psnr != 0;
    const bool is_on_gpu = trials->worker->runtime->backend->memory == DWT_MEMORY_DEVICE;
    picture->wants_gains = state.classic && (has_target || picture->options.layers > 1);
    /* Beside the CPU's classic coder a second wavelet costs little, and less than memory for the coefficients. */
    picture->may_requantise = has_target && (!state.classic || is_on_gpu);

    if (picture->has_fixed_step) {
        DWT_TRY(cut_fixed_step(&state));
    } else if (picture->options.psnr != 0) {
        DWT_TRY(reach_psnr(&state));
    } else if (has_target) {
        DWT_TRY(state.classic ? fit_by_truncation(&state) : fit_by_step(&state));
    } else if (picture->wants_gains) {
        DWT_TRY(tabulate_at(&state, dwt_step_of(&picture->spec, &picture->options)));
        cut_at(&state, UINT64_MAX);
    }
    return picture->options.layer_unit && picture->options.layers > 1 ? meet_layer_targets(&state) : DWT_OK;
}

dwt_status dwt_encode_with_rate_control(dwt_worker *worker, dwt_item *item)
{
    dwt_encoding *picture = (dwt_encoding *)item;
    dwt_trials trials = {.worker = worker, .picture = picture};
    DWT_TRY(dwt_settle_rate(&trials));

    /* A picture that is one group is still in the worker, from the last trial. */
    dwt_sink_begin(&picture->sink, &picture->spec);
    for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(worker, picture, &cursor);) {
        dwt_assemble_settled(&trials, (dwt_job_range){0, worker->count});
        dwt_write_tile_bytes(worker);
        dwt_report_part_done(worker, (double)cursor.next / item->job_count);
    }
    return item->diag.status;
}
