#include "lib/encode/distortion.h"

#include <assert.h>

#include "kernels/common/passes.h"
#include "lib/schedule/image.h"
#include "lib/schedule/submit.h"

static unsigned passes_kept(const dwt_job *job, uint32_t block, uint32_t layer)
{
    const uint32_t layers = job->plan.coding->layers;
    return job->layer_passes ? job->layer_passes[(size_t)block * layers + layer] : job->blocks[block].passes;
}

static uint32_t *list_segments(uint32_t *lengths, const dwt_pass *passes, unsigned count, unsigned style)
{
    uint32_t start = 0;
    for (unsigned pass = 0; pass < count; pass++) {
        if (pass + 1 == count || dwt_pass_ends_segment(style, pass)) {
            *lengths++ = passes[pass].length - start;
            start = passes[pass].length;
        }
    }
    return lengths;
}

/* Makes the job's assembly its blocks' bytes alone, and `twin` the job that decodes them. */
static bool lay_out_blocks(dwt_job *job, uint32_t layer, dwt_job *twin, dwt_arena *arena)
{
    const uint32_t count = job->plan.block_count;
    const unsigned style = job->plan.components->coding->style;
    size_t most_segments = 0;
    for (uint32_t i = 0; dwt_style_has_segments(style) && i < count; i++)
        most_segments += job->blocks[i].passes;
    dwt_assembly *assembly = &job->assembly;
    *assembly = (dwt_assembly){.runs = dwt_arena_take(arena, count, sizeof(dwt_run))};
    twin->blocks = dwt_arena_take_zeroed(arena, count, sizeof(dwt_block));
    uint32_t *segments = twin->segment_lengths = dwt_arena_take(arena, most_segments, sizeof(uint32_t));
    if (!assembly->runs || !twin->blocks || !segments)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const unsigned kept = passes_kept(job, i, layer);
        if (!kept)
            continue;
        dwt_block *block = &twin->blocks[i];
        *block = job->blocks[i];
        block->offset = assembly->size;
        block->passes = (uint8_t)kept;
        if (job->passes) {
            const dwt_pass *passes = job->passes + block->first_detail;
            block->length = passes[kept - 1].length;
            block->first_detail = (uint32_t)(segments - twin->segment_lengths);
            segments = dwt_style_has_segments(style) ? list_segments(segments, passes, kept, style) : segments;
        }
        if (block->length)
            assembly->runs[assembly->run_count++] = (dwt_run){i, 0, block->length};
        assembly->size += block->length;
    }
    twin->coded_size = assembly->size;
    return true;
}

/* The bytes pass from the job to its twin in the back end's own memory. */
static dwt_status place_bytes(dwt_worker *worker, dwt_workspace *decoder, dwt_job *job, dwt_job *twin, dwt_diag *diag)
{
    const dwt_backend_ops *backend = worker->runtime->backend;
    const size_t size = (twin->coded_size / DWT_CODED_MARGIN + 1) * DWT_CODED_MARGIN;
    void *bytes;
    if (backend->memory == DWT_MEMORY_DEVICE)
        DWT_TRY(backend->take_component_buffer(decoder, size, &bytes, diag));
    else if (!(bytes = dwt_arena_take(&worker->trial_arena, size, 1)))
        return dwt_out_of_memory(diag);
    twin->coded_buffer = twin->coded = job->destination = bytes;
    twin->coded_memory = job->coded_memory = backend->memory;
    return DWT_OK;
}

/* The comparisons of a group: one for each component of each tile that has samples. */
typedef struct comparison {
    dwt_error_task *tasks;
    struct tally {
        double *error, peak;
    } * tallies; /* for each task */
    size_t count;
    uint64_t rows;
} comparison;

/* Gives the twin room for its pixels, and lists them beside those of its job. */
static dwt_status place_pixels(dwt_worker *worker, const dwt_job *job, dwt_job *twin, double *error, comparison *list,
                               dwt_diag *diag)
{
    dwt_arena *arena = &worker->trial_arena;
    twin->pixels = dwt_arena_take_zeroed(arena, twin->plan.component_count, sizeof(dwt_view));
    if (!twin->pixels)
        return dwt_out_of_memory(diag);
    for (uint32_t c = 0; c < twin->plan.component_count; c++) {
        const dwt_sampling sampling = twin->plan.components[c].sampling;
        const dwt_rect window = dwt_component_window(&twin->plan.components[c]);
        if (dwt_rect_is_empty(window))
            continue;
        DWT_TRY(dwt_take_component_buffer(worker, DWT_WORKSPACE_TRIAL, twin->memory, arena, sampling, window,
                                          &twin->pixels[c], diag));
        list->tallies[list->count] = (struct tally){error, (double)(((uint32_t)1 << sampling.bits) - 1)};
        list->tasks[list->count++] = (dwt_error_task){job->pixels[c], twin->pixels[c], dwt_rect_width(window),
                                                      dwt_rect_height(window), list->rows};
        list->rows += dwt_rect_height(window);
    }
    return DWT_OK;
}

dwt_status dwt_measure_distortion(dwt_worker *worker, const dwt_distortion_task *tasks, size_t count, dwt_diag *diag)
{
    assert(worker->count > 0);
    const dwt_backend_ops *backend = worker->runtime->backend;
    const dwt_memory memory = worker->jobs[0]->memory;
    const dwt_backend_ops *measurer = worker->runtime->backend_in[memory];
    dwt_workspace *decoder, *measuring;
    DWT_TRY(dwt_workspace_for(worker, backend, DWT_WORKSPACE_TRIAL, &decoder, diag));
    DWT_TRY(dwt_workspace_for(worker, measurer, DWT_WORKSPACE_TRIAL, &measuring, diag));
    dwt_recycle_component_buffers(worker, DWT_WORKSPACE_TRIAL);

    dwt_arena *arena = &worker->trial_arena;
    dwt_arena_reset(arena);
    size_t components = 0;
    for (size_t i = 0; i < worker->count; i++) {
        components += worker->jobs[i]->plan.component_count;
        worker->jobs[i]->destination = NULL;
    }
    comparison list = {.tasks = dwt_arena_take(arena, components, sizeof(dwt_error_task)),
                       .tallies = dwt_arena_take(arena, components, sizeof(struct tally))};
    dwt_job *twin = dwt_arena_take(arena, worker->count, sizeof(dwt_job));
    dwt_job **twins = dwt_arena_take(arena, worker->count, sizeof(dwt_job *));
    if (!list.tasks || !list.tallies || !twin || !twins)
        return dwt_out_of_memory(diag);
    size_t twin_count = 0;
    for (const dwt_distortion_task *task = tasks; task < tasks + count; task++) {
        for (size_t i = task->jobs.first; i < task->jobs.end; i++, twin++) {
            dwt_job *job = worker->jobs[i];
            *twin = (dwt_job){.plan = job->plan, .arena = job->arena, .memory = memory};
            twins[twin_count++] = twin;
            if (!lay_out_blocks(job, task->last_layer, twin, arena))
                return dwt_out_of_memory(diag);
            DWT_TRY(place_bytes(worker, decoder, job, twin, diag));
            DWT_TRY(place_pixels(worker, job, twin, task->error, &list, diag));
        }
    }
    if (!list.count)
        return DWT_OK;
    dwt_error_sum *sums = dwt_arena_take(arena, list.rows, sizeof *sums);
    if (!sums)
        return dwt_out_of_memory(diag);

    if (!dwt_resubmit_group(worker, backend->gather))
        return worker->slots[tasks->jobs.first]->item->diag.status;
    DWT_TRY(backend->decode(decoder, twins, twin_count, diag));
    DWT_TRY(measurer->squared_error(measuring, list.tasks, list.count, sums, diag));
    /* Floats are added on the host and in one order, so the total is the same on every back end. */
    for (size_t i = 0; i < list.count; i++) {
        const struct tally tally = list.tallies[i];
        for (uint32_t y = 0; y < list.tasks[i].height; y++)
            *tally.error += dwt_error_value(*sums++) / (tally.peak * tally.peak);
    }
    return DWT_OK;
}
