/* The search that meets a target. */
#include <math.h>

#include "lib/encode/search.h"
#include "tests/support/runner.h"

static dwt_search search_for(double (*function)(double), double value)
{
    dwt_search search = {
        .most_parameter = 10, .resolution = 1e-3, .least_value = value, .most_value = value + 0.01, .slope = 1};
    dwt_search_start(&search, 5);
    while (dwt_search_continue(&search, function(search.parameter)))
        continue;
    return search;
}

START_TEST(a_search_finds_the_window_or_its_neighbours)
{
    const dwt_search smooth = search_for(sqrt, 1.5);
    ck_assert(smooth.found && smooth.rounds <= 6);
    const dwt_search stepped = search_for(floor, 3.5);
    ck_assert(!stepped.found && stepped.below.value == 3 && stepped.above.value == 4);
    ck_assert_double_le(stepped.above.parameter - stepped.below.parameter, 1e-3);
    const dwt_search too_high = search_for(sqrt, 4);
    ck_assert(!too_high.above.known && too_high.below.parameter == 10);
    const dwt_search too_low = search_for(exp, 0.5);
    ck_assert(!too_low.below.known && too_low.above.parameter == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_search_finds_the_window_or_its_neighbours);
}
