/* The bare transforms: each plane is one decomposition, whose bands are rectangles of the Mallat layout. */
#include <string.h>

#include "lib/cpu/calls.h"
#include "lib/cpu/decompose.h"

enum {
    SAMPLE_BYTES = 4,
    SAMPLES_A_GROUP_OF_WORK = 2,
    ROWS_A_COPY = 64,
};

typedef struct plane_copy {
    dwt_rows from, to;
    uint32_t width, height;
} plane_copy;

static void copy_rows(void *user, size_t index, unsigned thread)
{
    (void)thread;
    const plane_copy *copy = user;
    const size_t end = DWT_MIN((index + 1) * ROWS_A_COPY, copy->height);
    for (uint32_t y = (uint32_t)(index * ROWS_A_COPY); y < end; y++)
        memcpy(dwt_rows_at(&copy->to, 0, y), dwt_rows_at(&copy->from, 0, y), (size_t)copy->width * SAMPLE_BYTES);
}

/* Patches read what others write, so a transform in place works from a copy. */
static bool move_to_scratch(dwt_rows *plane, const dwt_transform *shape, const dwt_thread_budget *budget)
{
    plane_copy copy = {*plane, *plane, shape->width, shape->height};
    copy.to.pitch = (size_t)shape->width * SAMPLE_BYTES;
    copy.to.data = dwt_cpu_take(budget->workspace, budget->arena, shape->height, copy.to.pitch);
    if (!copy.to.data)
        return false;
    dwt_pool_run(budget->workspace->options.pool, budget->threads, DIVANDRND(shape->height, ROWS_A_COPY), copy_rows,
                 &copy);
    *plane = copy.to;
    return true;
}

static void describe_levels(dwt_decomposition *decomposition, const dwt_transform *shape, const dwt_rows *mallat)
{
    dwt_rect area = {0, 0, shape->width, shape->height};
    for (uint32_t depth = 0; depth < decomposition->depths; depth++) {
        dwt_decomposition_level *level = &decomposition->at_depth[depth];
        level->span = level->wanted = area;
        area = dwt_rect_band(area, DWT_BAND_LL);
        for (unsigned orientation = depth + 1 < decomposition->depths; orientation < 4; orientation++) {
            dwt_rows *rows = &level->rows[0][orientation];
            *rows = *mallat;
            if (!dwt_rect_is_empty(dwt_rect_band(level->span, orientation)))
                rows->data = dwt_rows_at(mallat, orientation & 1 ? area.x1 : 0, orientation & 2 ? area.y1 : 0);
        }
    }
}

static dwt_rows plane_of(const void *stack, dwt_strides strides, size_t index)
{
    return (dwt_rows){.data = (uint8_t *)stack + index * strides.plane, .pitch = strides.row, .size = SAMPLE_BYTES};
}

static bool run_plane(const void *user, const dwt_component_group *group, const dwt_thread_budget *budget)
{
    const dwt_transform_task *task = user;
    const dwt_transform *shape = &task->shape;
    dwt_rows source = plane_of(task->source, shape->source, group->item);
    const dwt_rows target = plane_of(task->target, shape->target, group->item);
    if (task->source == task->target && !move_to_scratch(&source, shape, budget))
        return false;
    /* A single sample stays as it is, however many levels follow. */
    const uint32_t levels = DWT_MIN(shape->levels, dwt_bit_length(DWT_MAX(shape->width, shape->height) - 1));
    const dwt_coefficient_type type = shape->wavelet == DWT_WAVELET_53 ? DWT_COEFFICIENT_I32 : DWT_COEFFICIENT_F32;
    dwt_decomposition decomposition = {
        .kernels = dwt_line_kernels_for(type, budget->workspace->isa),
        .inverse = task->inverse,
        .members = 1,
        .levels = {levels},
        .depths = DWT_MAX(levels, 1),
        .plane = task->inverse ? target : source,
    };
    if (!dwt_take_levels(&decomposition, budget))
        return false;
    describe_levels(&decomposition, shape, task->inverse ? &source : &target);
    return dwt_run_decomposition(&decomposition, budget);
}

dwt_status dwt_cpu_transform(dwt_workspace *workspace, const dwt_transform_task *task, dwt_diag *diag)
{
    dwt_cpu_workspace *cpu = dwt_cpu_workspace_of(workspace);
    const dwt_transform *shape = &task->shape;
    dwt_component_group *groups = dwt_cpu_new_list(cpu, shape->planes, sizeof *groups);
    if (!groups)
        return dwt_cpu_refusal(cpu, diag);
    for (uint32_t i = 0; i < shape->planes; i++)
        groups[i] =
            (dwt_component_group){.work = (uint64_t)shape->width * shape->height / SAMPLES_A_GROUP_OF_WORK, .item = i};
    return dwt_cpu_run_groups(cpu, groups, shape->planes, run_plane, task, diag);
}
