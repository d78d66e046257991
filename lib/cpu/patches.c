/* A thread's scratch has, for each member, a line of samples, a lifter's lines and, when encoding, four bands. */
#include "lib/cpu/patches.h"

#include <assert.h>
#include <string.h>

#include "lib/cpu/blocks.h"
#include "lib/cpu/lifter.h"

static size_t padded_bytes(const dwt_patch_work *work, size_t count)
{
    return (DIVANDRND(count * work->decomposition->kernels->size, DWT_VECTOR_SLACK) + 1) * DWT_VECTOR_SLACK;
}

static size_t line_room(const dwt_patch_work *work)
{
    return padded_bytes(work, work->width + 2 * work->decomposition->kernels->reach);
}

static size_t band_pitch(const dwt_patch_work *work)
{
    return padded_bytes(work, work->width / 2 + 1);
}

static size_t band_room(const dwt_patch_work *work)
{
    return work->decomposition->job && !work->decomposition->inverse ? band_pitch(work) * (work->height / 2 + 1) : 0;
}

static size_t member_room(const dwt_patch_work *work)
{
    return line_room(work) + dwt_lifter_room(work->decomposition->kernels, work->width) + 4 * band_room(work);
}

size_t dwt_patch_room(const dwt_patch_work *work)
{
    return work->decomposition->members * member_room(work);
}

/* A patch in a thread's hands. */
typedef struct patch_state {
    dwt_patch_work *work;
    const dwt_decomposition *decomposition;
    unsigned depth;
    dwt_rect patch;
    void *lines[DWT_MOST_CHANNELS];
    dwt_rows bands[DWT_MOST_CHANNELS][4];
    dwt_lifter lifters[DWT_MOST_CHANNELS];
    bool is_out_of_range;
} patch_state;

static bool is_lifted(const patch_state *state, uint32_t member)
{
    return state->depth < state->decomposition->levels[member];
}

static dwt_rect part_of_patch(const dwt_decomposition *decomposition, uint32_t member, dwt_rect patch,
                              unsigned orientation)
{
    return decomposition->levels[member] ? dwt_rect_band(patch, orientation) : patch;
}

/* The samples of a member without levels take the room of all four bands. */
static dwt_rows private_rows(const patch_state *state, uint32_t member, unsigned orientation, uint8_t *room)
{
    const dwt_rect part = part_of_patch(state->decomposition, member, state->patch, orientation);
    return (dwt_rows){
        .data = room + orientation * band_room(state->work),
        .pitch = band_pitch(state->work) * (state->decomposition->levels[member] ? 1 : 2),
        .x0 = part.x0,
        .y0 = part.y0,
        .size = (uint8_t)state->decomposition->kernels->size,
        .is_private = true,
    };
}

static void set_up(patch_state *state, dwt_patch_work *work, unsigned depth, dwt_rect patch, unsigned thread)
{
    const dwt_decomposition *decomposition = work->decomposition;
    const dwt_decomposition_level *level = &decomposition->at_depth[depth];
    assert(depth < decomposition->depths && dwt_rect_width(patch) <= work->width);
    *state = (patch_state){.work = work, .decomposition = decomposition, .depth = depth, .patch = patch};
    uint8_t *room = work->scratch + thread * dwt_patch_room(work);
    for (uint32_t member = 0; member < decomposition->members; member++, room += member_room(work)) {
        uint8_t *lifter_room = room + line_room(work);
        uint8_t *bands_room = lifter_room + dwt_lifter_room(decomposition->kernels, work->width);
        state->lines[member] = memset(room, 0, line_room(work));
        for (unsigned orientation = 0; orientation < 4; orientation++)
            state->bands[member][orientation] = level->bands[member][orientation] && !decomposition->inverse
                                                    ? private_rows(state, member, orientation, bands_room)
                                                    : level->rows[member][orientation];
        if (is_lifted(state, member))
            dwt_lifter_start(&state->lifters[member], decomposition->kernels, level->span, patch, state->bands[member],
                             lifter_room);
    }
}

static bool has_pixels(const patch_state *state)
{
    return state->depth == 0 && state->decomposition->job;
}

static size_t row_bytes(const patch_state *state, dwt_rect rect)
{
    return (size_t)dwt_rect_width(rect) * state->decomposition->kernels->size;
}

/* Where a member's samples at this depth lie, if they are not pixels. */
static void *stored_samples(const patch_state *state, uint32_t member, uint32_t x, uint32_t y)
{
    const dwt_decomposition *decomposition = state->decomposition;
    const dwt_rows *rows =
        state->depth ? &decomposition->at_depth[state->depth - 1].rows[member][DWT_BAND_LL] : &decomposition->plane;
    uint8_t *samples = dwt_rows_at(rows, x, y);
    dwt_prefetch(samples, row_bytes(state, state->patch) + DWT_CACHE_LINE, 2 * (ptrdiff_t)rows->pitch);
    return samples;
}

static bool has_line(const patch_state *state, uint32_t member)
{
    return state->depth == 0 || is_lifted(state, member);
}

/* Fills the members' lines with a row of a rectangle. */
static void load_lines(patch_state *state, dwt_rect rect, uint32_t y)
{
    if (has_pixels(state)) {
        state->is_out_of_range |= !dwt_pixels_load(&state->work->pixels, rect.x0, rect.x1, y, state->lines);
        return;
    }
    for (uint32_t member = 0; member < state->decomposition->members; member++)
        if (has_line(state, member))
            memcpy(state->lines[member], stored_samples(state, member, rect.x0, y), row_bytes(state, rect));
}

static void store_lines(const patch_state *state, uint32_t y)
{
    if (has_pixels(state)) {
        dwt_pixels_store(&state->work->pixels, state->patch.x0, state->patch.x1, y, state->lines);
        return;
    }
    for (uint32_t member = 0; member < state->decomposition->members; member++)
        if (has_line(state, member))
            memcpy(stored_samples(state, member, state->patch.x0, y), state->lines[member],
                   row_bytes(state, state->patch));
}

static bool is_cancelled(const dwt_patch_work *work)
{
    return dwt_is_set(work->workspace->options.is_cancelled);
}

/* False if the member has no such band to code at this depth. */
static bool find_blocks(const dwt_decomposition *decomposition, unsigned depth, dwt_rect patch, unsigned index,
                        const dwt_rows *rows, dwt_band_part *part)
{
    const uint32_t member = index / 4, orientation = index % 4;
    const dwt_band *band = decomposition->at_depth[depth].bands[member][orientation];
    if (!band)
        return false;
    *part = (dwt_band_part){
        .job = decomposition->job,
        .component = &decomposition->job->plan.components[decomposition->first + member],
        .band = band,
        .rect = dwt_rect_intersect(part_of_patch(decomposition, member, patch, orientation), band->window),
        .rows = rows,
        .kept = decomposition->kept ? decomposition->kept[member] : NULL,
    };
    return true;
}

void dwt_patch_analyse(void *user, unsigned depth, dwt_rect patch, unsigned thread)
{
    dwt_patch_work *work = user;
    const dwt_decomposition *decomposition = work->decomposition;
    if (work->is_refused || is_cancelled(work))
        return;
    double clock = dwt_cpu_clock(work->workspace);
    patch_state state;
    set_up(&state, work, depth, patch, thread);
    const dwt_lifter *leader = NULL;
    for (uint32_t member = 0; member < decomposition->members; member++) {
        if (is_lifted(&state, member)) {
            leader = &state.lifters[member];
        } else if (depth == 0) { /* without levels, the samples are the LL band */
            for (uint32_t y = patch.y0; y < patch.y1; y++) {
                load_lines(&state, patch, y);
                memcpy(dwt_rows_at(&state.bands[member][DWT_BAND_LL], patch.x0, y), state.lines[member],
                       row_bytes(&state, patch));
            }
        }
    }

    /* One level of the forward transform (T.800 F.4). The members' lifters all want the same rows, so any can lead. */
    for (uint32_t y; leader && dwt_lifter_wants(leader, &y);) {
        for (uint32_t member = 0; member < decomposition->members; member++)
            if (is_lifted(&state, member))
                state.lines[member] = dwt_lifter_line(&state.lifters[member]);
        load_lines(&state, leader->input, y);
        for (uint32_t member = 0; member < decomposition->members; member++)
            if (is_lifted(&state, member))
                dwt_lifter_push(&state.lifters[member]);
    }
    if (state.is_out_of_range) {
        pthread_mutex_lock(&work->workspace->lock);
        decomposition->job->out_of_range = true;
        pthread_mutex_unlock(&work->workspace->lock);
    }
    dwt_cpu_charge(work->workspace, DWT_STAGE_WAVELET, &clock);

    /* Tier-1, while the bands are in the cache. */
    dwt_lane_queue *lanes = decomposition->lane_queues ? &decomposition->lane_queues[thread] : NULL;
    dwt_band_part part;
    for (unsigned i = 0; i < 4 * decomposition->members; i++) {
        if (!find_blocks(decomposition, depth, patch, i, &state.bands[i / 4][i % 4], &part))
            continue;
        if (part.job->survey)
            dwt_cpu_survey_blocks(work->workspace, &part);
        else if (!dwt_cpu_encode_blocks(work->workspace, lanes, &part))
            work->is_refused = true;
    }
    if (decomposition->job)
        dwt_cpu_charge(work->workspace, DWT_STAGE_BLOCKS, &clock);
}

void dwt_queue_patch(dwt_block_queue *queue, const dwt_decomposition *decomposition, unsigned depth, dwt_rect patch)
{
    dwt_band_part part;
    for (unsigned i = 0; i < 4 * decomposition->members; i++)
        if (find_blocks(decomposition, depth, patch, i, &decomposition->at_depth[depth].rows[i / 4][i % 4], &part))
            dwt_cpu_decode_blocks(queue, &part);
}

void dwt_patch_decode(void *user, unsigned depth, dwt_rect patch, unsigned thread)
{
    dwt_patch_work *work = user;
    const dwt_decomposition *decomposition = work->decomposition;
    if (is_cancelled(work))
        return;
    double clock = dwt_cpu_clock(work->workspace);
    dwt_block_queue queue = {.workspace = work->workspace,
                             .list = decomposition->lists ? &decomposition->lists[thread] : NULL};
    dwt_queue_patch(&queue, decomposition, depth, patch);
    dwt_cpu_flush_blocks(&queue);
    dwt_cpu_charge(work->workspace, DWT_STAGE_BLOCKS, &clock);
}

/* One level of the inverse transform (T.800 F.3), a row at a time. */
void dwt_patch_synthesise(void *user, unsigned depth, dwt_rect patch, unsigned thread)
{
    dwt_patch_work *work = user;
    patch = dwt_rect_intersect(patch, work->decomposition->at_depth[depth].wanted);
    if (dwt_rect_is_empty(patch) || is_cancelled(work))
        return;
    double clock = dwt_cpu_clock(work->workspace);
    patch_state state;
    set_up(&state, work, depth, patch, thread);
    for (uint32_t y = patch.y0; y < patch.y1; y++) {
        for (uint32_t member = 0; member < work->decomposition->members; member++) {
            if (is_lifted(&state, member))
                state.lines[member] = dwt_lifter_pull(&state.lifters[member], y);
            else if (depth == 0)
                memcpy(state.lines[member], dwt_rows_at(&state.bands[member][DWT_BAND_LL], patch.x0, y),
                       row_bytes(&state, patch));
        }
        store_lines(&state, y);
    }
    dwt_cpu_charge(work->workspace, DWT_STAGE_WAVELET, &clock);
}
