/*
 * A stretch of a row goes through the steps of kernels/common/render.h one at a time, in lines that stay in the
 * first-level cache. Each step is a plain loop with its choices made outside, which the compiler vectorises.
 *
 *     samples -> values -> levels -> colour -> the target's values or levels -> pixels
 *                   '----------- the direct model -----------'
 *
 * Up to four tasks go together, so that they can share a colour and be stored as whole pixels.
 */
#include <string.h>

#include "kernels/cpu/render/render.h"

enum {
    STRETCH = 256, /* pixels */
    MOST_TASKS = 4,
    MOST_SOURCES = 5,
    CACHE_LINE = 64,
};

typedef union line {
    _Alignas(CACHE_LINE) int32_t samples[STRETCH];
    uint32_t values[STRETCH]; /* also the bits of whatever is to be stored */
    float levels[STRETCH];
} line;

typedef struct stretch {
    uint32_t x, y;
    size_t count;
} stretch;

/* Asks for the bytes of a later stretch, which need not exist. Otherwise memory would idle through the other steps. */
DWT_INLINE void prefetch_ahead(const void *at, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)at + 2 * bytes + i));
}

DWT_INLINE void load_as(dwt_sample_type type, const dwt_render_source *source, stretch part, int32_t *restrict samples)
{
    const dwt_render_axis axis = source->across;
    const uint8_t *row = dwt_view_at(&source->samples, 0, dwt_render_position(&source->down, part.y));
    const ptrdiff_t stride = source->samples.sample_stride, size = (ptrdiff_t)dwt_sample_bytes(type);
    size_t done = 0;
    /* Samples that lie together, for as long as none is clamped. Each serves one pixel, or two as in 4:2:0. */
    if (stride == size && !axis.shift && axis.factor <= 2 && !axis.skip) {
        if (axis.factor == 2 && (part.x + axis.phase) % 2)
            samples[done++] = dwt_load_sample(row + dwt_render_position(&axis, part.x) * size, type);
        const size_t first = dwt_render_position(&axis, part.x + (uint32_t)done);
        const size_t count = DWT_MIN((part.count - done) >> (axis.factor - 1), axis.count - first);
        const uint8_t *from = row + first * size;
        prefetch_ahead(from, count * size);
        if (axis.factor == 1)
            for (size_t i = 0; i < count; i++)
                samples[i] = dwt_load_sample(from + i * size, type);
        else
            for (size_t i = 0; i < count; i++)
                samples[done + 2 * i] = samples[done + 2 * i + 1] = dwt_load_sample(from + i * size, type);
        done += count * axis.factor;
    }
    for (size_t i = done; i < part.count; i++)
        samples[i] = dwt_load_sample(row + dwt_render_position(&axis, part.x + (uint32_t)i) * stride, type);
}

/* Leaves samples that dwt_render_value() has yet to bring into range, which the next step does on its way. */
static void fetch(const dwt_render_source *source, stretch part, int32_t *restrict samples)
{
    switch (source->samples.type) {
    case DWT_SAMPLE_U8:
        load_as(DWT_SAMPLE_U8, source, part, samples);
        break;
    case DWT_SAMPLE_S8:
        load_as(DWT_SAMPLE_S8, source, part, samples);
        break;
    case DWT_SAMPLE_U16:
        load_as(DWT_SAMPLE_U16, source, part, samples);
        break;
    case DWT_SAMPLE_S16:
        load_as(DWT_SAMPLE_S16, source, part, samples);
        break;
    default:
        load_as(DWT_SAMPLE_S32, source, part, samples);
    }
    if (source->nudge)
        for (size_t i = 0; i < part.count; i++)
            samples[i] = dwt_render_nudge(source, samples[i]);
    if (source->palette)
        for (size_t i = 0; i < part.count; i++)
            samples[i] = dwt_render_look_up(source, samples[i]);
}

/*
 * Vectors cannot divide integers, so dwt_render_rescale() is done in doubles. Its dividend is under 2^49, and exact.
 * With a half added, the quotient is at least 2^-25 from any integer, and the two roundings move it by under 2^-27.
 */
DWT_INLINE uint32_t rescale(uint32_t value, uint32_t from_spread, uint32_t to_spread)
{
    const uint32_t half = from_spread / 2;
    return (uint32_t)(int32_t)(((double)(int32_t)value * to_spread + (half + 0.5)) * (1.0 / from_spread));
}

static void render_directly(const dwt_render_task *task, stretch part, line *restrict out)
{
    const dwt_render_source *source = &task->sources[0];
    fetch(source, part, out->samples);
    if (task->model == DWT_MODEL_BITS)
        for (size_t i = 0; i < part.count; i++)
            out->samples[i] = dwt_render_bits(task, out->samples[i]);
    else if (task->target.type == DWT_SAMPLE_F32)
        for (size_t i = 0; i < part.count; i++)
            out->levels[i] = dwt_render_fraction(source, dwt_render_value(source, out->samples[i]));
    else if (source->spread == task->spread)
        for (size_t i = 0; i < part.count; i++)
            out->values[i] = dwt_render_value(source, out->samples[i]) + task->lowest;
    else
        for (size_t i = 0; i < part.count; i++)
            out->values[i] =
                rescale(dwt_render_value(source, out->samples[i]), source->spread, task->spread) + task->lowest;
}

DWT_INLINE void convert_as(dwt_render_model model, const dwt_render_task *task, size_t count, line *restrict lines)
{
    for (size_t i = 0; i < count; i++) {
        const dwt_rgb colour =
            dwt_render_colour(model, task->chroma, lines[0].levels[i], lines[1].levels[i], lines[2].levels[i],
                              dwt_model_sources(model) > 3 ? lines[3].levels[i] : 0);
        lines[0].levels[i] = colour.red;
        lines[1].levels[i] = colour.green;
        lines[2].levels[i] = colour.blue;
    }
}

/* Leaves red, green and blue in the first three lines, or a lone level in the first. */
static void find_colour(const dwt_render_task *task, stretch part, line *restrict lines)
{
    for (unsigned s = 0; s < dwt_task_sources(task); s++) {
        const dwt_render_source *source = &task->sources[s];
        fetch(source, part, lines[s].samples);
        for (size_t i = 0; i < part.count; i++)
            lines[s].levels[i] = dwt_render_level(source, dwt_render_value(source, lines[s].samples[i]));
    }
    const unsigned alpha = dwt_model_sources(task->model);
    for (unsigned s = 0; task->straightens && s < alpha; s++)
        for (size_t i = 0; i < part.count; i++)
            lines[s].levels[i] = dwt_straighten(lines[s].levels[i], lines[alpha].levels[i]);
    if (task->model == DWT_MODEL_YCC)
        convert_as(DWT_MODEL_YCC, task, part.count, lines);
    else if (task->model == DWT_MODEL_LAB)
        convert_as(DWT_MODEL_LAB, task, part.count, lines);
    else if (task->model == DWT_MODEL_CMYK)
        convert_as(DWT_MODEL_CMYK, task, part.count, lines);
    else if (task->model == DWT_MODEL_YCCK)
        convert_as(DWT_MODEL_YCCK, task, part.count, lines);
}

static void render_from_colour(const dwt_render_task *task, size_t count, const line *colour, line *restrict out)
{
    const float *levels = task->model == DWT_MODEL_LEVEL ? colour->levels : colour[task->primary].levels;
    if (task->model != DWT_MODEL_LEVEL && task->primary == DWT_RENDER_LUMA)
        for (size_t i = 0; i < count; i++)
            out->levels[i] =
                dwt_target_level(task, DWT_ICT_Y(colour[0].levels[i], colour[1].levels[i], colour[2].levels[i]));
    else
        for (size_t i = 0; i < count; i++)
            out->levels[i] = dwt_target_level(task, levels[i]);
    if (task->target.type != DWT_SAMPLE_F32)
        for (size_t i = 0; i < count; i++)
            out->values[i] = dwt_target_value(task, out->levels[i]) + task->lowest;
}

/* `type` stands for any of its size. */
DWT_INLINE void store_as(dwt_sample_type type, uint8_t *restrict pixels, ptrdiff_t stride, const line *restrict lines,
                         size_t channels, size_t count)
{
    const size_t size = dwt_sample_bytes(type);
    if (channels == 3)
        for (size_t i = 0; i < count; i++)
            for (size_t c = 0; c < 3; c++)
                dwt_store_sample(pixels + (3 * i + c) * size, type, lines[c].samples[i]);
    else if (channels == 4)
        for (size_t i = 0; i < count; i++)
            for (size_t c = 0; c < 4; c++)
                dwt_store_sample(pixels + (4 * i + c) * size, type, lines[c].samples[i]);
    else if (stride == (ptrdiff_t)size)
        for (size_t i = 0; i < count; i++)
            dwt_store_sample(pixels + i * size, type, lines->samples[i]);
    else
        for (size_t i = 0; i < count; i++)
            dwt_store_sample(pixels + (ptrdiff_t)i * stride, type, lines->samples[i]);
}

/* One channel at any stride, or 3 or 4 without gaps. */
static void store(const dwt_view *target, stretch part, const line *lines, size_t channels)
{
    uint8_t *pixels = dwt_view_at(target, part.x, part.y);
    const size_t size = dwt_sample_bytes(target->type);
    if (target->sample_stride == (ptrdiff_t)(channels * size))
        prefetch_ahead(pixels, part.count * channels * size);
    if (size == 1)
        store_as(DWT_SAMPLE_U8, pixels, target->sample_stride, lines, channels, part.count);
    else if (size == 2)
        store_as(DWT_SAMPLE_U16, pixels, target->sample_stride, lines, channels, part.count);
    else
        store_as(DWT_SAMPLE_S32, pixels, target->sample_stride, lines, channels, part.count);
}

static bool are_same_source(const dwt_render_source *a, const dwt_render_source *b)
{
    return a->samples.data == b->samples.data && a->samples.type == b->samples.type &&
           a->samples.sample_stride == b->samples.sample_stride && a->samples.row_stride == b->samples.row_stride &&
           memcmp(&a->across, &b->across, sizeof a->across) == 0 && memcmp(&a->down, &b->down, sizeof a->down) == 0 &&
           a->palette == b->palette && a->palette_entries == b->palette_entries && a->no_data == b->no_data &&
           a->nudge == b->nudge && a->lowest == b->lowest && a->spread == b->spread && a->zero == b->zero &&
           a->span == b->span;
}

static bool have_same_colour(const dwt_render_task *a, const dwt_render_task *b)
{
    bool same = a->model == b->model && a->straightens == b->straightens;
    for (unsigned s = 0; same && s < dwt_task_sources(a); s++)
        same = are_same_source(&a->sources[s], &b->sources[s]);
    for (unsigned primary = 0; same && primary < 3; primary++)
        same = a->chroma[primary][0] == b->chroma[primary][0] && a->chroma[primary][1] == b->chroma[primary][1];
    return same;
}

/* If 3 or 4 tasks fill their pixels, in any order, gives the first one in memory and each one's channel. Else NULL. */
static const dwt_view *interleave(const dwt_render_task *tasks, size_t count, size_t channels[MOST_TASKS])
{
    const dwt_view *first = &tasks->target;
    for (size_t t = 1; t < count; t++)
        if ((uintptr_t)tasks[t].target.data < (uintptr_t)first->data)
            first = &tasks[t].target;
    const size_t size = dwt_sample_bytes(first->type);
    unsigned filled = 0;
    for (size_t t = 0; t < count; t++) {
        const dwt_view *view = &tasks[t].target;
        channels[t] = ((uintptr_t)view->data - (uintptr_t)first->data) >> size / 2;
        if (channels[t] >= count || view->type != first->type || view->row_stride != first->row_stride ||
            view->sample_stride != (ptrdiff_t)(count * size))
            return NULL;
        filled |= 1u << channels[t];
    }
    return count >= 3 && filled + 1 == 1u << count ? first : NULL;
}

/* The tasks are of one size. */
static void render_together(const dwt_render_task *tasks, size_t count, uint32_t y)
{
    size_t channels[MOST_TASKS];
    const dwt_view *pixels = interleave(tasks, count, channels);
    bool has_new_colour[MOST_TASKS];
    for (size_t t = 0; t < count; t++)
        has_new_colour[t] = t == 0 || !have_same_colour(&tasks[t - 1], &tasks[t]);
    line colour[MOST_SOURCES], results[MOST_TASKS];
    for (stretch part = {.y = y}; part.x < tasks->width; part.x += (uint32_t)part.count) {
        part.count = DWT_MIN(tasks->width - part.x, (uint32_t)STRETCH);
        for (size_t t = 0; t < count; t++) {
            line *result = &results[pixels ? channels[t] : 0];
            if (tasks[t].model == DWT_MODEL_DIRECT || tasks[t].model == DWT_MODEL_BITS) {
                render_directly(&tasks[t], part, result);
            } else {
                if (has_new_colour[t])
                    find_colour(&tasks[t], part, colour);
                render_from_colour(&tasks[t], part.count, colour, result);
            }
            if (!pixels)
                store(&tasks[t].target, part, result, 1);
        }
        if (pixels)
            store(pixels, part, results, count);
    }
}

void DWT_ISA_NAME(dwt_render_row)(const dwt_render_task *tasks, size_t count, uint32_t y)
{
    for (size_t first = 0, end; first < count; first = end) {
        const dwt_render_task *task = &tasks[first];
        for (end = first + 1; end < count && end - first < MOST_TASKS; end++)
            if (tasks[end].width != task->width || tasks[end].height != task->height)
                break;
        if (y < task->height)
            render_together(task, end - first, y);
    }
}
