#include "tests/unit/kernels/classic/cases.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/common/passes.h"
#include "tests/support/scratch.h"

void *allocate(size_t size)
{
    void *memory = malloc(DWT_MAX(size, 1));
    if (!memory)
        abort();
    return memory;
}

static bool one_in(test_random *random, int32_t chances)
{
    return random_between(random, 1, chances) == 1;
}

static int random_side(test_random *random, int side_log2)
{
    return one_in(random, 2) ? 1 << side_log2 : random_between(random, 1, 1 << side_log2);
}

void random_block(test_random *random, reference_block *block, unsigned style, unsigned planes, int area_log2)
{
    const int width_log2 = random_between(random, 2, area_log2 - 2);
    block->width = random_side(random, width_log2);
    block->height = random_side(random, area_log2 - width_log2);
    block->orientation = (dwt_orientation)random_between(random, DWT_BAND_LL, DWT_BAND_HH);
    block->style = style;
    block->planes = planes;

    const int most_bits = one_in(random, 2) ? (int)planes : random_between(random, 1, (int)planes);
    const int32_t rarity = 1 << random_between(random, 0, 2) * random_between(random, 0, 4);
    const bool is_saturated = one_in(random, 8); /* long strings of ones, and so of FF bytes */
    for (int at = 0; at < block->width * block->height; at++) {
        const int bits = is_saturated ? most_bits : random_between(random, 1, most_bits);
        const int32_t magnitude = (int32_t)((is_saturated ? UINT32_MAX : random_bits(random)) >> (32 - bits));
        block->values[at] = !one_in(random, rarity) ? 0 : is_saturated || one_in(random, 2) ? -magnitude : magnitude;
    }
}

size_t case_size(const block_case *test)
{
    return test->samples.pitch * test->samples.height * dwt_coefficient_size(test->samples.type);
}

static void expect_value(const dwt_block_samples *samples, size_t at, int32_t value, unsigned lowest)
{
    uint32_t magnitude = (uint32_t)abs(value) >> lowest << lowest;
    dwt_undo_roi(&magnitude, &lowest, samples->roi_shift);
    if (samples->type == DWT_COEFFICIENT_F32)
        ((float *)samples->coefficients)[at] = dwt_restore_float(magnitude, lowest, value < 0, samples->step);
    else if (samples->type == DWT_COEFFICIENT_I32)
        ((int32_t *)samples->coefficients)[at] = dwt_restore_integer(magnitude, lowest, value < 0);
    else
        ((int16_t *)samples->coefficients)[at] = (int16_t)dwt_restore_integer(magnitude, lowest, value < 0);
}

static void keep_passes(block_case *test, const reference_code *code, unsigned passes)
{
    uint32_t lengths[REFERENCE_MAX_PASSES], length = 0;
    for (unsigned pass = 0; pass < passes; pass++) {
        if (pass + 1 == passes || dwt_pass_ends_segment(test->samples.style, pass)) {
            lengths[test->segment_count++] = code->pass_lengths[pass] - length;
            length = code->pass_lengths[pass];
        }
    }
    const size_t lengths_size = test->segment_count * sizeof *lengths;
    test->code = (dwt_block_code){.bytes = memcpy(allocate(length), code->bytes, length),
                                  .length = length,
                                  .segment_lengths = memcpy(allocate(lengths_size), lengths, lengths_size),
                                  .passes = (uint8_t)passes,
                                  .missing_planes = (uint8_t)code->missing_planes};
}

block_case make_case(const reference_block *block, unsigned passes, dwt_coefficient_type type, uint8_t roi_shift)
{
    block_case test = {.samples = {.pitch = (size_t)block->width / 8 * 8 + 8,
                                   .width = (uint32_t)block->width,
                                   .height = (uint32_t)block->height,
                                   .type = type,
                                   .orientation = block->orientation,
                                   .step = type == DWT_COEFFICIENT_F32 ? 0.37f : 0,
                                   .planes = (uint8_t)block->planes,
                                   .style = (uint8_t)block->style,
                                   .roi_shift = roi_shift}};
    reference_code *code = allocate(sizeof *code);
    reference_encode(block, code);
    passes = DWT_MIN(passes, code->passes);
    keep_passes(&test, code, passes);

    test.samples.coefficients = memset(allocate(case_size(&test)), CASE_BACKGROUND, case_size(&test));
    for (int y = 0, at = 0; y < block->height; y++)
        for (int x = 0; x < block->width; x++, at++)
            expect_value(&test.samples, (size_t)y * test.samples.pitch + (size_t)x, block->values[at],
                         passes ? code->lowest[passes - 1][at] : block->planes);
    free(code);
    return test;
}

block_case random_case(test_random *random, unsigned style, int area_log2)
{
    const dwt_coefficient_type type = (dwt_coefficient_type)random_between(random, 0, DWT_COEFFICIENT_F32);
    const int32_t most_planes = type == DWT_COEFFICIENT_I16 ? 15 : DWT_MAX_PLANES;
    const int32_t planes = one_in(random, 8) ? most_planes : random_between(random, 1, most_planes / 2);
    reference_block block;
    random_block(random, &block, style, (unsigned)planes, area_log2);
    const int32_t passes = one_in(random, 2) ? REFERENCE_MAX_PASSES : random_between(random, 1, 3 * planes);
    const int32_t roi_shift = one_in(random, 4) ? random_between(random, 1, planes) : 0;
    return make_case(&block, (unsigned)passes, type, (uint8_t)roi_shift);
}

/* Mostly the bytes that stuffing, carries and markers give a meaning to. */
static uint8_t awkward_byte(test_random *random)
{
    static const uint8_t awkward[] = {0xFF, 0xFF, 0xFF, 0x7F, 0x7F, 0x80, 0x8F, 0xFE, 0x00};
    const int32_t choice = random_between(random, 0, DWT_COUNT(awkward));
    return choice < (int32_t)DWT_COUNT(awkward) ? awkward[choice] : (uint8_t)random_bits(random);
}

static void damage_bytes(test_random *random, uint8_t *bytes, int32_t length)
{
    const int32_t start = one_in(random, 4) ? 0 : random_between(random, 0, length);
    const int32_t end = random_between(random, start, length);
    const bool is_ripple = one_in(random, 2); /* ones, through which a carry must travel */
    for (int32_t at = start; at < end; at++)
        bytes[at] = !is_ripple ? awkward_byte(random) : (at - start) % 2 == 0 ? 0xFF : end - at > 2 ? 0x7F : 0x83;
}

static void damage_counts(test_random *random, block_case *test)
{
    test->code.passes = (uint8_t)random_between(random, 1, UINT8_MAX);
    test->code.missing_planes = (uint8_t)random_between(random, 0, one_in(random, 4) ? UINT8_MAX : 3);
    uint32_t *lengths = allocate(test->code.passes * sizeof *lengths);
    for (unsigned segment = 0; segment < test->code.passes; segment++)
        lengths[segment] = one_in(random, 50) ? UINT32_MAX : (uint32_t)random_between(random, 0, 20);
    free((void *)test->code.segment_lengths);
    test->code.segment_lengths = lengths;
    test->segment_count = test->code.passes;
}

void damage_case(test_random *random, block_case *test)
{
    if (one_in(random, 4))
        damage_counts(random, test);
    else if (one_in(random, 4))
        test->code.length = (uint32_t)random_between(random, 0, (int32_t)test->code.length);
    else
        damage_bytes(random, (uint8_t *)test->code.bytes, (int32_t)test->code.length);
}

bool adopt_result(block_case *test)
{
    dwt_classic_coder coder;
    dwt_classic_coder_init(&coder, DWT_ISA_C);
    const dwt_block_samples *samples = &test->samples;
    if (coder.decode(&test->code, samples, test_scratch()))
        return true;
    const size_t size = dwt_coefficient_size(samples->type);
    for (size_t y = 0; y < samples->height; y++)
        memset((uint8_t *)samples->coefficients + y * samples->pitch * size, 0, samples->width * size);
    return false;
}

void free_case(block_case *test)
{
    free((void *)test->code.bytes);
    free((void *)test->code.segment_lengths);
    free(test->samples.coefficients);
}
