/*
 * A search moves one parameter, along which the file grows and improves. For HT that is the step, and a trial codes the
 * blocks again. For the classic coder it is a budget for the blocks' bytes, and a trial only cuts them elsewhere. Both
 * are searched as logarithms, against the logarithm of the size or against the PSNR.
 */
#include "lib/encode/rate_control.h"

#include <inttypes.h>
#include <math.h>

#include "lib/encode/distortion.h"
#include "lib/encode/layer_limits.h"
#include "lib/encode/profile.h"
#include "lib/encode/search.h"
#include "lib/encode/settings.h"
#include "lib/format/syntax.h"

static const double coarsest_step = 4096;        /* gives every band the largest step that the format has */
static const double parameter_resolution = 3e-4; /* about the least change that a step's 11-bit mantissa shows */
static const double psnr_window = 0.18;          /* dB above the target, within the 0.2 that is promised */

/*
 * A lossless file is seldom much smaller than a lossy one whose step is one sample level. It is tried when the ceiling
 * times this reaches that size.
 */
static const double headroom = 1.5;

typedef struct rate_search {
    dwt_worker *worker;
    dwt_encoding *picture;
    dwt_diag *diag;
    uint64_t ceiling;
    bool classic;
    dwt_rd_table table;
    dwt_early_stop early_stop;
    uint32_t layer;                   /* whose target is being sought: the last, and then perhaps the others */
    uint64_t budgets[DWT_MAX_LAYERS]; /* as the table is cut */

    /* Of the trial in hand. */
    uint64_t size;
    double error;
    bool assembled; /* the worker holds all its headers */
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

static uint64_t framing_size(const rate_search *state)
{
    return dwt_head_size(&state->picture->spec) + DWT_TAIL_SIZE;
}

static void change_step(rate_search *state, double step)
{
    state->assembled = false;
    dwt_change_step(state->picture, step);
}

static dwt_status list_passes_at(rate_search *state, double step)
{
    const dwt_file_spec *spec = &state->picture->spec;
    dwt_worker *worker = state->worker;
    dwt_arena *arena = &worker->table_arena;
    change_step(state, step);
    dwt_arena_reset(arena);
    DWT_TRY(dwt_rd_table_begin(&state->table, spec, arena, state->diag));
    for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(worker, state->picture, &cursor);)
        for (size_t i = 0; i < worker->count; i++)
            DWT_TRY(dwt_rd_table_add(&state->table, worker->slots[i]->number, worker->jobs[i], state->diag));
    return state->diag->status;
}

/* Codes every pass of every block at this step, and lists what each gains and costs. */
static dwt_status tabulate_at(rate_search *state, double step)
{
    state->picture->early_stop = NULL;
    DWT_TRY(list_passes_at(state, step));
    dwt_rd_table_rank(&state->table, 0);
    return DWT_OK;
}

/* The same without the passes that lie far beyond the ceiling, which the back end need not code. */
static dwt_status tabulate_for_ceiling(rate_search *state, double step)
{
    dwt_early_stop *stop = state->picture->early_stop = &state->early_stop;
    *stop = (dwt_early_stop){.ceiling = state->ceiling,
                             .samples = (uint64_t)dwt_frame_samples(&state->picture->spec.frame, false)};
    for (bool is_complete = false; !is_complete;) {
        DWT_TRY(list_passes_at(state, step));
        const unsigned dropped = dwt_passes_to_drop(&state->table.pass_bytes, (double)state->ceiling);
        is_complete = stop->most_dropped <= dropped;
        /* This is safe for any later run through the tiles, so there are at most two here. */
        stop->most_dropped = dropped;
        stop->is_settled = true;
    }
    dwt_rd_table_rank(&state->table, stop->most_dropped);
    return DWT_OK;
}

static void apply_truncation(const rate_search *state)
{
    const dwt_worker *worker = state->worker;
    for (size_t i = 0; state->table.tiles && i < worker->count; i++)
        worker->jobs[i]->layer_passes = state->table.tiles[worker->slots[i]->number].job.layer_passes;
}

static dwt_status size_truncation(rate_search *state)
{
    uint64_t sizes[DWT_MAX_LAYERS];
    DWT_TRY(dwt_measure_layers(&state->table, sizes, &state->worker->trial_arena, state->diag));
    state->size = sizes[state->layer];
    return DWT_OK;
}

/* Headers take as long to write as a GPU takes to code the blocks, so a trial that is sure to miss goes without. */
static void size_group(rate_search *state)
{
    dwt_worker *worker = state->worker;
    const dwt_encoding *picture = state->picture;
    uint64_t least = state->size;
    uint64_t headers = 0;
    uint64_t blocks = 0;
    for (size_t i = 0; i < worker->count; i++) {
        const dwt_job *job = worker->jobs[i];
        for (uint32_t block = 0; block < job->plan.block_count; block++)
            least += job->blocks[block].length;
        headers += dwt_tile_overhead_bound(&picture->spec, &job->plan);
        blocks += job->plan.block_count;
    }
    const bool whole = worker->count == picture->item.job_count;
    if (whole && (least > state->ceiling || least + headers < state->ceiling / 100 * 98) && headers < least / 4) {
        state->size = least + DWT_MIN(2 * blocks, headers);
        return;
    }
    dwt_write_tile_headers(worker);
    state->assembled = whole;
    for (size_t i = 0; i < worker->count; i++)
        state->size += worker->jobs[i]->assembly.size;
}

static dwt_status measure_size(rate_search *state)
{
    if (state->classic)
        return size_truncation(state);
    state->size = framing_size(state);
    for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(state->worker, state->picture, &cursor);)
        size_group(state);
    return state->diag->status;
}

/* For the layer in hand. Each before it gets half of the next, until it has a search of its own. */
static void cut_at(rate_search *state, uint64_t budget)
{
    budget = DWT_MIN(budget, state->table.bytes);
    for (uint32_t layer = state->layer + 1; layer-- > 0; budget /= 2)
        state->budgets[layer] = budget;
    dwt_allocate_passes(&state->table, state->budgets);
}

static void set_parameter(rate_search *state, double parameter)
{
    if (state->classic)
        cut_at(state, (uint64_t)(exp(parameter) - 0.5));
    else
        change_step(state, exp(-parameter));
}

static dwt_search search_over_parameter(const rate_search *state, double least_value, double most_value, double slope)
{
    return (dwt_search){
        .least_parameter = state->classic ? 0 : -log(coarsest_step),
        .most_parameter =
            state->classic ? log((double)state->table.bytes + 1) : -log(dwt_finest_step(&state->picture->spec.frame)),
        .resolution = parameter_resolution,
        .least_value = least_value,
        .most_value = most_value,
        .slope = slope,
    };
}

static dwt_status go_lossless(rate_search *state)
{
    if (!state->classic) {
        change_step(state, 0);
        return DWT_OK;
    }
    DWT_TRY(tabulate_at(state, 0));
    cut_at(state, UINT64_MAX);
    return DWT_OK;
}

static dwt_status try_lossless(rate_search *state, bool *fits)
{
    *fits = false;
    if (state->picture->options.wavelet == DWT_USE_97)
        return DWT_OK;
    DWT_TRY(go_lossless(state));
    DWT_TRY(measure_size(state));
    *fits = state->size <= state->ceiling;
    return DWT_OK;
}

/* A lossless file has shorter headers than any lossy one, which decides it for a blank picture. */
static dwt_status refuse_unless_lossless(rate_search *state)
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

/* Leaves the parameter at the largest file that fits. */
static dwt_status search_size(rate_search *state, dwt_search *search)
{
    do {
        set_parameter(state, search->parameter);
        DWT_TRY(measure_size(state));
    } while (dwt_search_continue(search, log((double)state->size)));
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
 * The first guess of a search, which corrects it. At high rates each further bit a sample halves the step (6 dB a bit),
 * which is the exp2(). The power law is for low rates, where most coefficients are zero and the step must grow faster.
 * Its exponent and the divisor are empirical, for a middling photograph. A poor guess costs trials, never the target.
 */
static double likely_step(const rate_search *state)
{
    const double bits_a_sample =
        8 * ((double)state->ceiling + 1) / dwt_frame_samples(&state->picture->spec.frame, false);
    return pow(bits_a_sample, -0.9) * exp2(-bits_a_sample) / 44;
}

static dwt_status fit_by_step(rate_search *state)
{
    const double most = log((double)state->ceiling + 0.5);
    /* The window is the 1% that is promised. At usual rates the size goes nearly as the inverse of the step. */
    dwt_search search = search_over_parameter(state, most + log(0.991), most, 0.9);
    dwt_search_start(&search, -log(likely_step(state)));
    DWT_TRY(search_size(state, &search));
    const double to_one_level = -log(sample_level(&state->picture->spec.frame)) - search.parameter;
    if (search.found ? search.slope * to_one_level > log(headroom) : !search.below.known)
        return DWT_OK;
    bool fits;
    DWT_TRY(try_lossless(state, &fits));
    if (!fits)
        set_parameter(state, search.parameter);
    return DWT_OK;
}

static dwt_status cut_to_ceiling(rate_search *state)
{
    const double most = log((double)state->ceiling + 0.5);
    /* A trial is cheap, so the window is narrow. The first leaves 1% of the file for headers. */
    dwt_search search = search_over_parameter(state, most + log(0.998), most, 1);
    dwt_search_start(&search, most + log(0.99));
    return search_size(state, &search);
}

static dwt_status fit_by_truncation(rate_search *state)
{
    bool fits = false;
    if (state->picture->options.wavelet == DWT_USE_53) {
        DWT_TRY(try_lossless(state, &fits));
        return fits ? DWT_OK : cut_to_ceiling(state);
    }
    const dwt_frame *frame = &state->picture->spec.frame;
    const double level = sample_level(frame);
    /* Planes far below the cut would be coded only to be thrown away, so the step starts coarse. */
    double step = fmax(exp2(floor(log2(likely_step(state) / 8))), level);
    for (;; step = step > level ? fmax(step / 4, level) : step / 2) {
        DWT_TRY(tabulate_for_ceiling(state, step));
        if ((double)state->table.bytes >= dwt_pass_headroom * (double)state->ceiling || step <= dwt_finest_step(frame))
            break;
        if (step == level)
            DWT_TRY(try_lossless(state, &fits));
        if (fits)
            return DWT_OK;
    }
    const uint64_t part_ceiling = dwt_tile_part_ceiling(&state->picture->options);
    for (bool has_changed = true; has_changed;) {
        DWT_TRY(cut_to_ceiling(state));
        has_changed = false;
        /* No tile-part is as large as its file. */
        if (part_ceiling < state->ceiling)
            DWT_TRY(dwt_limit_tile_parts(&state->table, part_ceiling, &has_changed, &state->worker->trial_arena,
                                         state->diag));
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
    return dwt_budget_for_error(&state->table, share_of_error * (pow(10, -psnr / 10) * samples));
}

/* For the layer in hand. The classic coder's passes must have been listed. */
static dwt_status search_psnr(rate_search *state, dwt_search *search, double psnr)
{
    const double samples = dwt_frame_samples(&state->picture->spec.frame, false);
    *search = search_over_parameter(state, psnr + 1e-6, psnr + psnr_window, 6);
    dwt_search_start(search,
                     state->classic ? log((double)budget_for_psnr(state, psnr, 0.8) + 1) : -log(step_for_psnr(psnr)));
    do {
        set_parameter(state, search->parameter);
        state->error = 0;
        for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(state->worker, state->picture, &cursor);) {
            apply_truncation(state);
            DWT_TRY(dwt_measure_distortion(state->worker, state->layer, &state->error, state->diag));
        }
        DWT_TRY(state->diag->status);
    } while (dwt_search_continue(search, 10 * log10(samples / state->error)));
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
    const bool has_ceiling = state->ceiling != UINT64_MAX;
    /* Enough for a rough likeness, where a small tile's share would go on its headers. */
    const uint64_t least_packets = 30;
    const uint64_t headers = dwt_parts_per_tile(&state->picture->spec) * (uint64_t)(DWT_SOT_SIZE + DWT_MARKER_SIZE);
    state->ceiling = DWT_MAX(state->ceiling, framing_size(state) + headers + least_packets);
    DWT_TRY(has_ceiling && step != 0 ? tabulate_for_ceiling(state, step) : tabulate_at(state, step));
    cut_at(state, options->psnr != 0 ? budget_for_psnr(state, options->psnr, 1) : UINT64_MAX);
    if (options->layer_unit == DWT_TARGET_PSNR) {
        for (uint32_t layer = 0; layer < state->layer; layer++)
            state->budgets[layer] = budget_for_psnr(state, options->layer_targets[layer], 1);
        dwt_allocate_passes(&state->table, state->budgets);
        state->layer = 0;
    }
    if (!has_ceiling)
        return DWT_OK;
    DWT_TRY(measure_size(state));
    return state->size <= state->ceiling ? DWT_OK : cut_to_ceiling(state);
}

/* Once the last layer is settled. */
static dwt_status meet_layer_targets(rate_search *state)
{
    const dwt_encode_options *options = &state->picture->options;
    if (options->layer_unit == DWT_TARGET_PSNR) {
        for (dwt_search search; state->layer > 0;) {
            state->layer--;
            DWT_TRY(search_psnr(state, &search, options->layer_targets[state->layer]));
        }
        return DWT_OK;
    }
    uint64_t ceilings[DWT_MAX_LAYERS];
    for (uint32_t layer = 0; layer < state->layer; layer++)
        ceilings[layer] = ceiling_for(&state->picture->spec.frame, options->layer_unit, options->layer_targets[layer]);
    ceilings[state->layer] = state->ceiling;
    return dwt_fit_layers(&state->table, ceilings, state->budgets, &state->worker->trial_arena, state->diag);
}

dwt_status dwt_encode_with_rate_control(dwt_worker *worker, dwt_item *item)
{
    dwt_encoding *picture = (dwt_encoding *)item;
    rate_search state = {worker,
                         picture,
                         &item->diag,
                         dwt_size_ceiling(picture),
                         .classic = item->classic,
                         .layer = picture->options.layers - 1};
    const bool has_target = state.ceiling != UINT64_MAX || picture->options.psnr != 0;
    picture->wants_gains = state.classic && (has_target || picture->options.layers > 1);
    picture->may_requantise = has_target && !state.classic;

    /* First the steps and the cuts are settled. */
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
    if (picture->options.layer_unit && picture->options.layers > 1)
        DWT_TRY(meet_layer_targets(&state));

    /* Then the tiles are written. A picture that is one group is still in the worker, from the last trial. */
    dwt_sink_begin(&picture->sink, &picture->spec);
    for (dwt_tile_cursor cursor = {0}; dwt_encode_tiles(worker, picture, &cursor);) {
        apply_truncation(&state);
        if (!state.assembled)
            dwt_write_tile_headers(worker);
        dwt_write_tile_bytes(worker);
        dwt_report_part_done(worker, (double)cursor.next / item->job_count);
    }
    return item->diag.status;
}
