/*
 * The passes of a job. Its components are taken in stacks, which share their passes. A stack in one of the common
 * layouts has a first level that reads or writes the pixels itself; any other is converted to planes and back.
 */
#include "lib/cuda/wavelet/bands.h"
#include "lib/cuda/wavelet/schedule.h"

enum {
    CONVERSION_STAGE,
    FIRST_LEVEL_STAGE,
};

/* Alike components, known by the first. */
typedef struct component_stack {
    const dwt_tile_component *component;
    const dwt_view *views;
    const dwt_cuda_band *bands;
    uint32_t count;
    bool colour;
    uint8_t *out_of_range;
} component_stack;

static component_stack stack_after(component_stack earlier)
{
    return (component_stack){earlier.component + earlier.count,
                             earlier.views + earlier.count,
                             earlier.bands + earlier.count * earlier.component->band_count,
                             1,
                             false,
                             earlier.out_of_range};
}

static dwt_pass_array band_array(const component_stack *stack, uint32_t band)
{
    const ptrdiff_t plane = stack->count > 1 ? stack->bands[stack->component->band_count].data - stack->bands->data : 0;
    return dwt_band_array(stack->component, stack->bands, band, plane);
}

static dwt_pass_level level_of(const component_stack *stack, uint32_t resolution)
{
    dwt_pass_level level = {.span = stack->component->resolutions[resolution].span};
    for (uint32_t i = 0; i < 3; i++) {
        const dwt_pass_array band = band_array(stack, 3 * resolution - 2 + i);
        level.details[i] = band.origin;
        level.row = band.row;
        level.plane = band.plane;
    }
    return level;
}

/* Where the `wanted` samples of a resolution are kept between passes. */
static dwt_status resolution_array(dwt_cuda_session *session, const component_stack *stack, uint32_t resolution,
                                   dwt_pass_array *array)
{
    if (resolution == 0) {
        *array = band_array(stack, 0);
        return DWT_OK;
    }
    return dwt_take_array(session, stack->component->resolutions[resolution].wanted,
                          dwt_coefficient_size(stack->component->coefficient_type), stack->count, array);
}

/* Lists the passes from the top resolution down. `first` is the start of the first one, which is of this kind. */
static dwt_status add_levels(dwt_schedule *schedule, const component_stack *stack, dwt_pass_kind kind,
                             dwt_cuda_pass first)
{
    const dwt_resolution *resolutions = stack->component->resolutions;
    uint32_t stage = FIRST_LEVEL_STAGE;
    for (uint32_t index = stack->component->top; index > 0 && !dwt_rect_is_empty(resolutions[index].span); stage++) {
        if (kind == DWT_PASS_LEVEL && index > 1 &&
            dwt_levels_pair_up(resolutions[index].span, resolutions[index - 1].span))
            kind = DWT_PASS_PAIR;
        dwt_cuda_pass *pass = dwt_schedule_add(schedule, stage, kind, stack->component->coefficient_type);
        if (!pass)
            return schedule->session->queue.diag->status;
        *pass = first;
        pass->wanted = resolutions[index].wanted;
        pass->planes = stack->count / DWT_PASS_COMPONENTS(kind);
        pass->lifting.access = DWT_ACCESS_PADDED;
        for (unsigned depth = 0; depth <= (kind == DWT_PASS_PAIR); depth++)
            pass->lifting.levels[depth] = level_of(stack, index--);
        DWT_TRY(resolution_array(schedule->session, stack, index, &pass->lifting.low));
        first.lifting.samples = pass->lifting.low;
        kind = DWT_PASS_LEVEL;
    }
    return DWT_OK;
}

/* How many of the stack's first `most` components could be in one pass over pixels, wherever their samples start. */
static uint32_t count_kindred(const component_stack *stack, uint32_t most)
{
    const dwt_tile_component *components = stack->component;
    const dwt_view *views = stack->views;
    if (components->top == 0 || dwt_sample_bytes(views->type) > 2)
        return 0;
    uint32_t c = 0;
    while (c < most && views[c].data && views[c].type == views->type && views[c].row_stride == views->row_stride &&
           views[c].sample_stride == views->sample_stride && components[c].sampling.bits == components->sampling.bits &&
           components[c].sampling.is_signed == components->sampling.is_signed &&
           (c == 0 || dwt_components_are_alike(components, &components[c])))
        c++;
    return c;
}

static ptrdiff_t offset_of(const component_stack *stack, uint32_t c)
{
    return (ptrdiff_t)((uintptr_t)stack->views[c].data - (uintptr_t)stack->views->data);
}

static uint32_t count_spaced(const component_stack *stack, uint32_t most, ptrdiff_t spacing)
{
    uint32_t c = 1;
    while (c < most && offset_of(stack, c) == c * spacing)
        c++;
    return c;
}

/* Chooses the kernel for the pixels of the next components, and sets how many of the `remaining` it takes. */
static dwt_pass_kind choose_kind(component_stack *stack, uint32_t remaining)
{
    const ptrdiff_t size = (ptrdiff_t)dwt_sample_bytes(stack->views->type);
    const ptrdiff_t stride = stack->views->sample_stride;
    if (stride == size && !stack->colour && count_kindred(stack, 1)) {
        /* Planes are stacked a few at a time, so that the search stays short when they are not evenly spaced. */
        const uint32_t kindred = count_kindred(stack, DWT_MIN(remaining, 64));
        stack->count = count_spaced(stack, kindred, kindred > 1 ? offset_of(stack, 1) : 0);
        return DWT_PASS_GREY;
    }
    stack->count = stride == 4 * size ? 4 : 3;
    if (stack->count <= remaining && count_kindred(stack, stack->count) == stack->count) {
        if (stride == size ||
            (stride == stack->count * size && count_spaced(stack, stack->count, size) == stack->count))
            return stack->count == 4 ? DWT_PASS_QUAD : DWT_PASS_TRIPLE;
    }
    stack->count = 1;
    return DWT_PASS_CONVERT;
}

static dwt_status add_fused(dwt_schedule *schedule, const component_stack *stack, dwt_pass_kind kind)
{
    const dwt_view *view = stack->views;
    const dwt_rect window = dwt_component_window(stack->component);
    const dwt_pass_array samples = {
        (uintptr_t)view->data - window.x0 * (uintptr_t)view->sample_stride - window.y0 * (uintptr_t)view->row_stride,
        view->row_stride, stack->count > 1 && kind == DWT_PASS_GREY ? offset_of(stack, 1) : 0};
    dwt_pass_pixels pixels = {.type = view->type,
                              .sampling = stack->component->sampling,
                              .interleaved = view->sample_stride != (ptrdiff_t)dwt_sample_bytes(view->type)};
    for (uint32_t c = 1; kind == DWT_PASS_TRIPLE && !pixels.interleaved && c < 3; c++)
        pixels.offsets[c] = offset_of(stack, c);
    pixels.aligned = (samples.origin | samples.row | samples.plane | pixels.offsets[1] | pixels.offsets[2]) % 4 == 0;
    const dwt_cuda_pass first = {.colour = stack->colour,
                                 .out_of_range = stack->out_of_range,
                                 .lifting = {.samples = samples, .pixels = pixels}};
    return add_levels(schedule, stack, kind, first);
}

/* Takes one component, or the three of a colour transform, and moves `next` past them. */
static dwt_status add_converted(dwt_schedule *schedule, component_stack *next)
{
    dwt_cuda_pass *pass =
        dwt_schedule_add(schedule, CONVERSION_STAGE, DWT_PASS_CONVERT, next->component->coefficient_type);
    if (!pass)
        return schedule->session->queue.diag->status;
    pass->wanted = dwt_component_window(next->component);
    pass->planes = 1;
    pass->colour = next->colour;
    pass->out_of_range = next->out_of_range;
    for (unsigned c = 0; c < (pass->colour ? 3 : 1); c++, *next = stack_after(*next)) {
        dwt_pass_array *plane = &pass->conversion.planes[c];
        pass->conversion.views[c] = *next->views;
        pass->conversion.sampling[c] = next->component->sampling;
        DWT_TRY(resolution_array(schedule->session, next, next->component->top, plane));
        DWT_TRY(add_levels(schedule, next, DWT_PASS_LEVEL, (dwt_cuda_pass){.lifting.samples = *plane}));
    }
    return DWT_OK;
}

static bool is_wanted(const component_stack *stack)
{
    const bool stored = stack->views[0].data || (stack->colour && (stack->views[1].data || stack->views[2].data));
    return stored && !dwt_rect_is_empty(dwt_component_window(stack->component));
}

static dwt_status add_job(dwt_schedule *schedule, const dwt_cuda_job *job, uint8_t *out_of_range)
{
    const dwt_plan *plan = &job->job->plan;
    const dwt_tile_component *end = plan->components + plan->component_count;
    component_stack next = {plan->components, job->pixels, job->bands, 1, plan->coding->colour_transform, out_of_range};
    while (next.component < end) {
        if (!is_wanted(&next)) {
            next = stack_after(next);
            continue;
        }
        const dwt_pass_kind kind = choose_kind(&next, (uint32_t)(end - next.component));
        if (kind == DWT_PASS_CONVERT) {
            DWT_TRY(add_converted(schedule, &next));
        } else {
            DWT_TRY(add_fused(schedule, &next, kind));
            next = stack_after(next);
        }
    }
    return DWT_OK;
}

dwt_status dwt_cuda_analyse(dwt_cuda_session *session, const dwt_cuda_job *jobs, size_t count, uint8_t *out_of_range)
{
    dwt_schedule schedule = {.session = session};
    for (size_t j = 0; j < count; j++)
        DWT_TRY(add_job(&schedule, &jobs[j], out_of_range + j));
    return dwt_schedule_run(&schedule, &session->queue);
}

dwt_status dwt_cuda_synthesise(dwt_cuda_session *session, const dwt_cuda_job *jobs, size_t count)
{
    dwt_schedule schedule = {.session = session, .inverse = true};
    for (size_t j = 0; j < count; j++)
        DWT_TRY(add_job(&schedule, &jobs[j], NULL));
    return dwt_schedule_run(&schedule, &session->queue);
}
