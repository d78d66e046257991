/* From a codestream's components to the picture that its boxes describe, one pixel at a time. */
#ifndef DWT_KERNELS_RENDER_H
#define DWT_KERNELS_RENDER_H

#include "kernels/common/colour.h"

#include "kernels/common/samples.h"

/* Which decoded sample a pixel takes along one axis: (pixel + phase) / factor, counted from `skip`, and clamped. */
typedef struct dwt_render_axis {
    uint32_t factor, phase, skip, count;
} dwt_render_axis;

typedef struct dwt_render_source {
    dwt_view samples;
    dwt_render_axis across, down;
    const int32_t *palette; /* NULL if the samples are used directly */
    uint32_t palette_entries;
    int32_t lowest;  /* of the channel's values */
    uint32_t spread; /* its highest value less the lowest */
} dwt_render_source;

typedef enum dwt_render_model {
    DWT_MODEL_DIRECT, /* one source */
    DWT_MODEL_RGB,    /* three, and so on */
    DWT_MODEL_YCC,
    DWT_MODEL_CMYK,
} dwt_render_model;

enum {
    DWT_RENDER_LUMA = 3 /* after red, green and blue */
};

/* One channel of the output. */
typedef struct dwt_render_task {
    dwt_render_model model;
    uint32_t primary; /* which of red, green, blue and luma the model is to give */
    dwt_render_source sources[4];
    dwt_view target;
    uint32_t width, height;
    int32_t lowest; /* an integer target's range, as in a source */
    uint32_t spread;
} dwt_render_task;

DWT_INLINE unsigned dwt_model_sources(dwt_render_model model)
{
    return model == DWT_MODEL_DIRECT ? 1 : model == DWT_MODEL_CMYK ? 4 : 3;
}

DWT_INLINE uint32_t dwt_render_position(const dwt_render_axis *axis, uint32_t pixel)
{
    const uint32_t position = axis->factor == 1 ? pixel : (pixel + axis->phase) / axis->factor;
    return DWT_MIN(position - DWT_MIN(position, axis->skip), axis->count - 1);
}

/* From 0 to the source's spread. */
DWT_INLINE uint32_t dwt_render_fetch(const dwt_render_source *source, uint32_t x, uint32_t y)
{
    const uint8_t *at =
        dwt_view_at(&source->samples, dwt_render_position(&source->across, x), dwt_render_position(&source->down, y));
    int32_t value = dwt_load_sample(at, source->samples.type);
    if (source->palette)
        value = source->palette[value < 0 ? 0 : DWT_MIN((uint32_t)value, source->palette_entries - 1)];
    return (uint32_t)(value - source->lowest);
}

/* From 0 to 1. */
DWT_INLINE float dwt_render_level(const dwt_render_source *source, uint32_t value)
{
    return (float)value / (float)source->spread;
}

/* From about -1/2 to 1/2, with 0 where the level shift puts it. */
DWT_INLINE float dwt_render_chroma(const dwt_render_source *source, uint32_t value)
{
    const uint32_t neutral = (source->spread + 1) / 2;
    return ((float)value - (float)neutral) / (float)source->spread;
}

typedef struct dwt_rgb {
    float red, green, blue;
} dwt_rgb;

DWT_INLINE dwt_rgb dwt_render_colour(const dwt_render_task *task, uint32_t first, uint32_t x, uint32_t y)
{
    const dwt_render_source *sources = task->sources;
    const uint32_t second = dwt_render_fetch(&sources[1], x, y), third = dwt_render_fetch(&sources[2], x, y);
    if (task->model == DWT_MODEL_YCC) {
        const float luma = dwt_render_level(&sources[0], first);
        const float cb = dwt_render_chroma(&sources[1], second), cr = dwt_render_chroma(&sources[2], third);
        const dwt_rgb converted = {DWT_ICT_RED(luma, cr), DWT_ICT_GREEN(luma, cb, cr), DWT_ICT_BLUE(luma, cb)};
        return converted;
    }
    const dwt_rgb levels = {dwt_render_level(&sources[0], first), dwt_render_level(&sources[1], second),
                            dwt_render_level(&sources[2], third)};
    if (task->model == DWT_MODEL_RGB)
        return levels;
    const float white = 1.0f - dwt_render_level(&sources[3], dwt_render_fetch(&sources[3], x, y));
    const dwt_rgb inked = {(1.0f - levels.red) * white, (1.0f - levels.green) * white, (1.0f - levels.blue) * white};
    return inked;
}

DWT_INLINE float dwt_render_primary(dwt_rgb colour, uint32_t primary)
{
    const float level = primary == DWT_RENDER_LUMA ? DWT_ICT_Y(colour.red, colour.green, colour.blue)
                        : primary == 0             ? colour.red
                        : primary == 1             ? colour.green
                                                   : colour.blue;
    return level < 0.0f ? 0.0f : level > 1.0f ? 1.0f : level;
}

/* In integers, so that it is exact at any depth. */
DWT_INLINE uint32_t dwt_render_rescale(uint32_t value, uint32_t from_spread, uint32_t to_spread)
{
    if (from_spread == to_spread)
        return value;
    return (uint32_t)(((uint64_t)value * to_spread + from_spread / 2) / from_spread);
}

DWT_INLINE void dwt_render_pixel(const dwt_render_task *task, uint32_t x, uint32_t y)
{
    uint8_t *at = dwt_view_at(&task->target, x, y);
    const dwt_render_source *source = &task->sources[0];
    const uint32_t first = dwt_render_fetch(source, x, y);
    const bool direct = task->model == DWT_MODEL_DIRECT;
    const float mixed = direct ? 0.0f : dwt_render_primary(dwt_render_colour(task, first, x, y), task->primary);
    if (task->target.type == DWT_SAMPLE_F32) {
        *(float *)at = direct ? dwt_render_level(source, first) : mixed;
        return;
    }
    const uint32_t value =
        direct ? dwt_render_rescale(first, source->spread, task->spread) : (uint32_t)rintf(mixed * (float)task->spread);
    dwt_store_sample(at, task->target.type, (int32_t)value + task->lowest);
}

#endif
