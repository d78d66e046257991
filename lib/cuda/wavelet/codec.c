/* The lifts of the codec's jobs. */
#include "lib/cuda/wavelet/schedule.h"
#include "lib/cuda/wavelet/stacks.h"

enum {
    CONVERSION_STAGE,
    FIRST_LEVEL_STAGE,
};

static dwt_lift_array band_array(const dwt_stack *stack, uint32_t band)
{
    const ptrdiff_t plane = stack->count > 1 ? stack->bands[stack->component->band_count].data - stack->bands->data : 0;
    return dwt_band_array(stack->component, stack->bands, band, plane);
}

static dwt_lift_level level_of(const dwt_stack *stack, uint32_t resolution)
{
    dwt_lift_level level = {.span = stack->component->resolutions[resolution].span};
    for (uint32_t i = 0; i < 3; i++) {
        const dwt_lift_array band = band_array(stack, dwt_first_detail(resolution) + i);
        level.details[i] = band.origin;
        level.row = band.row;
        level.plane = band.plane;
    }
    return level;
}

/* Where the `wanted` samples of a resolution are kept between lifts. */
static dwt_status resolution_array(dwt_cuda_workspace *workspace, const dwt_stack *stack, uint32_t resolution,
                                   dwt_lift_array *array)
{
    if (resolution == 0) {
        *array = band_array(stack, 0);
        return DWT_OK;
    }
    return dwt_take_array(workspace, stack->component->resolutions[resolution].wanted,
                          dwt_coefficient_size(stack->component->coefficient_type), stack->count, array);
}

static void set_factors(float factors[3], const dwt_band *bands, bool inverse)
{
    for (uint32_t i = 0; i < 3; i++)
        factors[i] = inverse ? 0.5f * bands[i].step : 1.0f / bands[i].step;
}

/* Lists the lifts from the top resolution down. `form` and `lift` say how the first one meets its samples. */
static dwt_status add_levels(dwt_schedule *schedule, const dwt_stack *stack, dwt_lift_form form, dwt_cuda_lift lift)
{
    const dwt_resolution *resolutions = stack->component->resolutions;
    uint32_t stage = FIRST_LEVEL_STAGE;
    for (uint32_t index = stack->component->top; index > 0 && !dwt_rect_is_empty(resolutions[index].span); stage++) {
        lift.wanted = resolutions[index].wanted;
        lift.planes = stack->count / DWT_LIFT_COMPONENTS(form.kind);
        form.quantised = stack->bands[dwt_first_detail(index)].quantised;
        if (form.quantised)
            set_factors(lift.lifting.factors, &stack->component->bands[dwt_first_detail(index)], schedule->inverse);
        lift.lifting.levels[0] = level_of(stack, index--);
        DWT_TRY(resolution_array(schedule->workspace, stack, index, &lift.lifting.low));
        DWT_TRY(dwt_schedule_add(schedule, stage, form, &lift));
        lift.lifting.samples = lift.lifting.low;
        form = (dwt_lift_form){.kind = DWT_LIFT_LEVEL, .type = form.type};
    }
    return DWT_OK;
}

static dwt_status add_fused(dwt_schedule *schedule, const dwt_stack *stack, uint8_t *out_of_range)
{
    const dwt_view *view = stack->views;
    const dwt_rect window = dwt_component_window(stack->component);
    const uintptr_t corner = window.x0 * (uintptr_t)view->sample_stride + window.y0 * (uintptr_t)view->row_stride;
    const ptrdiff_t plane = stack->form.kind == DWT_LIFT_GREY && stack->count > 1 ? dwt_stack_offset(stack, 1) : 0;
    const dwt_lift_array samples = {(uintptr_t)view->data - corner, view->row_stride, plane};
    dwt_lift_pixels pixels = {.sampling = stack->component->sampling, .signed_type = dwt_sample_is_signed(view->type)};
    for (uint32_t c = 1; stack->form.kind == DWT_LIFT_PLANAR && c < 3; c++)
        pixels.offsets[c] = dwt_stack_offset(stack, c);
    pixels.aligned = (samples.origin | samples.row | plane | pixels.offsets[1] | pixels.offsets[2]) % 4 == 0;
    const dwt_cuda_lift lift = {.out_of_range = out_of_range, .lifting = {.samples = samples, .pixels = pixels}};
    return add_levels(schedule, stack, stack->form, lift);
}

static dwt_status add_converted(dwt_schedule *schedule, const dwt_stack *stack, uint8_t *out_of_range)
{
    const dwt_lift_form level = {.kind = DWT_LIFT_LEVEL, .type = stack->form.type};
    dwt_cuda_lift lift = {.wanted = dwt_component_window(stack->component),
                          .planes = 1,
                          .out_of_range = out_of_range,
                          .conversion.colour = stack->colour};
    for (uint32_t c = 0; c < stack->count; c++) {
        const dwt_stack member = dwt_stack_member(stack, c);
        dwt_lift_array *plane = &lift.conversion.planes[c];
        lift.conversion.views[c] = *member.views;
        lift.conversion.sampling[c] = member.component->sampling;
        DWT_TRY(resolution_array(schedule->workspace, &member, member.component->top, plane));
        DWT_TRY(add_levels(schedule, &member, level, (dwt_cuda_lift){.lifting.samples = *plane}));
    }
    return dwt_schedule_add(schedule, CONVERSION_STAGE, stack->form, &lift);
}

static dwt_status add_job(dwt_schedule *schedule, const dwt_cuda_job *job, uint8_t *out_of_range)
{
    for (dwt_stack stack = {0}; dwt_next_stack(job, &stack);)
        DWT_TRY((stack.form.kind == DWT_LIFT_CONVERT ? add_converted : add_fused)(schedule, &stack, out_of_range));
    return DWT_OK;
}

static dwt_schedule start_schedule(dwt_cuda_workspace *workspace, bool inverse)
{
    return (dwt_schedule){
        .workspace = workspace, .inverse = inverse, .shared_device = dwt_cuda_shares_device(workspace)};
}

dwt_status dwt_cuda_analyse(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count,
                            uint8_t *out_of_range)
{
    dwt_schedule schedule = start_schedule(workspace, false);
    for (size_t j = 0; j < count; j++)
        DWT_TRY(add_job(&schedule, &jobs[j], out_of_range + j));
    return dwt_schedule_run(&schedule, &workspace->queue);
}

dwt_status dwt_cuda_synthesise(dwt_cuda_workspace *workspace, const dwt_cuda_job *jobs, size_t count)
{
    dwt_schedule schedule = start_schedule(workspace, true);
    for (size_t j = 0; j < count; j++)
        DWT_TRY(add_job(&schedule, &jobs[j], NULL));
    return dwt_schedule_run(&schedule, &workspace->queue);
}
