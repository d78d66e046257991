#include "lib/api/range.h"

#include <inttypes.h>

#include "kernels/common/colour.h"
#include "lib/api/context.h"

/* Makes a view of one device row into a view of a copy on the host. */
static dwt_status fetch_row(dwt_lane *lane, dwt_view *row, uint32_t width, dwt_arena *buffer, dwt_diag *diag)
{
    const ptrdiff_t reach = (width - 1) * row->sample_stride;
    const size_t before = reach < 0 ? (size_t)-reach : 0;
    const size_t size = before + (reach > 0 ? (size_t)reach : 0) + dwt_sample_bytes(row->type);
    dwt_arena_reset(buffer);
    uint8_t *copy = dwt_arena_take(buffer, size, 1);
    if (!copy)
        return dwt_out_of_memory(diag);
    DWT_TRY(lane->context->cuda->download(lane->sessions[DWT_BACKEND_CUDA], copy, row->data - before, size, diag));
    row->data = copy + before;
    return DWT_OK;
}

static dwt_status check_component(dwt_lane *lane, const dwt_job *job, uint32_t index, dwt_arena *buffer, dwt_diag *diag)
{
    const dwt_sampling sampling = job->plan.components[index].sampling;
    const dwt_rect window = dwt_component_window(&job->plan.components[index]);
    const int32_t half = (int32_t)1 << (sampling.bits - 1);
    const int32_t shift = dwt_level_shift(sampling.bits, sampling.is_signed);
    for (uint32_t y = window.y0; y < window.y1; y++) {
        dwt_view row = job->pixels[index];
        row.data = dwt_view_at(&row, 0, y - window.y0);
        if (job->memory == DWT_MEMORY_DEVICE)
            DWT_TRY(fetch_row(lane, &row, dwt_rect_width(window), buffer, diag));
        for (uint32_t x = window.x0; x < window.x1; x++) {
            const int32_t stored = dwt_load_sample(dwt_view_at(&row, x - window.x0, 0), row.type);
            const int64_t value = sampling.is_signed ? (int64_t)stored : (int64_t)(uint32_t)stored;
            if (value < shift - half || value >= shift + half)
                return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE,
                                "the sample at x=%u, y=%u of component %u is %" PRId64
                                ", but %u bits hold only %d to %d",
                                x, y, index, value, sampling.bits, shift - half, shift + half - 1);
        }
    }
    return DWT_OK;
}

dwt_status dwt_report_out_of_range(dwt_lane *lane, const dwt_job *job, dwt_diag *diag)
{
    dwt_arena buffer = {0};
    dwt_status status = DWT_OK;
    for (uint32_t c = 0; c < job->plan.component_count && status == DWT_OK; c++)
        status = check_component(lane, job, c, &buffer, diag);
    dwt_arena_release(&buffer);
    return status != DWT_OK ? status
                            : dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE, "the pixels changed while they were encoded");
}
