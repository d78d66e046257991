#include "cli/io/samples.h"

#include <math.h>
#include <string.h>

enum {
    HALF_MANTISSA_BITS = 10,
    HALF_ONE = 1 << HALF_MANTISSA_BITS, /* the hidden bit */
    HALF_LEAST_POWER = -24,             /* of the last place, in subnormals */
    HALF_INFINITY = 0x7C00,
    HALF_NAN = 0x7E00,
    HALF_SIGN = 0x8000,
};

typedef union single {
    uint32_t bits;
    float value;
} single;

static double half_value(uint32_t bits)
{
    const uint32_t rest = bits & (HALF_SIGN - 1), exponent = rest >> HALF_MANTISSA_BITS;
    const uint64_t places = exponent ? (uint64_t)(HALF_ONE + rest % HALF_ONE) << (exponent - 1) : rest;
    const double magnitude = rest < HALF_INFINITY    ? (double)places / (1 << -HALF_LEAST_POWER)
                             : rest == HALF_INFINITY ? INFINITY
                                                     : NAN;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

double sample_value(int32_t sample, dwt_sample_type type)
{
    if (is_float_type(type))
        return type == DWT_SAMPLE_F16 ? half_value((uint32_t)sample) : (single){(uint32_t)sample}.value;
    return type == DWT_SAMPLE_U32 ? (double)(uint32_t)sample : sample;
}

uint32_t float_bits(double value, dwt_sample_type type)
{
    if (type == DWT_SAMPLE_F32)
        return (single){.value = (float)value}.bits;
    if (isnan(value))
        return HALF_NAN;
    /* Each doubling of the last place adds one to the exponent's field. */
    const double magnitude = fmin(fabs(value), 65536);
    const int doublings = ilogb(fmax(ldexp(magnitude, -HALF_LEAST_POWER), HALF_ONE)) - HALF_MANTISSA_BITS;
    const long rest = (long)doublings * HALF_ONE + lrint(ldexp(magnitude, -HALF_LEAST_POWER - doublings));
    return (uint32_t)rest | (signbit(value) ? HALF_SIGN : 0);
}

dwt_colour stated_colour(const dwt_image *image)
{
    if (image->colour != DWT_COLOUR_UNKNOWN)
        return image->colour;
    return channel_count(image) - (image->alpha != DWT_ALPHA_NONE) == 3 ? DWT_COLOUR_RGB : DWT_COLOUR_GREY;
}

uint32_t colour_components(const dwt_image *image)
{
    const dwt_colour colour = stated_colour(image);
    return colour == DWT_COLOUR_GREY ? 1 : colour == DWT_COLOUR_CMYK ? 4 : 3;
}

void swap_samples(void *target, const void *source, size_t count, size_t sample_size)
{
    if (sample_size == 2) {
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)target)[i] = __builtin_bswap16(((const uint16_t *)source)[i]);
        return;
    }
    if (sample_size == 4) {
        for (size_t i = 0; i < count; i++) {
            uint32_t word;
            memcpy(&word, (const uint8_t *)source + i * sizeof word, sizeof word);
            word = __builtin_bswap32(word);
            memcpy((uint8_t *)target + i * sizeof word, &word, sizeof word);
        }
        return;
    }
    for (size_t start = 0; start < count * sample_size; start += sample_size) {
        uint8_t bytes[sizeof(uint64_t)];
        memcpy(bytes, (const uint8_t *)source + start, sample_size);
        for (size_t i = 0; i < sample_size; i++)
            ((uint8_t *)target)[start + i] = bytes[sample_size - 1 - i];
    }
}

void spread_samples(void *target, size_t step, const void *source, size_t count, size_t sample_size)
{
    if (step == 1) {
        memcpy(target, source, count * sample_size);
        return;
    }
    const dwt_sample_type type = dwt_sample_type_for(8 * sample_size, false);
    for (size_t i = 0; i < count; i++)
        store_sample(target, i * step, sample_size, load_sample(source, i, type));
}

void xor_samples(void *samples, size_t step, size_t count, size_t sample_size, uint32_t mask)
{
    const dwt_sample_type type = dwt_sample_type_for(8 * sample_size, false);
    for (size_t i = 0; i < count; i++)
        store_sample(samples, i * step, sample_size, load_sample(samples, i * step, type) ^ mask);
}

void unpack_samples(void *samples, dwt_sample_type type, const uint8_t *packed, size_t count, uint32_t bits)
{
    const size_t sample_size = dwt_sample_size(type);
    const uint32_t sign = is_signed_type(type) ? 1u << (bits - 1) : 0;
    uint64_t window = 0;
    uint32_t held = 0;
    for (size_t i = 0; i < count; i++) {
        for (; held < bits; held += 8)
            window = window << 8 | *packed++;
        held -= bits;
        const uint32_t field = (uint32_t)(window >> held) & highest_value(bits);
        store_sample(samples, i, sample_size, (field ^ sign) - sign);
    }
}

void pack_samples(uint8_t *packed, const void *samples, dwt_sample_type type, size_t count, uint32_t bits)
{
    uint64_t window = 0;
    uint32_t held = 0;
    for (size_t i = 0; i < count; i++) {
        window = window << bits | (load_sample(samples, i, type) & highest_value(bits));
        for (held += bits; held >= 8; held -= 8)
            *packed++ = (uint8_t)(window >> (held - 8));
    }
    if (held)
        *packed = (uint8_t)(window << (8 - held));
}

void load_plane_row(int32_t *values, const dwt_plane *plane, uint32_t y)
{
    const uint8_t *row = (const uint8_t *)plane->data + (ptrdiff_t)y * plane->row_stride;
    for (uint32_t x = 0; x < plane->width; x++)
        values[x] = load_sample(row + (ptrdiff_t)x * plane->sample_stride, 0, plane->type);
}
