#include "lib/cuda/wavelet/stacks.h"

enum {
    MOST_STACKED_PLANES = 64, /* keeps the search short when planes are not evenly spaced */
};

dwt_stack dwt_stack_member(const dwt_stack *stack, uint32_t index)
{
    dwt_stack member = {stack->component + index, stack->views + index, stack->bands, .count = 1};
    for (uint32_t c = 0; c < index; c++)
        member.bands += stack->component[c].band_count;
    return member;
}

/* Whether a component could be in the first one's lift over pixels, wherever its samples start. */
static bool is_kindred(const dwt_stack *stack, uint32_t index)
{
    const dwt_tile_component *first = stack->component, *other = first + index;
    const dwt_view *view = &stack->views[index];
    return view->data && view->type == stack->views->type && view->row_stride == stack->views->row_stride &&
           view->sample_stride == stack->views->sample_stride && other->sampling.bits == first->sampling.bits &&
           other->sampling.is_signed == first->sampling.is_signed && dwt_components_are_alike(first, other);
}

static uint32_t count_spaced(const dwt_stack *stack, uint32_t most, ptrdiff_t spacing)
{
    uint32_t c = 1;
    while (c < most && dwt_stack_offset(stack, c) == c * spacing && is_kindred(stack, c))
        c++;
    return c;
}

/* The kind of lift that suits the layout of the pixels. Unless that is a conversion, this sets the stack's count. */
static dwt_lift_kind match_layout(dwt_stack *stack, uint32_t remaining)
{
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(stack->views->type);
    const ptrdiff_t stride = stack->views->sample_stride;
    if (size > 2 || !stack->views->data || stack->component->top == 0)
        return DWT_LIFT_CONVERT;
    if (!stack->colour) {
        if (stride != size)
            return DWT_LIFT_CONVERT;
        stack->count = remaining > 1
                           ? count_spaced(stack, DWT_MIN(remaining, MOST_STACKED_PLANES), dwt_stack_offset(stack, 1))
                           : 1;
        return DWT_LIFT_GREY;
    }
    stack->count = stride == 4 * size ? 4 : 3;
    if (stride == size)
        return is_kindred(stack, 1) && is_kindred(stack, 2) ? DWT_LIFT_PLANAR : DWT_LIFT_CONVERT;
    if (stride != stack->count * size || count_spaced(stack, DWT_MIN(remaining, stack->count), size) < stack->count)
        return DWT_LIFT_CONVERT;
    return stack->count == 4 ? DWT_LIFT_RGBA : DWT_LIFT_RGB;
}

static void choose_form(dwt_stack *stack, uint32_t remaining)
{
    const dwt_coefficient_type type = stack->component->coefficient_type;
    stack->form =
        (dwt_lift_form){match_layout(stack, remaining), type, .wide = dwt_sample_bytes(stack->views->type) == 2};
    if (stack->form.kind != DWT_LIFT_CONVERT && dwt_lift_has_pixel_kernel(stack->form))
        return;
    stack->form = (dwt_lift_form){.kind = DWT_LIFT_CONVERT, .type = type};
    stack->count = stack->colour ? 3 : 1;
}

static bool is_wanted(const dwt_stack *stack)
{
    const bool stored = stack->views[0].data || (stack->colour && (stack->views[1].data || stack->views[2].data));
    return stored && !dwt_rect_is_empty(dwt_component_window(stack->component));
}

bool dwt_next_stack(const dwt_cuda_job *job, dwt_stack *stack)
{
    const dwt_plan *plan = &job->job->plan;
    const dwt_tile_component *end = plan->components + plan->component_count;
    if (stack->component)
        *stack = dwt_stack_member(stack, stack->count);
    else
        *stack = (dwt_stack){plan->components, job->pixels, job->bands, .count = 1,
                             .colour = plan->coding->colour_transform};
    while (stack->component < end && !is_wanted(stack))
        *stack = dwt_stack_member(stack, 1);
    if (stack->component == end)
        return false;
    choose_form(stack, (uint32_t)(end - stack->component));
    return true;
}

/* The planes of a lift share its factors, so a component's steps must be the first one's. */
static bool can_quantise(const dwt_stack *stack, uint32_t resolution)
{
    for (uint32_t c = 0; c < stack->count; c++) {
        const dwt_tile_component *component = &stack->component[c];
        if (!component->coding->guard_bits)
            return false;
        for (uint32_t b = dwt_first_detail(resolution); b < dwt_first_detail(resolution + 1); b++) {
            const dwt_band *band = &component->bands[b];
            if (band->planes > DWT_CUDA_MOST_QUANTISED_PLANES || band->step != stack->component->bands[b].step)
                return false;
        }
    }
    return true;
}

/* From the finest level on, for as long as it can be done. */
static void quantise_stack(const dwt_stack *stack)
{
    dwt_lift_form form = stack->form;
    form.quantised = true;
    if (form.kind == DWT_LIFT_CONVERT || form.type != DWT_COEFFICIENT_F32 || !dwt_lift_has_pixel_kernel(form))
        return;
    for (uint32_t index = stack->component->top; index > 0 && can_quantise(stack, index); index--) {
        for (uint32_t c = 0; c < stack->count; c++) {
            for (uint32_t b = dwt_first_detail(index); b < dwt_first_detail(index + 1); b++)
                stack->bands[c * stack->component->band_count + b].quantised = true;
        }
    }
}

void dwt_cuda_quantise_bands(const dwt_cuda_job *jobs, size_t count)
{
    for (const dwt_cuda_job *job = jobs; job < jobs + count; job++) {
        const bool needs_floats = job->job->keeps_coefficients || job->job->wants_gains || job->job->survey;
        for (dwt_stack stack = {0}; !needs_floats && dwt_next_stack(job, &stack);)
            quantise_stack(&stack);
    }
}
