/* The rule that drops passes under a size target, and the guesses at it. */
#include "lib/plan/early_stop.h"

#include "tests/support/runner.h"

/* Twenty passes of 100 bytes each. */
static dwt_pass_bytes even_passes(unsigned left_out)
{
    dwt_pass passes[20];
    for (unsigned i = 0; i < DWT_COUNT(passes); i++)
        passes[i] = (dwt_pass){100 * (i + 1), 0};
    dwt_pass_bytes bytes = {0};
    dwt_add_pass_bytes(&bytes, passes, DWT_COUNT(passes) - left_out, left_out);
    return bytes;
}

START_TEST(spare_passes_and_headroom_are_both_kept)
{
    const dwt_pass_bytes bytes = even_passes(0);
    ck_assert_uint_eq(dwt_passes_to_drop(&bytes, 200), 20 - 2 - 2);
    ck_assert_uint_eq(dwt_passes_to_drop(&bytes, 1000), 20 - 15);
    ck_assert_uint_eq(dwt_passes_to_drop(&bytes, 1400), 0);
    ck_assert_uint_eq(dwt_passes_to_drop(&(dwt_pass_bytes){0}, 0), 0);
}
END_TEST

/* Rate control relies on this to know whether a back end has stopped too early. */
START_TEST(missing_passes_change_the_rule_only_if_it_would_keep_them)
{
    const dwt_pass_bytes whole = even_passes(0), part = even_passes((unsigned)_i);
    for (unsigned ceiling = 0; ceiling < 2100; ceiling += 50) {
        const unsigned right = dwt_passes_to_drop(&whole, ceiling), found = dwt_passes_to_drop(&part, ceiling);
        ck_assert(right >= (unsigned)_i ? found == right : found <= right);
    }
}
END_TEST

START_TEST(guesses_rise_to_the_rule_in_an_even_picture)
{
    const dwt_pass_bytes bytes = even_passes(0);
    dwt_early_stop stop = {.ceiling = 16 * 400, .samples = 16};
    unsigned guess = dwt_early_stop_guess(&stop);
    ck_assert_uint_eq(guess, 0);
    for (unsigned i = 0; i < stop.samples; i++) {
        dwt_early_stop_report(&stop, 1, &bytes);
        ck_assert_uint_ge(dwt_early_stop_guess(&stop), guess);
        guess = dwt_early_stop_guess(&stop);
    }
    ck_assert_uint_eq(guess, 20 - 6);
    ck_assert_uint_eq(stop.most_dropped, guess);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, spare_passes_and_headroom_are_both_kept);
    tcase_add_loop_test(tests, missing_passes_change_the_rule_only_if_it_would_keep_them, 0, 21);
    tcase_add_test(tests, guesses_rise_to_the_rule_in_an_even_picture);
}
