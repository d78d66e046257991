/* The bare transforms: checking a call and passing it to a back end. */
#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/schedule/image.h"

enum {
    SAMPLE_SIZE = 4
};

/* Fills in the strides, and gives the bytes from the array's first sample to past its last. */
static dwt_status measure_array(const dwt_transform *shape, const char *name, const void *data, dwt_strides *strides,
                                size_t *extent, dwt_diag *diag)
{
    const size_t row = (size_t)shape->width * SAMPLE_SIZE;
    if (!data)
        return dwt_invalid(diag, "the %s is NULL", name);
    if (!strides->row)
        strides->row = row;
    if (strides->row < row)
        return dwt_invalid(diag, "the %s's row stride of %zu bytes is below the %zu of a row", name, strides->row, row);
    size_t plane;
    if (__builtin_mul_overflow(strides->row, shape->height, &plane) ||
        __builtin_mul_overflow(DWT_MAX(strides->plane, plane), shape->planes, extent) || *extent > PTRDIFF_MAX)
        return dwt_invalid(diag, "the %s is larger than memory can be", name);
    if (!strides->plane)
        strides->plane = plane;
    plane -= strides->row - row;
    if (shape->planes > 1 && strides->plane < plane)
        return dwt_invalid(diag, "the %s's plane stride of %zu bytes is below the %zu of a plane", name, strides->plane,
                           plane);
    if (((uintptr_t)data | strides->row | strides->plane) % SAMPLE_SIZE)
        return dwt_invalid(diag, "the %s's pointer and strides must be multiples of %d bytes", name, SAMPLE_SIZE);
    *extent = strides->plane * (shape->planes - 1) + plane;
    return DWT_OK;
}

static dwt_status check_arrays(dwt_transform_task *task, dwt_diag *diag)
{
    dwt_transform *shape = &task->shape;
    size_t source_size;
    size_t target_size;
    DWT_TRY(measure_array(shape, "source", task->source, &shape->source, &source_size, diag));
    DWT_TRY(measure_array(shape, "target", task->target, &shape->target, &target_size, diag));
    const uintptr_t source = (uintptr_t)task->source;
    const uintptr_t target = (uintptr_t)task->target;
    const bool same = source == target && shape->source.row == shape->target.row &&
                      (shape->planes == 1 || shape->source.plane == shape->target.plane);
    if (!same && source < target + target_size && target < source + source_size)
        return dwt_invalid(diag, "the source and the target overlap without being the same array");
    return DWT_OK;
}

static dwt_status check_shape(const dwt_transform *shape, dwt_diag *diag)
{
    if ((unsigned)shape->wavelet > DWT_WAVELET_97)
        return dwt_invalid(diag, "there is no wavelet %d", (int)shape->wavelet);
    if (shape->levels > DWT_MAX_LEVELS)
        return dwt_invalid(diag, "%u levels: at most %d are allowed", shape->levels, DWT_MAX_LEVELS);
    if (!shape->width || !shape->height || !shape->planes)
        return dwt_invalid(diag, "the array is empty: %u planes of %ux%u", shape->planes, shape->width, shape->height);
    return dwt_check_memory_kind(shape->memory, diag);
}

static dwt_status run_transform(dwt_context *context, const dwt_transform *callers, bool inverse, const void *source,
                                void *target)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_worker *worker = dwt_first_worker(context);
    dwt_transform_task task = {DWT_TRANSFORM_DEFAULTS, inverse, source, target, context->runtime.stream};
    const dwt_transform *shape = &task.shape;
    DWT_TRY(dwt_copy_in(&task.shape, callers, "dwt_transform", diag));
    DWT_TRY(check_shape(shape, diag));
    DWT_TRY(dwt_check_pixel_limit(&context->runtime, shape->width, shape->height, diag));
    DWT_TRY(check_arrays(&task, diag));

    const bool on_device = shape->memory == DWT_MEMORY_DEVICE;
    const dwt_workload work = {DWT_WORK_TRANSFORM, (double)shape->width * shape->height * shape->planes,
                               .on_device = on_device};
    DWT_TRY(dwt_select_backend(worker, &work));
    if (on_device) {
        DWT_TRY(dwt_check_device_memory(worker, source, diag));
        DWT_TRY(dwt_check_device_memory(worker, target, diag));
    } else {
        DWT_TRY(dwt_await_stream(worker));
    }
    const dwt_backend_ops *backend = context->runtime.backend;
    dwt_workspace *workspace;
    DWT_TRY(dwt_workspace_for(worker, backend, DWT_WORKSPACE_MAIN, &workspace, diag));
    return backend->transform(workspace, &task, diag);
}

dwt_status dwt_forward(dwt_context *context, const dwt_transform *transform, const void *source, void *target)
{
    return DWT_CALL(context, run_transform(context, transform, false, source, target));
}

dwt_status dwt_inverse(dwt_context *context, const dwt_transform *transform, const void *source, void *target)
{
    return DWT_CALL(context, run_transform(context, transform, true, source, target));
}

dwt_region dwt_band_region(const dwt_transform *transform, uint32_t level, dwt_orientation orientation)
{
    dwt_transform shape = DWT_TRANSFORM_DEFAULTS;
    dwt_diag ignored = {0};
    if (dwt_copy_in(&shape, transform, "dwt_transform", &ignored) != DWT_OK ||
        level > DWT_MIN(shape.levels, (uint32_t)DWT_MAX_LEVELS) ||
        (unsigned)orientation > (level ? DWT_BAND_HH : DWT_BAND_LL))
        return (dwt_region){0};
    const dwt_rect whole = {0, 0, shape.width, shape.height};
    const dwt_rect low = dwt_rect_reduce(whole, level);
    const dwt_rect band = level ? dwt_rect_band(dwt_rect_reduce(whole, level - 1), orientation) : whole;
    return (dwt_region){orientation & 1 ? low.x1 : 0, orientation & 2 ? low.y1 : 0, band.x1, band.y1};
}
