/* Measuring samples and coefficients on the device. */
#include <string.h>

#include "kernels/cuda/range.h"
#include "kernels/cuda/squared_error.h"
#include "kernels/cuda/survey.h"
#include "lib/cuda/group.h"
#include "lib/plan/steps.h"

dwt_status dwt_cuda_find_ranges(dwt_cuda_workspace *workspace, dwt_range_task *tasks, uint32_t count)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    const size_t size = count * sizeof *tasks;
    dwt_range_task *pinned = dwt_cuda_take_pinned(workspace, count, sizeof *tasks);
    dwt_range_task *device =
        pinned ? dwt_cuda_upload(workspace, memcpy(pinned, tasks, size), count, sizeof *tasks) : NULL;
    if (!device)
        return queue->diag->status;
    uint32_t most_rows = 0;
    for (uint32_t i = 0; i < count; i++)
        most_rows = DWT_MAX(most_rows, tasks[i].height);
    DWT_TRY(dwt_cuda_launch_ranges(queue, device, count, most_rows));
    cudaCheckError(queue->diag, cudaMemcpyAsync(pinned, device, size, cudaMemcpyDeviceToHost, queue->stream));
    DWT_TRY(dwt_cuda_wait(workspace));
    memcpy(tasks, pinned, size);
    return DWT_OK;
}

dwt_status dwt_cuda_squared_error(dwt_cuda_workspace *workspace, const dwt_error_task *tasks, size_t count,
                                  dwt_error_sum *sums)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    const uint64_t rows = tasks[count - 1].first_row + tasks[count - 1].height;
    dwt_error_sum *pinned_sums = dwt_cuda_take_pinned(workspace, rows, sizeof *sums);
    dwt_error_task *pinned = dwt_cuda_take_pinned(workspace, count, sizeof *tasks);
    const dwt_error_task *device =
        pinned ? dwt_cuda_upload(workspace, memcpy(pinned, tasks, count * sizeof *tasks), count, sizeof *tasks) : NULL;
    if (!pinned_sums || !device)
        return queue->diag->status;
    DWT_TRY(dwt_cuda_launch_squared_error(queue, device, (uint32_t)count, rows, pinned_sums));
    DWT_TRY(dwt_cuda_wait(workspace));
    memcpy(sums, pinned_sums, rows * sizeof *sums);
    return DWT_OK;
}

/* Returns its visits. */
static uint64_t describe_band(const dwt_cuda_walk *walk, uint64_t first_visit, dwt_cuda_surveyed_band *surveyed)
{
    const dwt_band *band = walk->band;
    const unsigned width_log2 = dwt_survey_side_log2(band->block_width_log2);
    const unsigned height_log2 = dwt_survey_side_log2(band->block_height_log2);
    const dwt_rect squares = dwt_rect_cells(band->area, width_log2, height_log2);
    const uint32_t spacing =
        dwt_survey_spacing(dwt_band_level(walk->component->coding, (uint32_t)(band - walk->component->bands)));
    *surveyed = (dwt_cuda_surveyed_band){
        .corner = (const float *)walk->place->data,
        .first_visit = first_visit,
        .area = band->area,
        .pitch = walk->place->pitch,
        .visits_a_row = DIVANDRND(dwt_rect_width(squares), spacing),
        .inverse_step = 1.0f / band->step,
        .width_log2 = (uint8_t)width_log2,
        .height_log2 = (uint8_t)height_log2,
        .spacing = (uint8_t)spacing,
    };
    return (uint64_t)surveyed->visits_a_row * dwt_rect_height(squares);
}

dwt_status dwt_cuda_survey(dwt_cuda_workspace *workspace, const dwt_cuda_group *group, dwt_survey *survey)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    uint32_t count = 0;
    for (size_t j = 0; j < group->count; j++)
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);)
            count += walk.block_count > 0;
    /* The zeroed counts go to the device along with the bands. */
    const size_t size = sizeof(dwt_survey) + count * sizeof(dwt_cuda_surveyed_band);
    dwt_survey *pinned = dwt_cuda_take_pinned(workspace, size, 1);
    if (!pinned)
        return queue->diag->status;
    memset(pinned, 0, sizeof *pinned);
    dwt_cuda_surveyed_band *next = (dwt_cuda_surveyed_band *)(pinned + 1);
    uint64_t visits = 0;
    for (size_t j = 0; j < group->count; j++)
        for (dwt_cuda_walk walk = {.job = &group->jobs[j]}; dwt_cuda_next_band(&walk);)
            visits += walk.block_count ? describe_band(&walk, visits, next++) : 0;

    DWT_TRY(dwt_cuda_begin_stage(workspace, DWT_STAGE_BLOCKS));
    dwt_survey *device = dwt_cuda_upload(workspace, pinned, size, 1);
    if (!device)
        return queue->diag->status;
    DWT_TRY(dwt_cuda_launch_survey(queue, (const dwt_cuda_surveyed_band *)(device + 1), count, visits, device));
    cudaCheckError(queue->diag, cudaMemcpyAsync(pinned, device, sizeof *pinned, cudaMemcpyDeviceToHost, queue->stream));
    DWT_TRY(dwt_cuda_finish(workspace));
    for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++)
        for (unsigned bin = 0; bin < DWT_SURVEY_BINS; bin++)
            if (pinned->counts[scale][bin])
                __atomic_fetch_add(&survey->counts[scale][bin], pinned->counts[scale][bin], __ATOMIC_RELAXED);
    return DWT_OK;
}
