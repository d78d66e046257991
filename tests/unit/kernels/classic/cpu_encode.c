/* The classic encoder on the CPU, in each instruction set that this machine has, against the plain reference. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/classic/encode_planes.h"
#include "kernels/common/classic/mq.h"
#include "tests/support/runner.h"
#include "tests/unit/kernels/classic/inputs.h"

static encoder_input input;
static reference_code expected;

static void check_bytes(void)
{
    reference_encode(&input.block, &expected);
    for (unsigned isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        const dwt_classic_output output = encode_on_cpu(&input, (dwt_isa)isa, isa % 2);
        ck_assert_msg(output.passes == expected.passes && output.missing_planes == expected.missing_planes &&
                          output.length == expected.length && !memcmp(output.room + 1, expected.bytes, output.length),
                      "%s: %d x %d, style %u", dwt_isa_name((dwt_isa)isa), input.block.width, input.block.height,
                      input.block.style);
        free(output.room);
    }
    free(input.samples.coefficients);
}

START_TEST(every_style_shape_and_depth_gives_the_reference_bytes)
{
    test_random random = {(uint64_t)_i};
    for (int round = 0; round < 24; round++) {
        random_input(&random, &input, (unsigned)_i, round < 2 ? 12 : 4 + round % 6);
        check_bytes();
    }
}
END_TEST

START_TEST(hard_blocks_give_the_reference_bytes)
{
    test_random random = {(uint64_t)_i};
    hard_input(&random, &input, (unsigned)_i / 2, _i % 2 ? CASE_STYLES - 1 : 0);
    check_bytes();
}
END_TEST

/* Whether the first `passes` decode from `length` bytes as they do from all. */
static bool cut_decodes(const dwt_classic_output *output, unsigned passes, uint32_t length)
{
    block_case whole = make_case(&input.block, passes, DWT_COEFFICIENT_I32, 0);
    block_case cut = make_case(&input.block, passes, DWT_COEFFICIENT_I32, 0);
    ck_assert_uint_le(output->lengths[passes - 1], whole.code.length);
    cut.code.length = length;
    const bool is_equal =
        adopt_result(&cut) && !memcmp(cut.samples.coefficients, whole.samples.coefficients, case_size(&cut));
    free_case(&whole);
    free_case(&cut);
    return is_equal;
}

START_TEST(each_pass_has_a_length_that_decodes_it)
{
    test_random random = {100 + (uint64_t)_i};
    for (int round = 0; round < 4; round++) {
        random_block(&random, &input.block, (unsigned)_i, 7, 4 + round);
        make_input(&random, &input, DWT_COEFFICIENT_I32);
        reference_encode(&input.block, &expected);
        const dwt_classic_output output = encode_on_cpu(&input, dwt_best_isa(), false);
        for (unsigned pass = 0; pass < output.passes; pass++) {
            const uint32_t length = output.lengths[pass];
            if (dwt_last_pass_of_segment((unsigned)_i, pass, output.passes) == pass)
                ck_assert_uint_eq(length, expected.pass_lengths[pass]);
            ck_assert_uint_ge(length, pass ? output.lengths[pass - 1] : 0);
            ck_assert(!length || output.room[length] != 0xFF);
            ck_assert_msg(cut_decodes(&output, pass + 1, length), "pass %u", pass);
        }
        free(output.room);
        free(input.samples.coefficients);
    }
}
END_TEST

/* In squared steps, once a sample is known down to plane `lowest`. */
static double squared_error(int x, int y, unsigned lowest)
{
    const uint32_t known = (uint32_t)abs(input.block.values[y * input.block.width + x]) >> lowest << lowest;
    const double restored = input.samples.step != 0 ? (double)dwt_restore_float(known, lowest, false, 1)
                                                    : (double)dwt_restore_integer(known, lowest, false);
    return pow(exact_magnitude(&input, x, y) - restored, 2);
}

/* The encoder sees DWT_GAIN_PLANES below a plane, and takes the middle of what lies under those. */
static void check_gain(unsigned pass, int32_t gain)
{
    const unsigned planes = input.block.planes - expected.missing_planes, plane = planes - 1 - (pass + 2) / 3;
    double fall = 0, tolerance = 0;
    for (int at = 0; at < input.block.width * input.block.height; at++) {
        const int x = at % input.block.width, y = at / input.block.width;
        const unsigned before = pass ? expected.lowest[pass - 1][at] : planes, after = expected.lowest[pass][at];
        fall += squared_error(x, y, before) - squared_error(x, y, after);
        if (before != after && abs(input.block.values[at]) >> after)
            tolerance += 3 * (DWT_GAIN_ONE / 2 >> DWT_GAIN_PLANES);
    }
    if (input.samples.step == 0 && plane <= DWT_GAIN_PLANES)
        tolerance = 0;
    ck_assert_msg(fabs(ldexp(fall * DWT_GAIN_ONE, -2 * (int)plane) - gain) <= tolerance, "pass %u of %u", pass,
                  expected.passes);
}

START_TEST(gains_are_the_fall_in_squared_error)
{
    test_random random = {200 + (uint64_t)_i};
    random_block(&random, &input.block, (unsigned)_i, 9, 4 + _i % 7);
    make_input(&random, &input, (dwt_coefficient_type)(_i % 3));
    reference_encode(&input.block, &expected);
    const dwt_classic_output plain = encode_on_cpu(&input, DWT_ISA_C, true);
    for (unsigned pass = 0; pass < plain.passes; pass++)
        check_gain(pass, plain.gains[pass]);
    for (unsigned isa = DWT_ISA_C + 1; isa <= dwt_best_isa(); isa++) {
        const dwt_classic_output output = encode_on_cpu(&input, (dwt_isa)isa, true);
        ck_assert_mem_eq(output.gains, plain.gains, sizeof plain.gains);
        ck_assert_mem_eq(output.lengths, plain.lengths, sizeof plain.lengths);
        free(output.room);
    }
    free(plain.room);
    free(input.samples.coefficients);
}
END_TEST

/* The most bits that A is shifted by, when it keeps this part of the least interval. */
static int most_shift(uint32_t part)
{
    return 16 - (int)dwt_bit_length(part);
}

/* `excess` is how many bits more than the bound a walk has cost when it arrives in the state. */
static void walk_states(int worst_excess[DWT_MQ_STATES], unsigned number, int excess)
{
    ck_assert_int_le(excess, 0);
    if (excess <= worst_excess[number])
        return;
    worst_excess[number] = excess;
    const dwt_mq_state state = dwt_mq_state_at(number);
    const uint32_t rest = 0x8000u - state.qe;
    walk_states(worst_excess, state.after_lps, excess + most_shift(DWT_MIN(rest, state.qe)) - DWT_MOST_BITS_A_DECISION);
    walk_states(worst_excess, state.after_mps, excess + most_shift(DWT_MAX(rest, state.qe)) - DWT_MOST_BITS_A_DECISION);
}

START_TEST(no_decisions_cost_more_than_memory_is_sized_for)
{
    int worst_excess[DWT_MQ_STATES];
    for (unsigned state = 0; state < DWT_MQ_STATES; state++)
        worst_excess[state] = INT_MIN;
    for (unsigned context = 0; context < DWT_CONTEXTS; context++)
        walk_states(worst_excess, dwt_mq_initial_state(context), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_style_shape_and_depth_gives_the_reference_bytes, 0, CASE_STYLES);
    tcase_add_loop_test(tests, hard_blocks_give_the_reference_bytes, 0, 2 * HARD_KINDS);
    tcase_add_loop_test(tests, each_pass_has_a_length_that_decodes_it, 0, CASE_STYLES);
    tcase_add_loop_test(tests, gains_are_the_fall_in_squared_error, 0, CASE_STYLES);
    tcase_add_test(tests, no_decisions_cost_more_than_memory_is_sized_for);
}
