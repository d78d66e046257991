/*
 * One level is finished before the next starts, so each resolution below the top is held whole. A level goes in strips
 * that are whole rows of blocks: the threads share a strip's patches, and then its blocks, or the reverse when
 * decoding. So the high bands need only a ring of two strips.
 */
#include "lib/cpu/wide.h"

#include <string.h>

#include "kernels/cpu/wide/wide.h"
#include "lib/cpu/blocks.h"
#include "lib/cpu/slabs.h"

/* The blocks of a band that are in hand. */
typedef struct band_strip {
    const dwt_tile_component *component;
    const dwt_band *band;
    dwt_wide_plane plane;
    dwt_rect cells;
} band_strip;

typedef struct coding {
    dwt_job *job;
    const dwt_component_group *group;
    const dwt_thread_budget *budget;
    bool is_decoding;
    dwt_wide_kernels kernels;
    dwt_wide_scratch *scratch;                                   /* [thread][member] */
    dwt_wide_plane planes[DWT_WIDE_MEMBERS][DWT_MAX_LEVELS + 1]; /* by resolution */
    atomic_bool is_refused, is_out_of_range;

    dwt_wide_level level;
    dwt_rect rows; /* whose patches are in hand */
    band_strip strips[3 * DWT_WIDE_MEMBERS];
    size_t strip_count;
} coding;

static const dwt_tile_component *member_of(const coding *work, uint32_t member)
{
    return &work->job->plan.components[work->group->first + member];
}

/* It is a ring if it has more than `most_rows`, which is a power of two. */
static bool take_plane(const coding *work, dwt_rect rect, uint64_t most_rows, dwt_wide_plane *plane)
{
    const bool is_ring = dwt_rect_height(rect) > most_rows;
    const size_t pitch = dwt_rect_width(rect), rows = is_ring ? most_rows : dwt_rect_height(rect);
    *plane =
        (dwt_wide_plane){dwt_cpu_take(work->budget->workspace, work->budget->arena, rows, pitch * sizeof(dwt_wide)),
                         pitch, rect.x0, is_ring ? 0 : rect.y0, is_ring ? (uint32_t)most_rows - 1 : UINT32_MAX};
    return plane->data;
}

static void quantise(const dwt_wide_block *block, double step)
{
    const double ceiling = (double)(((int64_t)1 << block->planes) - 1), inverse_step = 1 / step;
    for (dwt_wide *row = block->coefficients; row != block->coefficients + block->height * block->pitch;
         row += block->pitch)
        for (uint32_t x = 0; x < block->width; x++) {
            const double index = DWT_MAX(row[x].real * inverse_step, -ceiling);
            row[x].integer = (int64_t)DWT_MIN(index, ceiling);
        }
}

static void encode_block(coding *work, const dwt_wide_block *block, double step, dwt_block *record)
{
    dwt_slab *slab = dwt_cpu_slab_with_room(work->budget->workspace, NULL, DWT_WIDE_BLOCK_ROOM);
    if (!slab) {
        work->is_refused = true;
        return;
    }
    if (step != 0)
        quantise(block, step);
    const uint32_t length = work->kernels.encode(block, slab->free, dwt_cpu_scratch(work->budget->workspace));
    *record = dwt_cpu_cleanup_record(slab, length, block->planes);
    dwt_cpu_return_slab(work->budget->workspace, slab);
}

/* A lossy block is read as if it had one plane more, which leaves room for the half step to the middle of a bin. */
static void decode_block(const coding *work, dwt_wide_block block, double step, dwt_block *record)
{
    if (record->passes && !record->damaged) {
        dwt_block_code code = dwt_cpu_code_of(work->job, record, 0);
        const bool has_planes = code.missing_planes < block.planes;
        if (code.missing_planes + 1u == block.planes)
            code.passes = 1; /* nothing is left to refine */
        block.planes += step != 0;
        record->damaged = !has_planes || !work->kernels.decode(&code, &block, dwt_cpu_scratch(work->budget->workspace));
    }
    for (uint32_t y = 0; y < block.height; y++) {
        dwt_wide *row = block.coefficients + y * block.pitch;
        if (!record->passes || record->damaged)
            memset(row, 0, block.width * sizeof *row);
        else if (step != 0)
            for (uint32_t x = 0; x < block.width; x++)
                row[x].real = (double)row[x].integer * (step / 2);
    }
}

static void code_block(void *user, size_t index, unsigned thread)
{
    (void)thread;
    coding *work = user;
    double clock = dwt_cpu_clock(work->budget->workspace);
    const band_strip *strip = work->strips;
    for (; index >= dwt_rect_area(strip->cells); strip++)
        index -= dwt_rect_area(strip->cells);
    const uint32_t column = strip->cells.x0 + (uint32_t)(index % dwt_rect_width(strip->cells));
    const uint32_t row = strip->cells.y0 + (uint32_t)(index / dwt_rect_width(strip->cells));
    const dwt_rect area = dwt_block_area(strip->band, column, row);
    const dwt_wide_block block = {dwt_wide_at(&strip->plane, area.x0, area.y0),
                                  strip->plane.pitch,
                                  dwt_rect_width(area),
                                  dwt_rect_height(area),
                                  strip->band->planes,
                                  strip->component->coding->style & DWT_STYLE_CAUSAL};
    dwt_block *record = &work->job->blocks[dwt_block_index(strip->band, column, row)];
    if (work->is_decoding)
        decode_block(work, block, strip->band->step, record);
    else
        encode_block(work, &block, strip->band->step, record);
    dwt_cpu_charge(work->budget->workspace, DWT_STAGE_BLOCKS, &clock);
}

/* Those of the listed bands that lie in these of their rows. */
static void code_blocks(coding *work, uint64_t y0, uint64_t y1)
{
    size_t count = 0;
    for (band_strip *strip = work->strips; strip < work->strips + work->strip_count; strip++) {
        const dwt_band *band = strip->band;
        strip->cells = dwt_rect_cells(dwt_rect_within(band->window, 0, y0, UINT32_MAX, y1), band->block_width_log2,
                                      band->block_height_log2);
        count += dwt_rect_area(strip->cells);
    }
    if (count && !work->is_out_of_range)
        dwt_pool_run(work->budget->workspace->options.pool, work->budget->threads, count, code_block, work);
}

static void code_lowest_bands(coding *work)
{
    work->strip_count = work->group->members;
    for (uint32_t m = 0; m < work->group->members; m++)
        work->strips[m] = (band_strip){
            .component = member_of(work, m), .band = member_of(work, m)->bands, .plane = work->planes[m][0]};
    code_blocks(work, 0, UINT32_MAX);
}

static void lift_patch(void *user, size_t index, unsigned thread)
{
    coding *work = user;
    double clock = dwt_cpu_clock(work->budget->workspace);
    const size_t across = DIVANDRND(dwt_rect_width(work->rows), DWT_WIDE_PATCH_WIDTH);
    const uint64_t x = work->rows.x0 + index % across * DWT_WIDE_PATCH_WIDTH,
                   y = work->rows.y0 + index / across * DWT_WIDE_PATCH_HEIGHT;
    const dwt_rect patch = dwt_rect_within(work->rows, x, y, x + DWT_WIDE_PATCH_WIDTH, y + DWT_WIDE_PATCH_HEIGHT);
    dwt_wide_scratch *scratch = work->scratch + (size_t)thread * work->group->members;
    if (work->is_decoding)
        work->kernels.synthesise(&work->level, patch, scratch);
    else if (!work->kernels.analyse(&work->level, patch, scratch))
        work->is_out_of_range = true;
    dwt_cpu_charge(work->budget->workspace, DWT_STAGE_WAVELET, &clock);
}

static void lift_rows(coding *work, uint64_t y0, uint64_t y1)
{
    work->rows = dwt_rect_within(work->level.wanted, 0, y0, UINT32_MAX, y1);
    const size_t count = (size_t)DIVANDRND(dwt_rect_width(work->rows), DWT_WIDE_PATCH_WIDTH) *
                         DIVANDRND(dwt_rect_height(work->rows), DWT_WIDE_PATCH_HEIGHT);
    if (count)
        dwt_pool_run(work->budget->workspace->options.pool, work->budget->threads, count, lift_patch, work);
}

/*
 * OpenJPH, and so OpenEXR, reads unsigned 32-bit samples as signed, and codes those from 2^31 on as 2^32 less. Only
 * where nothing was lost can a value below the range be told from the wavelet's overshoot.
 */
static bool may_wrap(const dwt_job *job, const dwt_tile_component *component)
{
    bool is_exact = component->sampling.bits == 32 && !component->sampling.is_signed &&
                    component->coding->wavelet == DWT_WAVELET_53 && component->top == component->coding->levels &&
                    !job->lacks_data && !job->lacks_layers;
    for (const dwt_band *band = component->bands; is_exact && band < component->bands + component->band_count; band++)
        for (uint64_t i = 0; i < dwt_rect_area(band->grid); i++) {
            const dwt_block *block = &job->blocks[band->first_block + i];
            is_exact &= !block->passes || block->missing_planes + 1 + (block->passes == 3) >= band->planes;
        }
    return is_exact;
}

/* Sets the level that lies `depth` below the top, and lists its high bands. A strip is `band_rows` of those. */
static bool describe_level(coding *work, uint32_t depth, uint32_t band_rows)
{
    dwt_wide_level *level = &work->level;
    const dwt_tile_component *first = member_of(work, 0);
    *level = (dwt_wide_level){
        .member_count = work->group->members,
        .span = dwt_component_window(first),
        .wanted = dwt_component_window(first),
        .is_top = depth == 0,
        .is_reversible = first->coding->wavelet == DWT_WAVELET_53,
        .has_colour_transform = depth == 0 && work->group->first == 0 && work->job->plan.coding->colour_transform,
    };
    work->strip_count = 0;
    for (uint32_t m = 0; m < level->member_count; m++) {
        const dwt_tile_component *component = member_of(work, m);
        dwt_wide_member *member = &level->members[m];
        *member = (dwt_wide_member){.bands = {work->planes[m][0]},
                                    .pixels = work->job->pixels[work->group->first + m],
                                    .bits = component->sampling.bits,
                                    .is_signed = component->sampling.is_signed,
                                    .is_lifted = depth < component->top,
                                    .wraps = depth == 0 && work->is_decoding && may_wrap(work->job, component)};
        if (!member->is_lifted)
            continue;
        const uint32_t index = component->top - depth;
        const dwt_resolution *resolution = &component->resolutions[index];
        level->span = resolution->span;
        level->wanted = resolution->wanted;
        member->samples = work->planes[m][index];
        member->bands[DWT_BAND_LL] = work->planes[m][index - 1];
        for (const dwt_band *band = resolution->bands; band < resolution->bands + resolution->band_count; band++) {
            /* A decoder's patches reach back into the strip before. */
            if (!take_plane(work, dwt_band_coverage(band), band_rows << work->is_decoding,
                            &member->bands[band->orientation]))
                return false;
            work->strips[work->strip_count++] =
                (band_strip){.component = component, .band = band, .plane = member->bands[band->orientation]};
        }
    }
    return true;
}

static bool code_level(coding *work, uint32_t depth)
{
    uint32_t band_rows = DWT_WIDE_PATCH_HEIGHT / 2;
    for (uint32_t m = 0; m < work->group->members; m++)
        band_rows = DWT_MAX(band_rows, 1u << member_of(work, m)->coding->block_height_log2);
    if (!describe_level(work, depth, band_rows))
        return false;
    const dwt_rect span = work->level.span;
    const uint64_t rows = 2 * (uint64_t)band_rows;
    for (uint64_t y = span.y0 / rows * rows, done = 0; y < span.y1; y += rows) {
        if (work->is_refused || dwt_is_set(work->budget->workspace->options.is_cancelled))
            break;
        if (!work->is_decoding)
            lift_rows(work, y, y + rows);
        code_blocks(work, y / 2, y / 2 + band_rows);
        if (work->is_decoding) {
            const uint64_t ready = y + rows < span.y1 ? y + rows - DWT_97_REACH : span.y1;
            lift_rows(work, done, ready);
            done = ready;
        }
    }
    return !work->is_refused;
}

bool dwt_cpu_code_wide(dwt_job *job, const dwt_component_group *group, const dwt_thread_budget *budget,
                       bool is_decoding)
{
    dwt_cpu_workspace *workspace = budget->workspace;
    coding work = {.job = job,
                   .group = group,
                   .budget = budget,
                   .is_decoding = is_decoding,
                   .kernels = dwt_wide_kernels_for(workspace->isa)};
    work.scratch =
        dwt_cpu_take(workspace, budget->arena, (size_t)budget->threads * group->members, sizeof *work.scratch);
    if (!work.scratch)
        return false;
    uint32_t depths = 1;
    for (uint32_t m = 0; m < group->members; m++) {
        const dwt_tile_component *component = member_of(&work, m);
        depths = DWT_MAX(depths, component->top);
        for (uint32_t r = 0; r < DWT_MAX(component->top, 1); r++)
            if (!take_plane(&work, r ? component->resolutions[r].wanted : dwt_band_coverage(component->bands),
                            UINT64_MAX, &work.planes[m][r]))
                return false;
    }

    if (is_decoding)
        code_lowest_bands(&work);
    for (uint32_t i = 0; i < depths && !dwt_is_set(workspace->options.is_cancelled); i++)
        if (!code_level(&work, is_decoding ? depths - 1 - i : i))
            return false;
    if (!is_decoding && !dwt_is_set(workspace->options.is_cancelled))
        code_lowest_bands(&work);
    pthread_mutex_lock(&workspace->lock);
    job->out_of_range |= work.is_out_of_range;
    pthread_mutex_unlock(&workspace->lock);
    return !work.is_refused;
}
