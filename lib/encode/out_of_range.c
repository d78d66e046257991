#include "lib/encode/out_of_range.h"

#include <inttypes.h>

/* Points a view of one row in device memory at a copy on the host. Its samples may run backwards. */
static dwt_status download_row(dwt_worker *worker, dwt_view *row, uint32_t width, dwt_diag *diag)
{
    const ptrdiff_t reach = (width - 1) * row->sample_stride;
    const size_t before = reach < 0 ? (size_t)-reach : 0;
    const size_t size = before + (reach > 0 ? (size_t)reach : 0) + dwt_sample_bytes(row->type);
    dwt_arena_reset(&worker->trial_arena);
    uint8_t *copy = dwt_arena_take(&worker->trial_arena, size, 1);
    if (!copy)
        return dwt_out_of_memory(diag);
    const uint8_t *start = row->data - before;
    row->data = copy + before;
    return worker->runtime->backend->copy(worker->runtime->options.device, copy, start, size, diag);
}

dwt_status dwt_report_out_of_range(dwt_worker *worker, const dwt_job *job, dwt_rect picture, dwt_diag *diag)
{
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_sampling sampling = job->plan.components[c].sampling;
        const dwt_rect window = dwt_component_window(&job->plan.components[c]);
        const dwt_rect whole = dwt_rect_subsample(picture, sampling.dx, sampling.dy);
        const int64_t half = (int64_t)1 << (sampling.bits - 1);
        const int64_t shift = sampling.is_signed ? 0 : half;
        for (uint32_t y = window.y0; y < window.y1 && window.x0 < window.x1; y++) {
            dwt_view row = job->pixels[c];
            row.data = dwt_view_at(&row, 0, y - window.y0);
            if (job->memory == DWT_MEMORY_DEVICE)
                DWT_TRY(download_row(worker, &row, dwt_rect_width(window), diag));
            for (uint32_t x = window.x0; x < window.x1; x++) {
                const int32_t stored = dwt_load_sample(dwt_view_at(&row, x - window.x0, 0), row.type);
                const int64_t value = sampling.is_signed ? (int64_t)stored : (int64_t)(uint32_t)stored;
                if (value < shift - half || value >= shift + half)
                    return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE,
                                    "the sample at x=%u, y=%u of component %u is %" PRId64
                                    ", but %u bits hold only %" PRId64 " to %" PRId64,
                                    x - whole.x0, y - whole.y0, c, value, sampling.bits, shift - half,
                                    shift + half - 1);
            }
        }
    }
    return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE, "the pixels changed while they were encoded");
}
