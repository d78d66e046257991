/*
 * The bare transform. Detail bands go straight to their places in the Mallat layout, and low bands wait in scratch
 * memory between passes. A pass cannot work in place, so a call that does first copies its input.
 */
#include "lib/cuda/wavelet/bands.h"
#include "lib/cuda/wavelet/schedule.h"

enum {
    VALUE_SIZE = 4,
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

static dwt_pass_array array_of(const void *data, dwt_strides strides)
{
    return (dwt_pass_array){(uintptr_t)data, (ptrdiff_t)strides.row, (ptrdiff_t)strides.plane};
}

static dwt_pass_level mallat_level(dwt_pass_array bands, dwt_rect span)
{
    const dwt_rect low = dwt_rect_reduce(span, 1);
    const uintptr_t right = (uintptr_t)low.x1 * VALUE_SIZE;
    const uintptr_t below = bands.origin + (uintptr_t)low.y1 * bands.row;
    return (dwt_pass_level){span, {bands.origin + right, below, below + right}, bands.row, bands.plane};
}

static dwt_pass_access access_to(const dwt_pass_lifting *pass)
{
    uintptr_t bits = pass->samples.origin | pass->samples.row | pass->samples.plane;
    bits |= pass->low.origin | pass->low.row | pass->low.plane;
    for (const dwt_pass_level *level = pass->levels; level < pass->levels + 2; level++)
        bits |= level->details[0] | level->details[1] | level->row | level->plane;
    return bits % DWT_PASS_ALIGNMENT ? DWT_ACCESS_UNALIGNED : DWT_ACCESS_ALIGNED;
}

static dwt_cuda_pass *add_pass(dwt_schedule *schedule, const dwt_transform *shape, uint32_t level, dwt_pass_kind kind)
{
    const dwt_coefficient_type type = shape->wavelet == DWT_WAVELET_53 ? DWT_COEFFICIENT_I32 : DWT_COEFFICIENT_F32;
    dwt_cuda_pass *pass = dwt_schedule_add(schedule, level, kind, type);
    if (pass) {
        pass->wanted = dwt_rect_reduce(whole_plane(shape), level);
        pass->planes = shape->planes;
    }
    return pass;
}

static dwt_status add_levels(dwt_schedule *schedule, const dwt_transform *shape, dwt_pass_array samples,
                             dwt_pass_array bands)
{
    const uint32_t levels = levels_that_count(shape);
    dwt_rect span = whole_plane(shape);
    for (uint32_t level = 0; level < levels;) {
        const bool pair = level + 1 < levels && dwt_levels_pair_up(span, dwt_rect_reduce(span, 1));
        dwt_cuda_pass *pass = add_pass(schedule, shape, level, pair ? DWT_PASS_PAIR : DWT_PASS_LEVEL);
        if (!pass)
            return schedule->session->queue.diag->status;
        dwt_pass_lifting *lifting = &pass->lifting;
        for (unsigned depth = 0; depth <= pair; depth++, level++, span = dwt_rect_reduce(span, 1))
            lifting->levels[depth] = mallat_level(bands, span);
        lifting->samples = samples;
        lifting->low = bands;
        if (level < levels)
            DWT_TRY(dwt_take_array(schedule->session, span, VALUE_SIZE, shape->planes, &lifting->low));
        lifting->access = access_to(lifting);
        samples = lifting->low;
    }
    return DWT_OK;
}

static dwt_status queue_copy(dwt_cuda_session *session, const dwt_cuda_queue *queue, const dwt_transform *shape,
                             dwt_pass_array source, dwt_pass_array target)
{
    dwt_schedule schedule = {.session = session};
    dwt_cuda_pass *pass = add_pass(&schedule, shape, 0, DWT_PASS_COPY);
    if (!pass)
        return queue->diag->status;
    pass->lifting.samples = source;
    pass->lifting.low = target;
    return dwt_schedule_run(&schedule, queue);
}

static dwt_status queue_transform(dwt_cuda_session *session, const dwt_cuda_queue *queue,
                                  const dwt_transform_task *task, dwt_pass_array source, dwt_pass_array target)
{
    const dwt_transform *shape = &task->shape;
    const bool in_place = source.origin == target.origin;
    if (!levels_that_count(shape))
        return in_place ? DWT_OK : queue_copy(session, queue, shape, source, target);
    if (in_place) {
        DWT_TRY(dwt_take_array(session, whole_plane(shape), VALUE_SIZE, shape->planes, &source));
        DWT_TRY(queue_copy(session, queue, shape, target, source));
    }
    dwt_schedule schedule = {.session = session, .inverse = task->inverse};
    DWT_TRY(add_levels(&schedule, shape, task->inverse ? target : source, task->inverse ? source : target));
    return dwt_schedule_run(&schedule, queue);
}

static dwt_status follow(cudaStream_t follower, cudaStream_t leader, dwt_diag *diag)
{
    cudaEvent_t event;
    cudaCheckError(diag, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    cudaError_t ordering = cudaEventRecord(event, leader);
    if (ordering == cudaSuccess)
        ordering = cudaStreamWaitEvent(follower, event, 0);
    cudaCheckError(diag, cudaEventDestroy(event));
    cudaCheckError(diag, ordering);
    return DWT_OK;
}

/* The session's memory is still in use when the call returns, so whatever uses it next is made to wait. */
static dwt_status transform_on_device(dwt_cuda_session *session, const dwt_transform_task *task)
{
    dwt_cuda_queue queue = session->queue;
    queue.stream = task->stream;
    DWT_TRY(follow(queue.stream, session->queue.stream, queue.diag));
    const dwt_status status = queue_transform(session, &queue, task, array_of(task->source, task->shape.source),
                                              array_of(task->target, task->shape.target));
    DWT_TRY(follow(session->queue.stream, queue.stream, queue.diag));
    return status;
}

/* Copies between the host and the device in as few pieces as the strides allow. */
static dwt_status transfer(const dwt_cuda_queue *queue, const dwt_transform *shape, dwt_pass_array from,
                           dwt_pass_array to)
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

static dwt_status queue_staged(dwt_cuda_session *session, const dwt_transform_task *task)
{
    const dwt_transform *shape = &task->shape;
    dwt_pass_array source, target;
    DWT_TRY(dwt_take_array(session, whole_plane(shape), VALUE_SIZE, shape->planes, &source));
    DWT_TRY(dwt_take_array(session, whole_plane(shape), VALUE_SIZE, shape->planes, &target));
    DWT_TRY(transfer(&session->queue, shape, array_of(task->source, shape->source), source));
    DWT_TRY(queue_transform(session, &session->queue, task, source, target));
    return transfer(&session->queue, shape, target, array_of(task->target, shape->target));
}

dwt_status dwt_cuda_transform(dwt_cuda_session *session, const dwt_transform_task *task)
{
    if (task->shape.memory != DWT_MEMORY_HOST)
        return transform_on_device(session, task);
    /* Even after a failure, nothing may go on using the caller's memory. */
    const dwt_status status = queue_staged(session, task);
    DWT_TRY(dwt_cuda_wait(session));
    return status;
}
