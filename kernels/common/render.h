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
DWT_INLINE float dwt_render_level(const dwt_render_source *source, uint32_t x, uint32_t y)
{
    return (float)dwt_render_fetch(source, x, y) / (float)source->spread;
}

/* From about -1/2 to 1/2, with 0 where the level shift puts it. */
DWT_INLINE float dwt_render_chroma(const dwt_render_source *source, uint32_t x, uint32_t y)
{
    const uint32_t neutral = (source->spread + 1) / 2;
    return ((float)dwt_render_fetch(source, x, y) - (float)neutral) / (float)source->spread;
}

DWT_INLINE float dwt_render_primary(const dwt_render_task *task, uint32_t primary, uint32_t x, uint32_t y)
{
    const dwt_render_source *sources = task->sources;
    if (task->model == DWT_MODEL_RGB)
        return dwt_render_level(&sources[primary], x, y);
    if (task->model == DWT_MODEL_CMYK)
        return (1.0f - dwt_render_level(&sources[primary], x, y)) * (1.0f - dwt_render_level(&sources[3], x, y));
    const float luma = dwt_render_level(&sources[0], x, y);
    const float cb = primary == 0 ? 0.0f : dwt_render_chroma(&sources[1], x, y);
    const float cr = primary == 2 ? 0.0f : dwt_render_chroma(&sources[2], x, y);
    return primary == 0 ? DWT_ICT_RED(luma, cr) : primary == 1 ? DWT_ICT_GREEN(luma, cb, cr) : DWT_ICT_BLUE(luma, cb);
}

DWT_INLINE float dwt_render_mix(const dwt_render_task *task, uint32_t x, uint32_t y)
{
    const float level = task->primary != DWT_RENDER_LUMA
                            ? dwt_render_primary(task, task->primary, x, y)
                            : DWT_ICT_Y(dwt_render_primary(task, 0, x, y), dwt_render_primary(task, 1, x, y),
                                        dwt_render_primary(task, 2, x, y));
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
    const dwt_render_source *first = &task->sources[0];
    const bool direct = task->model == DWT_MODEL_DIRECT;
    if (task->target.type == DWT_SAMPLE_F32) {
        *(float *)at = direct ? dwt_render_level(first, x, y) : dwt_render_mix(task, x, y);
        return;
    }
    const uint32_t value = direct ? dwt_render_rescale(dwt_render_fetch(first, x, y), first->spread, task->spread)
                                  : (uint32_t)rintf(dwt_render_mix(task, x, y) * (float)task->spread);
    dwt_store_sample(at, task->target.type, (int32_t)value + task->lowest);
}

#endif
