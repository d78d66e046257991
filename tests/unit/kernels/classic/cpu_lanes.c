/* The classic coder's lanes against the scalar coder, in each build that this machine runs. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/classic/decode_list.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernels/classic/inputs.h"

enum {
    MOST_BLOCKS = 200
};

static dwt_classic_coder coder;
static void *room;

static void set_up(void)
{
    dwt_classic_coder_init(&coder, dwt_best_isa());
    room = NULL;
    if (coder.wide)
        ck_assert_int_eq(posix_memalign(&room, 64, DWT_MAX(coder.wide->decoder->room, coder.wide->encoder->room)), 0);
}

static void tear_down(void)
{
    free(room);
}

static const dwt_lane_build *build_at(unsigned index)
{
    return dwt_lane_build_at(index, dwt_best_isa());
}

typedef struct decoding {
    unsigned count;
    block_case cases[MOST_BLOCKS];
    bool is_intact[MOST_BLOCKS], is_valid[MOST_BLOCKS];
    dwt_listed_block blocks[MOST_BLOCKS], *order[MOST_BLOCKS];
} decoding;

static void add_case(decoding *list, block_case test, bool is_intact)
{
    dwt_listed_block *block = &list->blocks[list->count];
    *block = (dwt_listed_block){.code = test.code, .samples = test.samples};
    if (!dwt_fits_a_lane(block)) {
        free_case(&test);
        return;
    }
    block->samples.coefficients = allocate(case_size(&test));
    list->is_intact[list->count] = is_intact;
    list->is_valid[list->count] = is_intact || adopt_result(&test);
    list->order[list->count] = block;
    list->cases[list->count++] = test;
}

static void add_random_case(decoding *list, test_random *random, unsigned style, int area_log2)
{
    block_case test = random_case(random, style, area_log2);
    const bool is_intact = random_between(random, 0, 2);
    if (!is_intact)
        damage_case(random, &test);
    add_case(list, test, is_intact);
}

static void spoil_results(decoding *list)
{
    for (unsigned i = 0; i < list->count; i++) {
        memset(list->blocks[i].samples.coefficients, CASE_BACKGROUND, case_size(&list->cases[i]));
        list->blocks[i].is_valid = !list->is_valid[i];
    }
}

static void check_result(const decoding *list, unsigned i, const char *name)
{
    const dwt_listed_block *block = &list->blocks[i];
    const block_case *test = &list->cases[i];
    ck_assert_msg(
        block->is_valid == list->is_valid[i] &&
            (!block->is_valid || !memcmp(block->samples.coefficients, test->samples.coefficients, case_size(test))),
        "%s, block %u: %u x %u, style %u, %u passes", name, i, block->samples.width, block->samples.height,
        block->samples.style, block->code.passes);
}

static void free_list(decoding *list)
{
    for (unsigned i = 0; i < list->count; i++) {
        free(list->blocks[i].samples.coefficients);
        free_case(&list->cases[i]);
    }
}

START_TEST(a_bundle_decodes_as_its_blocks_do_alone)
{
    test_random random = {(uint64_t)_i};
    decoding list = {0};
    while (list.count < DWT_MOST_LANES)
        add_random_case(&list, &random, (unsigned)_i, list.count % 16 == 3 ? 12 : 4 + (int)list.count % 5);
    for (unsigned b = 0; build_at(b); b++) {
        const dwt_lane_build *build = build_at(b);
        const unsigned lanes = build->decoder->lanes;
        const dwt_bundle bundle = {
            .blocks = list.order, .build = build, .count = _i % 4 ? lanes : 1 + (unsigned)_i % lanes};

        /* The lanes must get intact blocks right by themselves, whatever is beside them. */
        spoil_results(&list);
        build->decoder->decode(bundle.blocks, bundle.count, room, test_scratch());
        for (unsigned i = 0; i < bundle.count; i++)
            if (list.is_intact[i] || list.blocks[i].is_valid)
                check_result(&list, i, build->name);

        spoil_results(&list);
        dwt_decode_bundle(&coder, &bundle, room, test_scratch());
        for (unsigned i = 0; i < bundle.count; i++)
            check_result(&list, i, build->name);
    }
    free_list(&list);
}
END_TEST

static block_case noise_case(test_random *random, int side, unsigned planes)
{
    reference_block block = {.width = side, .height = side, .planes = planes};
    for (int at = 0; at < side * side; at++)
        block.values[at] = random_between(random, 1 - (1 << planes), (1 << planes) - 1);
    return make_case(&block, REFERENCE_MAX_PASSES, DWT_COEFFICIENT_I32, 0);
}

/* Returns how many blocks went to lanes. */
static unsigned check_list(decoding *list, unsigned threads)
{
    dwt_bundle bundles[MOST_BLOCKS + 1];
    unsigned in_lanes = 0, decoded = 0;
    spoil_results(list);
    const size_t count = dwt_make_bundles(&coder, list->order, list->count, threads, bundles);
    for (const dwt_bundle *bundle = bundles; bundle < bundles + count; bundle++) {
        dwt_decode_bundle(&coder, bundle, room, test_scratch());
        in_lanes += bundle->build ? bundle->count : 0;
        decoded += bundle->count;
    }
    ck_assert_uint_eq(decoded, list->count);
    for (unsigned i = 0; i < list->count; i++)
        check_result(list, i, "a list");
    return in_lanes;
}

START_TEST(a_list_may_mix_styles)
{
    test_random random = {100 + (uint64_t)_i};
    decoding list = {0};
    const unsigned styles[] = {0, DWT_STYLE_CAUSAL, (unsigned)random_between(&random, 0, CASE_STYLES - 1)};
    while (list.count < MOST_BLOCKS)
        add_random_case(&list, &random, styles[list.count % DWT_COUNT(styles)], 8);
    check_list(&list, 1 + 3 * (unsigned)_i);
    free_list(&list);
}
END_TEST

START_TEST(lanes_are_used_where_they_end_a_list_sooner)
{
    test_random random = {200};
    decoding list = {0};
    add_case(&list, noise_case(&random, 32, 6), true);
    ck_assert_uint_eq(check_list(&list, 1), 0);
    while (list.count < DWT_MOST_LANES)
        add_case(&list, noise_case(&random, 32, 6), true);
    ck_assert_uint_eq(check_list(&list, 1), list.count);
    ck_assert_uint_eq(check_list(&list, list.count), 0);
    free_list(&list);
}
END_TEST

START_TEST(the_largest_blocks_that_fit_fill_every_lane)
{
    test_random random = {300};
    decoding list = {0};
    for (unsigned i = 0; i < coder.wide->decoder->lanes; i++)
        add_case(&list, noise_case(&random, DWT_LANE_MOST_SIDE, DWT_LANE_MOST_PLANES), true);
    ck_assert_uint_eq(check_list(&list, 1), coder.wide->decoder->lanes);
    free_list(&list);
}
END_TEST

/* A block in an encoder's hands. */
typedef struct encoding {
    dwt_classic_output expected;
    bool has_ended;
} encoding;

static void check_block(void *name, const dwt_classic_request *request, const dwt_classic_output *output)
{
    encoding *block = request->record;
    const dwt_classic_output *expected = &block->expected;
    const unsigned passes = expected->passes - DWT_MIN(request->dropped_passes, expected->passes);
    ck_assert(!block->has_ended);
    block->has_ended = true;
    ck_assert_msg(
        output->passes == passes && output->dropped_passes == expected->passes - passes &&
            output->missing_planes == expected->missing_planes &&
            output->length == (passes ? expected->lengths[passes - 1] : 0) &&
            !memcmp(output->room + 1, expected->room + 1, output->length) &&
            (!request->wants_lengths || !memcmp(output->lengths, expected->lengths, passes * sizeof(uint32_t))) &&
            (!request->wants_gains || !memcmp(output->gains, expected->gains, passes * sizeof(int32_t))),
        "%s: %u samples, %u of %u passes", (const char *)name, request->samples, passes, expected->passes);
}

/* Takes the inputs' coefficients. Returns how many the last build took. */
static unsigned check_encoders(test_random *random, encoder_input *inputs, unsigned count)
{
    encoding *blocks = allocate(count * sizeof *blocks);
    dwt_classic_request *requests = allocate(count * sizeof *requests);
    for (unsigned i = 0; i < count; i++) {
        const int32_t detail = random_between(random, 0, 3);
        requests[i] =
            (dwt_classic_request){.wants_lengths = detail > 0, .wants_gains = detail > 1, .record = &blocks[i]};
        requests[i].samples = (uint16_t)(inputs[i].samples.width * inputs[i].samples.height);
        blocks[i].expected = encode_on_cpu(&inputs[i], DWT_ISA_C, requests[i].wants_gains);
        if (detail == 3)
            requests[i].dropped_passes = (uint8_t)random_between(random, 1, blocks[i].expected.passes + 1);
    }
    unsigned taken = 0;
    for (unsigned b = 0; build_at(b); b++) {
        const dwt_lane_encoder *encoder = build_at(b)->encoder;
        encoder->start(room, check_block, (void *)build_at(b)->name);
        taken = 0;
        for (unsigned i = 0; i < count; i++) {
            blocks[i].has_ended = false;
            if (encoder->add(room, &inputs[i].samples, &requests[i], test_scratch()))
                taken++;
            else
                blocks[i].has_ended = true;
        }
        encoder->finish(room);
        for (unsigned i = 0; i < count; i++)
            ck_assert(blocks[i].has_ended);
    }
    for (unsigned i = 0; i < count; i++) {
        free(blocks[i].expected.room);
        free(inputs[i].samples.coefficients);
    }
    free(requests);
    free(blocks);
    return taken;
}

START_TEST(lanes_encode_as_the_scalar_coder_does)
{
    static encoder_input inputs[MOST_BLOCKS];
    const unsigned styles = DWT_STYLE_CAUSAL | DWT_STYLE_PTERM | DWT_STYLE_SEGSYM;
    test_random random = {400 + (uint64_t)_i};
    const unsigned count = _i % 4 ? MOST_BLOCKS : 1 + (unsigned)_i; /* a few are finished one by one */
    for (unsigned i = 0; i < count; i++)
        random_input(&random, &inputs[i], random_bits(&random) & styles, i % 8 ? 4 + (int)i % 7 : 12);
    ck_assert_uint_ge(check_encoders(&random, inputs, count), count * 3 / 4);
}
END_TEST

/* They keep the 16 planes that a lane has room for. */
START_TEST(hard_blocks_encode_in_lanes)
{
    static encoder_input inputs[4 * HARD_KINDS];
    test_random random = {500};
    for (unsigned i = 0; i < DWT_COUNT(inputs); i++) {
        hard_input(&random, &inputs[i], i % HARD_KINDS, i % 2 ? DWT_STYLE_SEGSYM : 0);
        free(inputs[i].samples.coefficients);
        for (int at = 0; at < REFERENCE_MAX_SAMPLES; at++) {
            int32_t *value = &inputs[i].block.values[at];
            *value = abs(*value) >> 16 ? *value / (1 << 14) : *value;
        }
        make_input(&random, &inputs[i], DWT_COEFFICIENT_I32);
    }
    ck_assert_uint_eq(check_encoders(&random, inputs, DWT_COUNT(inputs)), DWT_COUNT(inputs));
}
END_TEST

START_TEST(other_blocks_are_left_to_the_scalar_encoder)
{
    static encoder_input inputs[4];
    test_random random = {600};
    random_input(&random, &inputs[0], DWT_STYLE_BYPASS, 8);
    random_input(&random, &inputs[1], DWT_STYLE_TERMALL, 8);
    random_input(&random, &inputs[2], DWT_STYLE_RESET, 8);
    hard_input(&random, &inputs[3], HARD_DEEPEST_NOISE, 0);
    ck_assert_uint_eq(check_encoders(&random, inputs, DWT_COUNT(inputs)), 0);
}
END_TEST

START_TEST(every_vector_unit_but_sse2_has_lanes)
{
#ifdef __AARCH64EL__
    const dwt_isa least = DWT_ISA_PORTABLE;
#else
    const dwt_isa least = DWT_ISA_AVX2;
#endif
    ck_assert_int_eq(coder.wide != NULL, dwt_best_isa() >= least);
    ck_assert_ptr_null(dwt_lane_build_at(0, DWT_ISA_C));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, every_vector_unit_but_sse2_has_lanes);
    if (!build_at(0))
        return;
    tcase_add_loop_test(tests, a_bundle_decodes_as_its_blocks_do_alone, 0, CASE_STYLES);
    tcase_add_loop_test(tests, a_list_may_mix_styles, 0, 6);
    tcase_add_test(tests, lanes_are_used_where_they_end_a_list_sooner);
    tcase_add_test(tests, the_largest_blocks_that_fit_fill_every_lane);
    tcase_add_loop_test(tests, lanes_encode_as_the_scalar_coder_does, 0, 24);
    tcase_add_test(tests, hard_blocks_encode_in_lanes);
    tcase_add_test(tests, other_blocks_are_left_to_the_scalar_encoder);
}
