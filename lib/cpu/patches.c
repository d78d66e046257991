/* A worker's scratch has, for each member, a line of samples, a lifter's lines and, when encoding, four bands. */
#include "lib/cpu/patches.h"

#include <string.h>

#include "lib/cpu/blocks.h"
#include "lib/cpu/lifter.h"

static size_t padded_bytes(const dwt_patch_work *work, size_t count)
{
    return (DIVANDRND(count * work->cascade->kernels->size, DWT_VECTOR_SLACK) + 1) * DWT_VECTOR_SLACK;
}

static size_t line_room(const dwt_patch_work *work)
{
    return padded_bytes(work, work->width + 2 * work->cascade->kernels->reach);
}

static size_t band_pitch(const dwt_patch_work *work)
{
    return padded_bytes(work, work->width / 2 + 1);
}

static size_t band_room(const dwt_patch_work *work)
{
    return work->cascade->job && !work->cascade->inverse ? band_pitch(work) * (work->height / 2 + 1) : 0;
}

static size_t member_room(const dwt_patch_work *work)
{
    return line_room(work) + dwt_lifter_room(work->cascade->kernels, work->width) + 4 * band_room(work);
}

size_t dwt_patch_room(const dwt_patch_work *work)
{
    return work->cascade->members * member_room(work);
}

/* A patch in a worker's hands. */
typedef struct bench {
    dwt_patch_work *work;
    const dwt_cascade *cascade;
    unsigned depth;
    dwt_rect patch;
    void *lines[DWT_MOST_CHANNELS];
    dwt_rows bands[DWT_MOST_CHANNELS][4];
    dwt_lifter lifters[DWT_MOST_CHANNELS];
    bool is_out_of_range;
} bench;

static bool is_lifted(const bench *on, uint32_t member)
{
    return on->depth < on->cascade->levels[member];
}

static dwt_rect part_of_patch(const dwt_cascade *cascade, uint32_t member, dwt_rect patch, unsigned orientation)
{
    return cascade->levels[member] ? dwt_rect_band(patch, orientation) : patch;
}

/* The samples of a member without levels take the room of all four bands. */
static dwt_rows private_rows(const bench *on, uint32_t member, unsigned orientation, uint8_t *room)
{
    const dwt_rect part = part_of_patch(on->cascade, member, on->patch, orientation);
    return (dwt_rows){
        .data = room + orientation * band_room(on->work),
        .pitch = band_pitch(on->work) * (on->cascade->levels[member] ? 1 : 2),
        .x0 = part.x0,
        .y0 = part.y0,
        .size = (uint8_t)on->cascade->kernels->size,
        .is_private = true,
    };
}

static void set_up(bench *on, dwt_patch_work *work, unsigned depth, dwt_rect patch, unsigned worker)
{
    const dwt_cascade *cascade = work->cascade;
    const dwt_cascade_level *level = &cascade->at_depth[depth];
    *on = (bench){.work = work, .cascade = cascade, .depth = depth, .patch = patch};
    uint8_t *room = work->scratch + worker * dwt_patch_room(work);
    for (uint32_t member = 0; member < cascade->members; member++, room += member_room(work)) {
        uint8_t *lifter_room = room + line_room(work);
        uint8_t *bands_room = lifter_room + dwt_lifter_room(cascade->kernels, work->width);
        on->lines[member] = memset(room, 0, line_room(work));
        for (unsigned orientation = 0; orientation < 4; orientation++)
            on->bands[member][orientation] = level->bands[member][orientation] && !cascade->inverse
                                                 ? private_rows(on, member, orientation, bands_room)
                                                 : level->rows[member][orientation];
        if (is_lifted(on, member))
            dwt_lifter_start(&on->lifters[member], cascade->kernels, level->span, patch, on->bands[member],
                             lifter_room);
    }
}

static bool has_pixels(const bench *on)
{
    return on->depth == 0 && on->cascade->job;
}

static size_t row_bytes(const bench *on, dwt_rect rect)
{
    return (size_t)dwt_rect_width(rect) * on->cascade->kernels->size;
}

/* Where a member's samples at this depth lie, if they are not pixels. */
static void *stored_samples(const bench *on, uint32_t member, uint32_t x, uint32_t y)
{
    const dwt_cascade *cascade = on->cascade;
    const dwt_rows *rows = on->depth ? &cascade->at_depth[on->depth - 1].rows[member][DWT_BAND_LL] : &cascade->plane;
    uint8_t *samples = dwt_rows_at(rows, x, y);
    dwt_prefetch(samples, row_bytes(on, on->patch) + DWT_CACHE_LINE, 2 * (ptrdiff_t)rows->pitch);
    return samples;
}

static bool has_line(const bench *on, uint32_t member)
{
    return on->depth == 0 || is_lifted(on, member);
}

/* Fills the members' lines with a row of a rectangle. */
static void load_lines(bench *on, dwt_rect rect, uint32_t y)
{
    if (has_pixels(on)) {
        on->is_out_of_range |= !dwt_pixels_load(&on->work->pixels, rect.x0, rect.x1, y, on->lines);
        return;
    }
    for (uint32_t member = 0; member < on->cascade->members; member++)
        if (has_line(on, member))
            memcpy(on->lines[member], stored_samples(on, member, rect.x0, y), row_bytes(on, rect));
}

static void store_lines(const bench *on, uint32_t y)
{
    if (has_pixels(on)) {
        dwt_pixels_store(&on->work->pixels, on->patch.x0, on->patch.x1, y, on->lines);
        return;
    }
    for (uint32_t member = 0; member < on->cascade->members; member++)
        if (has_line(on, member))
            memcpy(stored_samples(on, member, on->patch.x0, y), on->lines[member], row_bytes(on, on->patch));
}

static void copy_forward(bench *on, uint32_t member)
{
    const dwt_rect patch = on->patch;
    for (uint32_t y = patch.y0; y < patch.y1; y++) {
        load_lines(on, patch, y);
        memcpy(dwt_rows_at(&on->bands[member][DWT_BAND_LL], patch.x0, y), on->lines[member], row_bytes(on, patch));
    }
}

/* The members' lifters all want the same rows, so any can lead. */
static void lift_forward(bench *on, const dwt_lifter *leader)
{
    for (uint32_t y; dwt_lifter_wants(leader, &y);) {
        for (uint32_t member = 0; member < on->cascade->members; member++)
            if (is_lifted(on, member))
                on->lines[member] = dwt_lifter_line(&on->lifters[member]);
        load_lines(on, leader->input, y);
        for (uint32_t member = 0; member < on->cascade->members; member++)
            if (is_lifted(on, member))
                dwt_lifter_push(&on->lifters[member]);
    }
}

/* False if the member has no such band to code at this depth. */
static bool find_blocks(const dwt_cascade *cascade, unsigned depth, dwt_rect patch, unsigned index,
                        const dwt_rows *rows, dwt_band_part *part)
{
    const uint32_t member = index / 4, orientation = index % 4;
    const dwt_band *band = cascade->at_depth[depth].bands[member][orientation];
    if (!band)
        return false;
    *part = (dwt_band_part){
        .job = cascade->job,
        .component = &cascade->job->plan.components[cascade->first + member],
        .band = band,
        .rect = dwt_rect_intersect(part_of_patch(cascade, member, patch, orientation), band->window),
        .rows = rows,
        .kept = cascade->kept ? cascade->kept[member] : NULL,
    };
    return true;
}

void dwt_patch_analyse(void *user, unsigned depth, dwt_rect patch, unsigned worker)
{
    dwt_patch_work *work = user;
    const dwt_cascade *cascade = work->cascade;
    if (work->is_refused)
        return;
    double clock = dwt_cpu_clock(work->workspace);
    bench on;
    set_up(&on, work, depth, patch, worker);
    const dwt_lifter *leader = NULL;
    for (uint32_t member = 0; member < cascade->members; member++) {
        if (is_lifted(&on, member))
            leader = &on.lifters[member];
        else if (depth == 0)
            copy_forward(&on, member);
    }
    if (leader)
        lift_forward(&on, leader);
    if (on.is_out_of_range) {
        pthread_mutex_lock(&work->workspace->lock);
        cascade->job->out_of_range = true;
        pthread_mutex_unlock(&work->workspace->lock);
    }
    dwt_cpu_charge(work->workspace, DWT_STAGE_WAVELET, &clock);

    dwt_band_part part;
    for (unsigned i = 0; i < 4 * cascade->members; i++)
        if (find_blocks(cascade, depth, patch, i, &on.bands[i / 4][i % 4], &part) &&
            !dwt_cpu_encode_blocks(work->workspace, &part))
            work->is_refused = true;
    if (cascade->job)
        dwt_cpu_charge(work->workspace, DWT_STAGE_BLOCKS, &clock);
}

void dwt_patch_decode(void *user, unsigned depth, dwt_rect patch, unsigned worker)
{
    (void)worker;
    dwt_patch_work *work = user;
    const dwt_cascade *cascade = work->cascade;
    double clock = dwt_cpu_clock(work->workspace);
    dwt_block_queue queue = {.workspace = work->workspace};
    dwt_band_part part;
    for (unsigned i = 0; i < 4 * cascade->members; i++)
        if (find_blocks(cascade, depth, patch, i, &cascade->at_depth[depth].rows[i / 4][i % 4], &part))
            dwt_cpu_decode_blocks(&queue, &part);
    dwt_cpu_flush_blocks(&queue);
    dwt_cpu_charge(work->workspace, DWT_STAGE_BLOCKS, &clock);
}

void dwt_patch_synthesise(void *user, unsigned depth, dwt_rect patch, unsigned worker)
{
    dwt_patch_work *work = user;
    patch = dwt_rect_intersect(patch, work->cascade->at_depth[depth].wanted);
    if (dwt_rect_is_empty(patch))
        return;
    double clock = dwt_cpu_clock(work->workspace);
    bench on;
    set_up(&on, work, depth, patch, worker);
    for (uint32_t y = patch.y0; y < patch.y1; y++) {
        for (uint32_t member = 0; member < work->cascade->members; member++) {
            if (is_lifted(&on, member))
                on.lines[member] = dwt_lifter_pull(&on.lifters[member], y);
            else if (depth == 0)
                memcpy(on.lines[member], dwt_rows_at(&on.bands[member][DWT_BAND_LL], patch.x0, y),
                       row_bytes(&on, patch));
        }
        store_lines(&on, y);
    }
    dwt_cpu_charge(work->workspace, DWT_STAGE_WAVELET, &clock);
}
