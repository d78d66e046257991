/*
 * From a codestream's components to the picture that its boxes describe. dwt_render_pixel() takes one pixel through all
 * the steps, as a GPU does. The CPU takes many pixels through one step at a time, in kernels/cpu/render/.
 */
#ifndef DWT_KERNELS_RENDER_H
#define DWT_KERNELS_RENDER_H

#include "kernels/common/colour.h"

#include "kernels/common/samples.h"

/*
 * Which decoded sample a pixel takes along one axis: ((pixel << shift) + phase) / factor, counted from `skip`, and
 * clamped. A factor repeats samples, and a shift passes over some.
 */
typedef struct dwt_render_axis {
    uint32_t factor, shift, phase, skip, count;
} dwt_render_axis;

typedef struct dwt_render_source {
    dwt_view samples;
    dwt_render_axis across, down;
    const int32_t *palette; /* NULL if the samples are used directly */
    uint32_t palette_entries;
    int32_t no_data, nudge; /* a sample that has the first value gets the second added */
    int32_t lowest;         /* of the channel's values */
    uint32_t spread;        /* its highest value less the lowest */
    float zero, span;       /* a value, counted from the lowest, has the level (value - zero) / span */
} dwt_render_source;

typedef enum dwt_render_model {
    DWT_MODEL_DIRECT, /* one source, rescaled in integers */
    DWT_MODEL_LEVEL,  /* one source, by its level */
    DWT_MODEL_RGB,    /* three, and so on */
    DWT_MODEL_YCC,
    DWT_MODEL_LAB,
    DWT_MODEL_CMYK,
    DWT_MODEL_YCCK,
    DWT_MODEL_BITS, /* one source of any depth, moved as a pattern of bits */
} dwt_render_model;

enum {
    DWT_RENDER_LUMA = 3 /* after red, green and blue */
};

/* One channel of the output. */
typedef struct dwt_render_task {
    dwt_render_model model;
    uint32_t primary; /* which of red, green, blue and luma the model is to give */
    bool straightens; /* the source after the model's own is alpha, which is divided out of them */
    dwt_render_source sources[5];
    float chroma[3][2]; /* what the two chroma levels add to luma for red, green and blue */
    float gain, bias;   /* from the model's level to the target's */
    dwt_view target;
    uint32_t width, height;
    int32_t lowest; /* an integer target's range, as in a source */
    uint32_t spread;
    /* All that DWT_MODEL_BITS does to a sample: dwt_order_pattern() with this mask, then a shift to the right. */
    int32_t magnitude_mask;
    uint32_t dropped_bits;
} dwt_render_task;

DWT_INLINE unsigned dwt_model_sources(dwt_render_model model)
{
    return model <= DWT_MODEL_LEVEL || model == DWT_MODEL_BITS ? 1 : model <= DWT_MODEL_LAB ? 3 : 4;
}

DWT_INLINE unsigned dwt_task_sources(const dwt_render_task *task)
{
    return dwt_model_sources(task->model) + task->straightens;
}

DWT_INLINE uint32_t dwt_render_position(const dwt_render_axis *axis, uint32_t pixel)
{
    pixel <<= axis->shift;
    const uint32_t position = axis->factor == 1 ? pixel : (pixel + axis->phase) / axis->factor;
    return DWT_MIN(position - DWT_MIN(position, axis->skip), axis->count - 1);
}

DWT_INLINE int32_t dwt_render_look_up(const dwt_render_source *source, int32_t index)
{
    return source->palette[index < 0 ? 0 : DWT_MIN((uint32_t)index, source->palette_entries - 1)];
}

DWT_INLINE int32_t dwt_render_nudge(const dwt_render_source *source, int32_t sample)
{
    return sample + (sample == source->no_data ? source->nudge : 0);
}

/* From 0 to the source's spread. */
DWT_INLINE uint32_t dwt_render_value(const dwt_render_source *source, int32_t sample)
{
    return DWT_MIN((uint32_t)(sample - source->lowest), source->spread);
}

DWT_INLINE int32_t dwt_render_bits(const dwt_render_task *task, int32_t sample)
{
    return dwt_order_pattern(sample, task->magnitude_mask) >> task->dropped_bits;
}

DWT_INLINE int32_t dwt_render_load(const dwt_render_source *source, uint32_t x, uint32_t y)
{
    const uint8_t *at =
        dwt_view_at(&source->samples, dwt_render_position(&source->across, x), dwt_render_position(&source->down, y));
    return dwt_load_sample(at, source->samples.type);
}

DWT_INLINE uint32_t dwt_render_fetch(const dwt_render_source *source, uint32_t x, uint32_t y)
{
    const int32_t sample = dwt_render_nudge(source, dwt_render_load(source, x, y));
    return dwt_render_value(source, source->palette ? dwt_render_look_up(source, sample) : sample);
}

/* Values are converted as signed numbers, which they fit, since vectors do that in one step. */
DWT_INLINE float dwt_render_level(const dwt_render_source *source, uint32_t value)
{
    return ((float)(int32_t)value - source->zero) / source->span;
}

/* What the direct model gives a float target. */
DWT_INLINE float dwt_render_fraction(const dwt_render_source *source, uint32_t value)
{
    return (float)(int32_t)value / (float)source->spread;
}

DWT_INLINE float dwt_clamp_level(float level)
{
    return level < 0.0f ? 0.0f : level > 1.0f ? 1.0f : level;
}

typedef struct dwt_rgb {
    float red, green, blue;
} dwt_rgb;

/*
 * The curve of sRGB (IEC 61966-2-1). powf() differs between back ends, so the power 5/12 is made of a cube root, by
 * Newton's method from the power 5/16, and square roots, which are exact on all.
 */
DWT_INLINE float dwt_srgb_curve(float linear)
{
    if (linear <= 0.0031308f)
        return 12.92f * linear;
    const float fourth_root = sqrtf(sqrtf(linear));
    float root = fourth_root * sqrtf(sqrtf(fourth_root));
    for (int step = 0; step < 3; step++)
        root = (2.0f * root + linear / (root * root)) / 3.0f;
    return 1.055f * root * sqrtf(sqrtf(root)) - 0.055f;
}

DWT_INLINE float dwt_undo_lab_curve(float f)
{
    return f > 6.0f / 29 ? f * f * f : (f - 4.0f / 29) * (108.0f / 841);
}

/* From L* / 100, a* / 255 and b* / 255 under D50 to sRGB, with Bradford's adaptation as in ICC profiles. */
DWT_INLINE dwt_rgb dwt_rgb_of_lab(float lightness, float a, float b)
{
    const float f = (100.0f * lightness + 16.0f) / 116.0f;
    const float x = 0.96422f * dwt_undo_lab_curve(f + a * (255.0f / 500));
    const float y = dwt_undo_lab_curve(f);
    const float z = 0.82521f * dwt_undo_lab_curve(f - b * (255.0f / 200));
    const dwt_rgb colour = {dwt_srgb_curve(dwt_clamp_level(3.1338561f * x - 1.6168667f * y - 0.4906146f * z)),
                            dwt_srgb_curve(dwt_clamp_level(-0.9787684f * x + 1.9161415f * y + 0.0334540f * z)),
                            dwt_srgb_curve(dwt_clamp_level(0.0719453f * x - 0.2289914f * y + 1.4052427f * z))};
    return colour;
}

DWT_INLINE float dwt_add_chroma(float luma, float first, float second, const float weights[2])
{
    return dwt_clamp_level(luma + (weights[0] * first + weights[1] * second));
}

DWT_INLINE float dwt_straighten(float level, float alpha)
{
    return alpha > 0.0f ? level / alpha : level;
}

/* From the levels of a model with three or four sources. */
DWT_INLINE dwt_rgb dwt_render_colour(dwt_render_model model, const float chroma[3][2], float first, float second,
                                     float third, float fourth)
{
    dwt_rgb colour = {first, second, third};
    if (model == DWT_MODEL_LAB)
        return dwt_rgb_of_lab(first, second, third);
    if (model == DWT_MODEL_YCC || model == DWT_MODEL_YCCK) {
        colour.red = dwt_add_chroma(first, second, third, chroma[0]);
        colour.green = dwt_add_chroma(first, second, third, chroma[1]);
        colour.blue = dwt_add_chroma(first, second, third, chroma[2]);
    }
    if (model == DWT_MODEL_CMYK) {
        const dwt_rgb paper = {1.0f - first, 1.0f - second, 1.0f - third};
        colour = paper;
    }
    if (dwt_model_sources(model) < 4)
        return colour;
    const float white = dwt_clamp_level(1.0f - fourth);
    const dwt_rgb inked = {colour.red * white, colour.green * white, colour.blue * white};
    return inked;
}

/* From the model's level to the target's, which is from 0 to 1. */
DWT_INLINE float dwt_target_level(const dwt_render_task *task, float level)
{
    return dwt_clamp_level(task->bias + task->gain * level);
}

/* From 0 to the target's spread. */
DWT_INLINE uint32_t dwt_target_value(const dwt_render_task *task, float level)
{
    return (uint32_t)(int32_t)rintf(level * (float)task->spread);
}

/* A source's level, with any alpha divided out. */
DWT_INLINE float dwt_straight_level(const dwt_render_task *task, unsigned index, float alpha, uint32_t x, uint32_t y)
{
    const dwt_render_source *source = &task->sources[index];
    const float level = dwt_render_level(source, dwt_render_fetch(source, x, y));
    return task->straightens ? dwt_straighten(level, alpha) : level;
}

/* The target's level, for any model but the direct one. */
DWT_INLINE float dwt_render_mix(const dwt_render_task *task, uint32_t x, uint32_t y)
{
    const unsigned count = dwt_model_sources(task->model);
    const dwt_render_source *last = &task->sources[count];
    const float alpha = task->straightens ? dwt_render_level(last, dwt_render_fetch(last, x, y)) : 1.0f;
    float level = dwt_straight_level(task, 0, alpha, x, y);
    if (task->model != DWT_MODEL_LEVEL) {
        const dwt_rgb colour = dwt_render_colour(
            task->model, task->chroma, level, dwt_straight_level(task, 1, alpha, x, y),
            dwt_straight_level(task, 2, alpha, x, y), count > 3 ? dwt_straight_level(task, 3, alpha, x, y) : 0.0f);
        level = task->primary == DWT_RENDER_LUMA ? DWT_ICT_Y(colour.red, colour.green, colour.blue)
                : task->primary == 0             ? colour.red
                : task->primary == 1             ? colour.green
                                                 : colour.blue;
    }
    return dwt_target_level(task, level);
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
    if (task->model == DWT_MODEL_BITS) {
        dwt_store_sample(at, task->target.type, dwt_render_bits(task, dwt_render_load(source, x, y)));
        return;
    }
    const bool direct = task->model == DWT_MODEL_DIRECT;
    if (task->target.type == DWT_SAMPLE_F32) {
        *(float *)at =
            direct ? dwt_render_fraction(source, dwt_render_fetch(source, x, y)) : dwt_render_mix(task, x, y);
        return;
    }
    const uint32_t value = direct ? dwt_render_rescale(dwt_render_fetch(source, x, y), source->spread, task->spread)
                                  : dwt_target_value(task, dwt_render_mix(task, x, y));
    dwt_store_sample(at, task->target.type, (int32_t)value + task->lowest);
}

#endif
