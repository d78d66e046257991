/*
 * The bare transform. Detail bands go straight to their places in the Mallat layout, and low bands wait in scratch
 * memory between lifts. A lift cannot work in place, so a call that does first copies its input.
 */
#include "lib/cuda/wavelet/bands.h"
#include "lib/cuda/wavelet/schedule.h"

enum {
    VALUE_SIZE = 4,
    LEAST_97_PAIR = 8 << 20,   /* samples */
    LONGEST_PITCH = INT32_MAX, /* that cudaMemcpy2DAsync() takes */
};

static dwt_rect whole_plane(const dwt_transform *shape)
{
    return (dwt_rect){0, 0, shape->width, shape->height};
}

/* A plane of one sample stays as it is. */
static uint32_t levels_that_count(const dwt_transform *shape)
{
    return DWT_MIN(shape->levels, dwt_bit_length(DWT_MAX(shape->width, shape->height) - 1));
}

static dwt_lift_array array_of(const void *data, dwt_strides strides)
{
    return (dwt_lift_array){(uintptr_t)data, (ptrdiff_t)strides.row, (ptrdiff_t)strides.plane};
}

static dwt_lift_level mallat_level(dwt_lift_array bands, dwt_rect span)
{
    const dwt_rect low = dwt_rect_reduce(span, 1);
    const uintptr_t right = (uintptr_t)low.x1 * VALUE_SIZE;
    const uintptr_t below = bands.origin + (uintptr_t)low.y1 * bands.row;
    return (dwt_lift_level){span, {bands.origin + right, below, below + right}, bands.row, bands.plane};
}

/* A width that is a multiple of 8 aligns the bands on the right, and keeps the edge from running through a lane. */
static bool is_unaligned(const dwt_lift_operands *lift)
{
    uintptr_t bits = lift->samples.origin | lift->samples.row | lift->samples.plane;
    bits |= lift->low.origin | lift->low.row | lift->low.plane;
    for (const dwt_lift_level *level = lift->levels; level < lift->levels + 2; level++)
        bits |= level->details[1] | level->row | level->plane | (uintptr_t)level->span.x1 * (VALUE_SIZE / 2);
    return bits % DWT_LIFT_ALIGNMENT != 0;
}

/* A 9/7 pair reaches 12 rows to each side, which is more than the short chunks of a small array are worth. */
static bool pairing_pays(const dwt_transform *shape, dwt_rect span)
{
    return shape->wavelet == DWT_WAVELET_53 || dwt_rect_area(span) * shape->planes >= LEAST_97_PAIR;
}

static dwt_status add_levels(dwt_schedule *schedule, const dwt_transform *shape, dwt_lift_array samples,
                             dwt_lift_array bands)
{
    const dwt_coefficient_type type = shape->wavelet == DWT_WAVELET_53 ? DWT_COEFFICIENT_I32 : DWT_COEFFICIENT_F32;
    const uint32_t levels = levels_that_count(shape);
    dwt_rect span = whole_plane(shape);
    for (uint32_t level = 0; level < levels;) {
        const bool pair = level + 1 < levels && pairing_pays(shape, span);
        dwt_cuda_lift lift = {.wanted = span, .planes = shape->planes, .lifting = {.samples = samples, .low = bands}};
        lift.lifting.prefetches = schedule->inverse && level > 0;
        for (unsigned depth = 0; depth <= pair; depth++, level++, span = dwt_rect_reduce(span, 1))
            lift.lifting.levels[depth] = mallat_level(bands, span);
        if (level < levels)
            DWT_TRY(dwt_take_array(schedule->workspace, span, VALUE_SIZE, shape->planes, &lift.lifting.low));
        const dwt_lift_form form = {pair ? DWT_LIFT_PAIR : DWT_LIFT_LEVEL, type,
                                    .unaligned = is_unaligned(&lift.lifting)};
        DWT_TRY(dwt_schedule_add(schedule, level, form, &lift));
        samples = lift.lifting.low;
    }
    return DWT_OK;
}

static dwt_status queue_copy(dwt_cuda_workspace *workspace, const dwt_cuda_queue *queue, const dwt_transform *shape,
                             dwt_lift_array source, dwt_lift_array target)
{
    dwt_schedule schedule = {.workspace = workspace};
    const dwt_cuda_lift lift = {
        .wanted = whole_plane(shape), .planes = shape->planes, .lifting = {.samples = source, .low = target}};
    DWT_TRY(dwt_schedule_add(&schedule, 0, (dwt_lift_form){.kind = DWT_LIFT_COPY}, &lift));
    return dwt_schedule_run(&schedule, queue);
}

static dwt_status queue_transform(dwt_cuda_workspace *workspace, const dwt_cuda_queue *queue,
                                  const dwt_transform_task *task, dwt_lift_array source, dwt_lift_array target)
{
    const dwt_transform *shape = &task->shape;
    const bool in_place = source.origin == target.origin;
    if (!levels_that_count(shape))
        return in_place ? DWT_OK : queue_copy(workspace, queue, shape, source, target);
    if (in_place) {
        DWT_TRY(dwt_take_array(workspace, whole_plane(shape), VALUE_SIZE, shape->planes, &source));
        DWT_TRY(queue_copy(workspace, queue, shape, target, source));
    }
    dwt_schedule schedule = {.workspace = workspace, .inverse = task->inverse};
    DWT_TRY(add_levels(&schedule, shape, task->inverse ? target : source, task->inverse ? source : target));
    return dwt_schedule_run(&schedule, queue);
}

/* The workspace's memory is still in use when the call returns, so whatever uses it next is made to wait. */
static dwt_status transform_on_device(dwt_cuda_workspace *workspace, const dwt_transform_task *task)
{
    dwt_cuda_queue queue = workspace->queue;
    queue.stream = task->stream;
    cudaCheckError(queue.diag, cudaStreamWaitEvent(queue.stream, workspace->scratch_idle, 0));
    const dwt_status status = queue_transform(workspace, &queue, task, array_of(task->source, task->shape.source),
                                              array_of(task->target, task->shape.target));
    cudaCheckError(queue.diag, cudaEventRecord(workspace->scratch_idle, queue.stream));
    cudaCheckError(queue.diag, cudaStreamWaitEvent(workspace->queue.stream, workspace->scratch_idle, 0));
    return status;
}

/* Copies between the host and the device in as few pieces as the strides allow. */
static dwt_status transfer(const dwt_cuda_queue *queue, const dwt_transform *shape, dwt_lift_array from,
                           dwt_lift_array to)
{
    const size_t width = (size_t)shape->width * VALUE_SIZE;
    const size_t rows = (size_t)shape->height * shape->planes;
    const bool by_row = from.row > LONGEST_PITCH || to.row > LONGEST_PITCH;
    const bool by_plane = from.plane != from.row * shape->height || to.plane != to.row * shape->height;
    const size_t piece = by_row ? 1 : by_plane ? shape->height : rows;
    for (size_t row = 0; row < rows; row += piece) {
        const size_t plane = row / shape->height, y = row % shape->height;
        const void *source = (const void *)(from.origin + plane * from.plane + y * from.row);
        void *target = (void *)(to.origin + plane * to.plane + y * to.row);
        if (piece == 1)
            cudaCheckError(queue->diag, cudaMemcpyAsync(target, source, width, cudaMemcpyDefault, queue->stream));
        else
            cudaCheckError(queue->diag, cudaMemcpy2DAsync(target, to.row, source, from.row, width, piece,
                                                          cudaMemcpyDefault, queue->stream));
    }
    return DWT_OK;
}

static dwt_status queue_staged(dwt_cuda_workspace *workspace, const dwt_transform_task *task)
{
    const dwt_transform *shape = &task->shape;
    dwt_lift_array source, target;
    DWT_TRY(dwt_take_array(workspace, whole_plane(shape), VALUE_SIZE, shape->planes, &source));
    DWT_TRY(dwt_take_array(workspace, whole_plane(shape), VALUE_SIZE, shape->planes, &target));
    DWT_TRY(transfer(&workspace->queue, shape, array_of(task->source, shape->source), source));
    DWT_TRY(queue_transform(workspace, &workspace->queue, task, source, target));
    return transfer(&workspace->queue, shape, target, array_of(task->target, shape->target));
}

dwt_status dwt_cuda_transform(dwt_cuda_workspace *workspace, const dwt_transform_task *task)
{
    if (task->shape.memory != DWT_MEMORY_HOST)
        return transform_on_device(workspace, task);
    /* Even after a failure, nothing may go on using the caller's memory. */
    const dwt_status status = queue_staged(workspace, task);
    DWT_TRY(dwt_cuda_wait(workspace));
    return status;
}
