#include "lib/cpu/blocks.h"

#include <assert.h>
#include <string.h>

#include "kernels/common/passes.h"
#include "kernels/cpu/classic/encode.h"
#include "lib/plan/records.h"
#include "lib/plan/steps.h"

static dwt_rect cells_of(const dwt_band_part *part)
{
    return dwt_rect_cells(part->rect, part->band->block_width_log2, part->band->block_height_log2);
}

static dwt_rows kept_block(const dwt_band_part *part, dwt_rect area)
{
    const dwt_rect whole = part->band->area;
    const size_t size = dwt_coefficient_size(part->component->coefficient_type);
    uint64_t before =
        (uint64_t)(area.y0 - whole.y0) * dwt_rect_width(whole) + (uint64_t)(area.x0 - whole.x0) * dwt_rect_height(area);
    for (const dwt_band *band = part->component->bands; band < part->band; band++)
        before += dwt_rect_area(band->area);
    return (dwt_rows){.data = part->kept + before * size,
                      .pitch = dwt_rect_width(area) * size,
                      .x0 = area.x0,
                      .y0 = area.y0,
                      .size = (uint8_t)size};
}

static void keep_block(const dwt_band_part *part, uint32_t column, uint32_t row)
{
    if (!part->rows || !part->kept)
        return;
    const dwt_rect area = dwt_block_area(part->band, column, row);
    const dwt_rows kept = kept_block(part, area);
    for (uint32_t y = area.y0; y < area.y1; y++)
        memcpy(dwt_rows_at(&kept, area.x0, y), dwt_rows_at(part->rows, area.x0, y), kept.pitch);
}

static dwt_block_samples samples_of(const dwt_band_part *part, uint32_t column, uint32_t row)
{
    const dwt_rect area = dwt_block_area(part->band, column, row);
    const dwt_rows rows = part->rows ? *part->rows : kept_block(part, area);
    return (dwt_block_samples){
        .coefficients = dwt_rows_at(&rows, area.x0, area.y0),
        .pitch = rows.pitch / rows.size,
        .width = dwt_rect_width(area),
        .height = dwt_rect_height(area),
        .type = part->component->coefficient_type,
        .orientation = part->band->orientation,
        .step = part->band->step,
        .planes = part->band->planes,
        .style = part->component->coding->style,
        .roi_shift = part->component->coding->roi_shift,
    };
}

static dwt_block encode_ht_block(const dwt_cpu_workspace *workspace, const dwt_block_samples *samples, dwt_slab *slab)
{
    return dwt_cpu_cleanup_record(slab, workspace->ht.encode(samples, slab->free, dwt_cpu_scratch(workspace)),
                                  samples->planes);
}

static void encode_classic_block(const dwt_cpu_workspace *workspace, const dwt_job *job, dwt_block *record,
                                 const dwt_block_samples *samples, dwt_slab *slab)
{
    dwt_classic_output output = {.room = slab->free, .wants_lengths = job->passes, .wants_gains = job->wants_gains};
    dwt_classic_encode(workspace->isa, samples, &output, dwt_cpu_scratch(workspace));
    dwt_cpu_record_classic_block(job, record, &output, output.room + 1);
    slab->free += 1 + output.length;
}

dwt_status dwt_cpu_make_room_for_passes(dwt_job *job, dwt_diag *diag)
{
    job->passes = NULL;
    if (!dwt_job_wants_passes(job))
        return DWT_OK;
    uint64_t count = 0;
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_tile_component *component = &job->plan.components[c];
        for (const dwt_band *band = component->bands; band < component->bands + component->band_count; band++) {
            for (uint64_t i = 0; i < dwt_rect_area(band->grid); i++) {
                job->blocks[band->first_block + i].first_detail = (uint32_t)count;
                count += dwt_passes_of_planes(band->planes);
            }
        }
    }
    return dwt_job_take_passes(job, count, diag);
}

bool dwt_cpu_encode_blocks(dwt_cpu_workspace *workspace, dwt_lane_queue *lanes, const dwt_band_part *part)
{
    assert(part->rows || part->kept);
    const dwt_rect cells = cells_of(part);
    const bool is_ht = part->component->coding->coder == DWT_CODER_HT;
    dwt_slab *slab = NULL;
    for (uint32_t row = cells.y0; row < cells.y1; row++) {
        for (uint32_t column = cells.x0; column < cells.x1; column++) {
            const dwt_block_samples samples = samples_of(part, column, row);
            dwt_block *block = &part->job->blocks[dwt_block_index(part->band, column, row)];
            if (is_ht || !lanes || !dwt_cpu_queue_block(lanes, part->job, block, &samples)) {
                slab = dwt_cpu_slab_with_room(workspace, slab, is_ht ? DWT_HT_BLOCK_ROOM : dwt_classic_room(&samples));
                if (!slab)
                    return false;
                if (is_ht)
                    *block = encode_ht_block(workspace, &samples, slab);
                else
                    encode_classic_block(workspace, part->job, block, &samples, slab);
            }
            keep_block(part, column, row);
        }
    }
    dwt_cpu_return_slab(workspace, slab);
    return !lanes || !lanes->is_refused;
}

static void survey_square(dwt_survey_part *counts, const dwt_band_part *part, dwt_rect square, uint32_t weight)
{
    const float inverse_step = 1.0f / part->band->step;
    const uint32_t width = dwt_rect_width(square);
    uint32_t bins[DWT_SURVEY_SIDE * DWT_SURVEY_SIDE] = {0}, *row = bins;
    for (uint32_t y = square.y0; y < square.y1; y++, row += DWT_SURVEY_SIDE) {
        const float *values = (const float *)dwt_rows_at(part->rows, square.x0, y);
        for (uint32_t x = 0; x < width; x++)
            row[x] = dwt_survey_bin(values[x], inverse_step);
    }
    dwt_survey_square(counts, bins, weight);
}

void dwt_cpu_survey_blocks(dwt_cpu_workspace *workspace, const dwt_band_part *part)
{
    const dwt_band *band = part->band;
    const dwt_rect blocks = cells_of(part);
    for (uint32_t row = blocks.y0; row < blocks.y1; row++)
        for (uint32_t column = blocks.x0; column < blocks.x1; column++)
            keep_block(part, column, row);

    const unsigned width_log2 = dwt_survey_side_log2(band->block_width_log2);
    const unsigned height_log2 = dwt_survey_side_log2(band->block_height_log2);
    const dwt_rect area = dwt_rect_of_cells(band->area, blocks, band->block_width_log2, band->block_height_log2);
    const dwt_rect squares = dwt_rect_cells(area, width_log2, height_log2);
    dwt_survey *survey = part->job->survey;
    const uint32_t spacing =
        dwt_survey_spacing(survey, dwt_band_level(part->component->coding, (uint32_t)(band - part->component->bands)));
    dwt_survey_part counts = {{{0}}};
    for (uint32_t y = squares.y0; y < squares.y1; y++) {
        for (uint64_t x = (uint64_t)squares.x0 + dwt_columns_to_surveyed(squares.x0, y, spacing); x < squares.x1;
             x += spacing) {
            const dwt_rect square = {(uint32_t)x, y, (uint32_t)x + 1, y + 1};
            survey_square(&counts, part, dwt_rect_of_cells(area, square, width_log2, height_log2), spacing);
        }
    }
    pthread_mutex_lock(&workspace->lock);
    for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++)
        for (unsigned bin = 0; bin < DWT_SURVEY_BINS; bin++)
            survey->counts[scale][bin] += counts.counts[scale][bin];
    pthread_mutex_unlock(&workspace->lock);
}

dwt_block_code dwt_cpu_code_of(const dwt_job *job, const dwt_block *block, unsigned style)
{
    const bool has_segments = !block->is_ht && dwt_style_has_segments(style);
    return (dwt_block_code){
        .bytes = block->length ? job->coded + block->offset : job->coded,
        .length = block->length,
        .refinement_length = block->refinement_length,
        .segment_lengths = has_segments ? job->segment_lengths + block->first_detail : NULL,
        .passes = block->passes,
        .missing_planes = block->missing_planes,
    };
}

static void flush_ht_blocks(dwt_block_queue *queue)
{
    queue->workspace->ht.decode_list(queue->listed, queue->count, dwt_cpu_scratch(queue->workspace));
    for (unsigned i = 0; i < queue->count; i++)
        dwt_cpu_record_verdict(queue->blocks[i], &queue->listed[i].samples, queue->listed[i].is_valid);
    queue->count = 0;
}

void dwt_cpu_flush_blocks(dwt_block_queue *queue)
{
    flush_ht_blocks(queue);
    if (queue->list && queue->list->count)
        dwt_cpu_flush_list(queue->list);
}

/* False if the block is better decoded at once. */
static bool list_block(dwt_block_list *list, const dwt_job *job, dwt_block *block, const dwt_block_samples *samples)
{
    const dwt_listed_block listed = {.code = dwt_cpu_code_of(job, block, samples->style), .samples = *samples};
    if (!dwt_is_worth_listing(&listed))
        return false;
    dwt_cpu_list_block(list, &listed, block);
    return true;
}

/* Whether a block's place in its ring holds zeros already, left by a whole block without passes. */
static bool follows_blank_block(const dwt_band_part *part, uint32_t column, uint32_t row)
{
    const dwt_band *band = part->band;
    const uint32_t period = part->rows->ring >> band->block_height_log2;
    return period && period << band->block_height_log2 == part->rows->ring && row - band->grid.y0 > period &&
           !part->job->blocks[dwt_block_index(band, column, row - period)].passes;
}

void dwt_cpu_decode_blocks(dwt_block_queue *queue, const dwt_band_part *part)
{
    assert(part->rows && queue->count < DWT_COUNT(queue->blocks));
    const size_t size = dwt_coefficient_size(part->component->coefficient_type);
    const dwt_rect cells = cells_of(part);
    for (uint32_t row = cells.y0; row < cells.y1; row++) {
        for (uint32_t column = cells.x0; column < cells.x1; column++) {
            const dwt_block_samples samples = samples_of(part, column, row);
            dwt_block *block = &part->job->blocks[dwt_block_index(part->band, column, row)];
            if (!block->passes && follows_blank_block(part, column, row))
                continue;
            const bool is_blank = !block->passes || block->damaged;
            if (queue->list && !is_blank && !block->is_ht && list_block(queue->list, part->job, block, &samples))
                continue;
            /* Stores that miss the cache wait one after another, so the place is fetched while bits are parsed. */
            for (uint32_t y = 0; y < samples.height && !block->is_ht; y++)
                dwt_prefetch(samples.coefficients, samples.width * size, (ptrdiff_t)(y * samples.pitch * size));
            if (is_blank) {
                dwt_cpu_clear_block(&samples);
                continue;
            }
            const dwt_block_code code = dwt_cpu_code_of(part->job, block, samples.style);
            if (!block->is_ht) {
                dwt_cpu_record_verdict(
                    block, &samples,
                    queue->workspace->classic.decode(&code, &samples, dwt_cpu_scratch(queue->workspace)));
                continue;
            }
            queue->blocks[queue->count] = block;
            queue->listed[queue->count++] = (dwt_listed_block){.code = code, .samples = samples};
            if (queue->count == DWT_COUNT(queue->blocks))
                flush_ht_blocks(queue);
        }
    }
}
