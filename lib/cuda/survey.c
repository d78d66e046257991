#include "lib/cuda/survey.h"

#include <string.h>

#include "lib/plan/steps.h"

/* Returns its visits. */
static uint64_t describe_band(const dwt_cuda_walk *walk, uint64_t first_visit, dwt_cuda_surveyed_band *surveyed)
{
    const dwt_band *band = walk->band;
    const unsigned width_log2 = dwt_survey_side_log2(band->block_width_log2);
    const unsigned height_log2 = dwt_survey_side_log2(band->block_height_log2);
    const dwt_rect squares = dwt_rect_cells(band->area, width_log2, height_log2);
    const uint32_t spacing = dwt_survey_spacing(
        walk->job->job->survey, dwt_band_level(walk->component->coding, (uint32_t)(band - walk->component->bands)));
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

/* Lists the surveys, and returns how many bands they have. */
static uint32_t find_surveys(const dwt_cuda_group *group, dwt_cuda_surveys *surveys)
{
    uint32_t bands = 0;
    for (const dwt_cuda_job *job = group->jobs; job < group->jobs + group->count; job++) {
        dwt_survey *survey = job->job->survey;
        if (survey && (!surveys->count || surveys->wholes[surveys->count - 1] != survey))
            surveys->wholes[surveys->count++] = survey;
        for (dwt_cuda_walk walk = {.job = job}; survey && dwt_cuda_next_band(&walk);)
            bands += walk.block_count > 0;
    }
    return bands;
}

/* Returns the most visits that a picture has. */
static uint64_t describe_pictures(const dwt_cuda_group *group, const dwt_cuda_surveys *surveys,
                                  dwt_cuda_surveyed_band *bands)
{
    memset(surveys->pictures, 0, surveys->count * sizeof *surveys->pictures);
    uint64_t most_visits = 0;
    uint32_t index = 0, next_band = 0;
    for (const dwt_cuda_job *job = group->jobs; job < group->jobs + group->count; job++) {
        if (!job->job->survey)
            continue;
        if (job->job->survey != surveys->wholes[index])
            surveys->pictures[++index].first_band = next_band;
        dwt_cuda_surveyed_picture *picture = &surveys->pictures[index];
        for (dwt_cuda_walk walk = {.job = job}; dwt_cuda_next_band(&walk);)
            if (walk.block_count)
                picture->visits += describe_band(&walk, picture->visits, &bands[next_band++]);
        picture->band_count = next_band - picture->first_band;
        most_visits = DWT_MAX(most_visits, picture->visits);
    }
    return most_visits;
}

dwt_status dwt_cuda_queue_surveys(dwt_cuda_workspace *workspace, const dwt_cuda_group *group, dwt_cuda_surveys *surveys)
{
    const dwt_cuda_queue *queue = &workspace->queue;
    *surveys = (dwt_cuda_surveys){.wholes = dwt_cuda_take_host(workspace, group->count, sizeof(dwt_survey *))};
    if (!surveys->wholes)
        return queue->diag->status;
    const uint32_t band_count = find_surveys(group, surveys), count = surveys->count;
    if (!count)
        return DWT_OK;

    /* The zeroed counts go to the device along with the bands. */
    const size_t size = count * sizeof *surveys->pictures, table = size + band_count * sizeof(dwt_cuda_surveyed_band);
    surveys->pictures = dwt_cuda_take_pinned(workspace, table, 1);
    if (!surveys->pictures)
        return queue->diag->status;
    const uint64_t most_visits =
        describe_pictures(group, surveys, (dwt_cuda_surveyed_band *)(surveys->pictures + count));
    dwt_cuda_surveyed_picture *device = dwt_cuda_upload(workspace, surveys->pictures, table, 1);
    if (!device)
        return queue->diag->status;
    DWT_TRY(
        dwt_cuda_launch_survey(queue, device, count, (const dwt_cuda_surveyed_band *)(device + count), most_visits));
    cudaCheckError(queue->diag,
                   cudaMemcpyAsync(surveys->pictures, device, size, cudaMemcpyDeviceToHost, queue->stream));
    return DWT_OK;
}

void dwt_cuda_add_surveys(const dwt_cuda_surveys *surveys)
{
    for (uint32_t i = 0; i < surveys->count; i++) {
        const dwt_survey *part = &surveys->pictures[i].survey;
        for (unsigned scale = 0; scale < DWT_SURVEY_SCALES; scale++)
            for (unsigned bin = 0; bin < DWT_SURVEY_BINS; bin++)
                if (part->counts[scale][bin])
                    __atomic_fetch_add(&surveys->wholes[i]->counts[scale][bin], part->counts[scale][bin],
                                       __ATOMIC_RELAXED);
    }
}
