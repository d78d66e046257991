#include "lib/api/inspect.h"

#include <inttypes.h>

#include "kernels/common/colour.h"
#include "lib/api/context.h"

typedef struct row_reader {
    dwt_lane *lane;
    dwt_view view;
    uint8_t *copy;       /* of a row in device memory; NULL for host memory */
    size_t before, size; /* that row's bytes: those before its first sample, and all */
} row_reader;

static dwt_status open_rows(row_reader *reader, dwt_lane *lane, const dwt_job *job, uint32_t component, dwt_diag *diag)
{
    const dwt_rect window = dwt_component_window(&job->plan.components[component]);
    *reader = (row_reader){.lane = lane, .view = job->pixels[component]};
    if (job->memory == DWT_MEMORY_HOST || dwt_rect_is_empty(window))
        return DWT_OK;
    const ptrdiff_t reach = (dwt_rect_width(window) - 1) * reader->view.sample_stride;
    reader->before = reach < 0 ? (size_t)-reach : 0;
    reader->size = reader->before + (reach > 0 ? (size_t)reach : 0) + dwt_sample_bytes(reader->view.type);
    reader->copy = dwt_arena_take(&lane->trial_arena, reader->size, 1);
    return reader->copy ? DWT_OK : dwt_out_of_memory(diag);
}

static dwt_status read_row(const row_reader *reader, uint32_t y, dwt_view *row, dwt_diag *diag)
{
    const dwt_lane *lane = reader->lane;
    *row = reader->view;
    row->data = dwt_view_at(row, 0, y);
    if (!reader->copy)
        return DWT_OK;
    const uint8_t *start = row->data - reader->before;
    row->data = reader->copy + reader->before;
    return lane->context->cuda->download(lane->workspaces[DWT_BACKEND_CUDA], reader->copy, start, reader->size, diag);
}

static int32_t sample_at(const dwt_view *view, uint32_t x, uint32_t y)
{
    return dwt_load_sample(dwt_view_at(view, x, y), view->type);
}

static dwt_status check_component(dwt_lane *lane, const dwt_job *job, uint32_t index, dwt_diag *diag)
{
    const dwt_sampling sampling = job->plan.components[index].sampling;
    const dwt_rect window = dwt_component_window(&job->plan.components[index]);
    const int32_t half = (int32_t)1 << (sampling.bits - 1);
    const int32_t shift = dwt_level_shift(sampling.bits, sampling.is_signed);
    row_reader reader;
    DWT_TRY(open_rows(&reader, lane, job, index, diag));
    for (uint32_t y = window.y0; y < window.y1; y++) {
        dwt_view row;
        DWT_TRY(read_row(&reader, y - window.y0, &row, diag));
        for (uint32_t x = window.x0; x < window.x1; x++) {
            const int32_t stored = sample_at(&row, x - window.x0, 0);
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
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        dwt_arena_reset(&lane->trial_arena);
        DWT_TRY(check_component(lane, job, c, diag));
    }
    return dwt_fail(diag, DWT_ERROR_SAMPLE_RANGE, "the pixels changed while they were encoded");
}

dwt_status dwt_add_squared_error(dwt_lane *lane, const dwt_job *job, const dwt_view *decoded, double *error,
                                 dwt_diag *diag)
{
    for (uint32_t c = 0; c < job->plan.component_count; c++) {
        const dwt_rect window = dwt_component_window(&job->plan.components[c]);
        const double peak = (double)(((uint32_t)1 << job->plan.components[c].sampling.bits) - 1);
        row_reader reader;
        DWT_TRY(open_rows(&reader, lane, job, c, diag));
        for (uint32_t y = 0; y < dwt_rect_height(window); y++) {
            dwt_view row;
            DWT_TRY(read_row(&reader, y, &row, diag));
            double sum = 0;
            for (uint32_t x = 0; x < dwt_rect_width(window); x++) {
                const double difference = sample_at(&row, x, 0) - sample_at(&decoded[c], x, y);
                sum += difference * difference;
            }
            *error += sum / (peak * peak);
        }
    }
    return DWT_OK;
}
