/* Every line kernel of every instruction set that this machine has, against plain C, on random and extreme values. */
#include <stdlib.h>
#include <string.h>

#include "kernels/common/colour.h"
#include "kernels/cpu/wavelet/lines.h"
#include "lib/plan/parameters.h"
#include "tests/support/random.h"
#include "tests/support/runner.h"

enum {
    MOST_COUNT = 150,
    LINE_BYTES = 6144,
    LINES = 6,
    ROUNDS = 400,
};

typedef struct scratch {
    _Alignas(DWT_VECTOR_SLACK) uint8_t lines[LINES][LINE_BYTES];
} scratch;

typedef void (*exercise)(const dwt_line_kernels *kernels, scratch *memory, size_t count, test_random random);

static int32_t random_value(test_random *random, int32_t lowest, int32_t highest, bool extreme)
{
    return extreme ? (random_bits(random) & 1 ? lowest : highest) : random_between(random, lowest, highest);
}

static void fill(scratch *memory, dwt_coefficient_type type, test_random *random)
{
    const bool extreme = random_bits(random) % 3 == 0;
    const int32_t most =
        (int32_t)(((uint32_t)1 << random_between(random, 2, type == DWT_COEFFICIENT_I16 ? 15 : 31)) - 1);
    for (size_t i = 0; i < sizeof *memory / dwt_coefficient_size(type); i++) {
        const int32_t value = random_value(random, -most - 1, most, extreme);
        if (type == DWT_COEFFICIENT_I16)
            ((int16_t *)memory)[i] = (int16_t)value;
        else if (type == DWT_COEFFICIENT_I32)
            ((int32_t *)memory)[i] = value;
        else
            ((float *)memory)[i] = (float)value / 4; /* with ties to round */
    }
}

/*
 * `exact` kernels may change no byte that plain C leaves alone; of the others, `count` of the first four lines count.
 */
static void compare_with_plain(exercise run, dwt_coefficient_type type, bool exact)
{
    static scratch before, plain, fast;
    test_random random = {type};
    for (unsigned round = 0; round < ROUNDS; round++) {
        const size_t count = 1 + round % MOST_COUNT;
        fill(&before, type, &random);
        plain = before;
        run(dwt_line_kernels_for(type, DWT_ISA_C), &plain, count, random);
        for (dwt_isa isa = DWT_ISA_PORTABLE; isa <= dwt_best_isa(); isa++) {
            fast = before;
            run(dwt_line_kernels_for(type, isa), &fast, count, random);
            for (unsigned line = 0; line < (exact ? LINES : 4); line++) {
                const size_t bytes = exact ? LINE_BYTES : count * dwt_coefficient_size(type);
                ck_assert_msg(memcmp(plain.lines[line], fast.lines[line], bytes) == 0, "%s, round %u, line %u",
                              dwt_isa_name(isa), round, line);
            }
        }
    }
}

/* The state's layout differs with the vector's width, so rows are fed until none of what it first held is left. */
static void lift(const dwt_line_kernels *kernels, scratch *memory, size_t count, test_random random)
{
    const bool inverse = random_bits(&random) & 1;
    dwt_lifting lifting = {.state = memory->lines[LINES - 1], .pairs = inverse ? (count + 1) / 2 : count};
    lifting.is_lone_column = random_bits(&random) % 4 == 0;
    lifting.is_lone_row = random_bits(&random) % 4 == 0;
    for (size_t call = 0; call <= kernels->reach; call++) {
        for (size_t i = 0; i < 4; i++) {
            uint8_t *source = memory->lines[4] + (i + 1) * 4 * DWT_VECTOR_SLACK + call * 5 * kernels->size;
            lifting.bands[i] = inverse ? source : memory->lines[i];
            lifting.rows[i % 2] = inverse ? memory->lines[i % 2] : source;
        }
        (inverse ? kernels->inverse : kernels->forward)(&lifting);
    }
}

static void convert_colour(const dwt_line_kernels *kernels, scratch *memory, size_t count, test_random random)
{
    void *lines[] = {memory->lines[0], memory->lines[1], memory->lines[2]};
    (random_bits(&random) & 1 ? kernels->inverse_colour : kernels->forward_colour)(lines, count);
}

static dwt_packing random_packing(const dwt_line_kernels *kernels, test_random *random)
{
    static const int8_t layouts[][2] = {{1, 1}, {3, 3}, {4, 4}, {1, 2}, {1, -3}};
    const int8_t *layout = layouts[random_bits(random) % DWT_COUNT(layouts)];
    const uint8_t bytes = 1 << random_between(random, 0, 2);
    const int32_t most_bits = kernels->size == sizeof(int16_t) ? 12 : DWT_MAX_FUSED_BITS;
    const uint8_t bits = random_bits(random) & 1 ? 8 : random_between(random, 1, DWT_MIN(8 * bytes, most_bits));
    return (dwt_packing){layout[1] * bytes, layout[0], bytes, bits, random_bits(random) & 1};
}

static uint8_t *first_pixel(uint8_t *line, const dwt_packing *packing)
{
    return packing->stride < 0 ? line + LINE_BYTES - packing->sample_bytes : line + packing->sample_bytes;
}

static void pack_and_unpack(const dwt_line_kernels *kernels, scratch *memory, size_t count, test_random random)
{
    const dwt_packing packing = random_packing(kernels, &random);
    void *lines[] = {memory->lines[0], memory->lines[1], memory->lines[2], memory->lines[3]};
    uint8_t *pixels = first_pixel(memory->lines[4], &packing);
    kernels->pack(&packing, pixels, lines, count);
    ck_assert(kernels->unpack(&packing, pixels, lines, count));
    if (packing.bits == 8 * packing.sample_bytes)
        return;
    /* One sample just past either end of the range. */
    const int32_t half = 1 << (packing.bits - 1), middle = dwt_level_shift(packing.bits, packing.is_signed);
    uint8_t *spoilt = pixels + (ptrdiff_t)(random_bits(&random) % count) * packing.stride +
                      random_bits(&random) % packing.channels * packing.sample_bytes;
    dwt_store_sample(spoilt, (dwt_sample_type)(packing.sample_bytes & 6),
                     random_bits(&random) & 1 ? middle + half : middle - half - 1);
    ck_assert(!kernels->unpack(&packing, pixels, lines, count));
}

/* The lines may be left in any state, so they are cleared. */
static void pack_colour(const dwt_line_kernels *kernels, scratch *memory, size_t count, test_random random)
{
    dwt_packing packing = random_packing(kernels, &random);
    packing.channels = 3;
    packing.stride = 3 * (ptrdiff_t)packing.sample_bytes;
    void *lines[] = {memory->lines[0], memory->lines[1], memory->lines[2]};
    kernels->pack_colour(&packing, first_pixel(memory->lines[4], &packing), lines, count);
    memset(memory->lines, 0, 3 * sizeof *memory->lines);
}

START_TEST(lifting_matches_plain_c)
{
    compare_with_plain(lift, _i, false);
}
END_TEST

START_TEST(colour_matches_plain_c)
{
    compare_with_plain(convert_colour, _i, false);
}
END_TEST

START_TEST(packing_matches_plain_c_and_stays_within_its_count)
{
    compare_with_plain(pack_and_unpack, _i, true);
    compare_with_plain(pack_colour, _i, true);
}
END_TEST

START_TEST(floats_that_are_no_numbers_are_clamped)
{
    static const float odd_values[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 0.5f, 1.5f};
    static const uint8_t expected[] = {0, 255, 0, 255, 0, 128, 130};
    float line[MOST_COUNT];
    uint8_t pixels[MOST_COUNT];
    for (size_t i = 0; i < MOST_COUNT; i++)
        line[i] = odd_values[i % DWT_COUNT(odd_values)];
    for (dwt_isa isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        const dwt_packing packing = {1, 1, 1, 8, false};
        dwt_line_kernels_for(DWT_COEFFICIENT_F32, isa)->pack(&packing, pixels, (void *[]){line}, MOST_COUNT);
        for (size_t i = 0; i < MOST_COUNT; i++)
            ck_assert_uint_eq(pixels[i], expected[i % DWT_COUNT(expected)]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    const int types = DWT_COEFFICIENT_F32 + 1;
    tcase_add_loop_test(tests, lifting_matches_plain_c, 0, types);
    tcase_add_loop_test(tests, colour_matches_plain_c, 0, types);
    tcase_add_loop_test(tests, packing_matches_plain_c_and_stays_within_its_count, 0, types);
    tcase_add_test(tests, floats_that_are_no_numbers_are_clamped);
}
