/* Samples in memory, and the forms that files give them. A "row" is interleaved, without gaps, in the image's type. */
#ifndef DWT_CLI_IO_SAMPLES_H
#define DWT_CLI_IO_SAMPLES_H

#include "dwt/image.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline bool is_signed_type(dwt_sample_type type)
{
    return type == DWT_SAMPLE_S8 || type == DWT_SAMPLE_S16 || type == DWT_SAMPLE_S32;
}

static inline bool is_float_type(dwt_sample_type type)
{
    return type == DWT_SAMPLE_F16 || type == DWT_SAMPLE_F32;
}

/* Floats, and integers of more than 24 bits: the library codes them, but never scales or converts them. */
static inline bool is_deep(const dwt_image *image)
{
    return is_float_type(image->type) || image->bits > 24;
}

/* The highest unsigned value of 1 to 32 bits. */
static inline uint32_t highest_value(uint32_t bits)
{
    return (uint32_t)((UINT64_C(1) << bits) - 1);
}

static inline size_t row_samples(const dwt_image *image)
{
    return (size_t)image->width * image->components;
}

static inline size_t row_bytes(const dwt_image *image)
{
    return row_samples(image) * dwt_sample_size(image->type);
}

static inline uint64_t image_samples(const dwt_image *image)
{
    return (uint64_t)row_samples(image) * image->height;
}

static inline uint64_t image_bytes(const dwt_image *image)
{
    return (uint64_t)row_bytes(image) * image->height;
}

/* A float gives its bits. */
static inline int32_t load_sample(const void *samples, size_t index, dwt_sample_type type)
{
    switch (type) {
    case DWT_SAMPLE_U8:
        return ((const uint8_t *)samples)[index];
    case DWT_SAMPLE_S8:
        return ((const int8_t *)samples)[index];
    case DWT_SAMPLE_U16:
    case DWT_SAMPLE_F16:
        return ((const uint16_t *)samples)[index];
    case DWT_SAMPLE_S16:
        return ((const int16_t *)samples)[index];
    default:
        return ((const int32_t *)samples)[index];
    }
}

static inline void store_sample(void *samples, size_t index, size_t sample_size, uint32_t value)
{
    if (sample_size == 1)
        ((uint8_t *)samples)[index] = (uint8_t)value;
    else if (sample_size == 2)
        ((uint16_t *)samples)[index] = (uint16_t)value;
    else
        ((uint32_t *)samples)[index] = value;
}

/* Of 16 or 32 bits. */
static inline dwt_sample_type float_type_for(uint32_t bits)
{
    return bits == 16 ? DWT_SAMPLE_F16 : DWT_SAMPLE_F32;
}

/* The number that load_sample() gave the bits of. */
double sample_value(int32_t sample, dwt_sample_type type);

/* The bits of the float of this type that is nearest to the value. */
uint32_t float_bits(double value, dwt_sample_type type);

/* The components, with a palette's columns in place of its indices. */
static inline uint32_t channel_count(const dwt_image *image)
{
    return image->components + (image->palette ? image->palette->columns - 1 : 0);
}

/* The colour that the library takes the image to have: never unknown. */
dwt_colour stated_colour(const dwt_image *image);

/* How many channels the colour takes, before any alpha and plain bands. */
uint32_t colour_components(const dwt_image *image);

/* Reverses each sample's bytes. The arrays are the same or apart. */
void swap_samples(void *target, const void *source, size_t count, size_t sample_size);

/* Copies `count` samples that lie together to every `step`th place of `target`. */
void spread_samples(void *target, size_t step, const void *source, size_t count, size_t sample_size);

void xor_samples(void *samples, size_t step, size_t count, size_t sample_size, uint32_t mask);

/* Between samples, and fields of `bits` packed from the top bit of each byte down. Signed ones are extended.
 * Packing may be done in place. */
void unpack_samples(void *samples, dwt_sample_type type, const uint8_t *packed, size_t count, uint32_t bits);
void pack_samples(uint8_t *packed, const void *samples, dwt_sample_type type, size_t count, uint32_t bits);

static inline size_t packed_bytes(size_t count, uint32_t bits)
{
    return (count * bits + 7) / 8;
}

/* Row `y` of one component of an image in any form. */
void load_plane_row(int32_t *values, const dwt_plane *plane, uint32_t y);

#endif
