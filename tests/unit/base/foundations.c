/* Arenas, the thread pool, searches and step sizes. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "dwt/dwt.h"
#include "kernels/common/quantiser.h"
#include "lib/base/pool.h"
#include "lib/plan/plan.h"
#include "lib/plan/search.h"
#include "lib/plan/steps.h"
#include "tests/support/runner.h"

START_TEST(an_arena_gives_the_same_pieces_after_a_reset)
{
    static const size_t sizes[] = {10, 5000, 0, 3 << 20, 64, 100000};
    dwt_arena arena = {0};
    void *first[DWT_COUNT(sizes)];
    for (size_t i = 0; i < DWT_COUNT(sizes); i++) {
        first[i] = dwt_arena_take_zeroed(&arena, sizes[i], 1);
        ck_assert(first[i] && (uintptr_t)first[i] % 64 == 0);
    }
    const uint64_t held = arena.held;
    dwt_arena_reset(&arena);
    for (size_t i = 0; i < DWT_COUNT(sizes); i++)
        ck_assert_ptr_eq(dwt_arena_take(&arena, sizes[i], 1), first[i]);
    ck_assert_uint_eq(arena.held, held);
    dwt_arena_release(&arena);
    ck_assert_uint_eq(arena.held, 0);
}
END_TEST

START_TEST(an_arena_keeps_its_chunks_when_sizes_vary_a_little)
{
    static const size_t sizes[][3] = {{1000, 1 << 20, 8 << 20}, {1000, 5 << 18, 9 << 20}, {1000, 10 << 20, 1 << 20}};
    dwt_arena arena = {0};
    uint64_t held = 0;
    for (size_t round = 0; round < DWT_COUNT(sizes); round++) {
        dwt_arena_reset(&arena);
        for (size_t i = 0; i < DWT_COUNT(sizes[0]); i++)
            ck_assert_ptr_nonnull(dwt_arena_take(&arena, sizes[round][i], 1));
        held = round ? held : arena.held;
        ck_assert_uint_eq(arena.held, held);
    }
    dwt_arena_release(&arena);
}
END_TEST

START_TEST(an_arena_keeps_to_its_limit_and_names_it)
{
    dwt_arena arena = {.limit = 1 << 20};
    ck_assert_ptr_null(dwt_arena_take(&arena, SIZE_MAX / 2, 4));
    ck_assert_ptr_nonnull(dwt_arena_take(&arena, 600000, 1));
    ck_assert_ptr_null(dwt_arena_take(&arena, 600000, 1));
    dwt_diag diag = {0};
    (void)dwt_out_of_memory(&diag);
    dwt_blame_limit(&arena, &diag);
    ck_assert(diag.status == DWT_ERROR_LIMIT && strstr(diag.message, "1048576"));
    dwt_arena_reset(&arena);
    ck_assert_ptr_nonnull(dwt_arena_take(&arena, 1000000, 1));
    dwt_arena_release(&arena);
}
END_TEST

enum {
    OUTER = 40,
    INNER = 25,
    WORKERS = 3
};

typedef struct nested_loops {
    dwt_pool *pool;
    atomic_int runs[OUTER * INNER], busy[WORKERS], clashes;
} nested_loops;

static void count_run(void *user, size_t index, unsigned worker)
{
    (void)worker;
    ((atomic_int *)user)[index]++;
}

static void run_inner_loop(void *user, size_t index, unsigned worker)
{
    nested_loops *loops = user;
    loops->clashes += worker >= WORKERS || loops->busy[worker]++;
    dwt_pool_run(loops->pool, 8, INNER, count_run, loops->runs + index * INNER);
    loops->busy[worker % WORKERS]--;
}

START_TEST(nested_loops_run_every_task_once)
{
    nested_loops loops = {.pool = dwt_pool_create(6)};
    dwt_pool_run(loops.pool, WORKERS, OUTER, run_inner_loop, &loops);
    dwt_pool_destroy(loops.pool);
    ck_assert_int_eq(loops.clashes, 0);
    for (size_t i = 0; i < DWT_COUNT(loops.runs); i++)
        ck_assert_int_eq(loops.runs[i], 1);
}
END_TEST

static dwt_search search_for(double (*function)(double), double value)
{
    dwt_search search = {
        .most_knob = 10, .resolution = 1e-3, .least_value = value, .most_value = value + 0.01, .slope = 1};
    dwt_search_start(&search, 5);
    while (dwt_search_continue(&search, function(search.knob)))
        continue;
    return search;
}

START_TEST(a_search_finds_the_window_or_its_neighbours)
{
    const dwt_search smooth = search_for(sqrt, 1.5);
    ck_assert(smooth.found && smooth.rounds <= 6);
    const dwt_search stepped = search_for(floor, 3.5);
    ck_assert(!stepped.found && stepped.below.value == 3 && stepped.above.value == 4);
    ck_assert_double_le(stepped.above.knob - stepped.below.knob, 1e-3);
    const dwt_search too_high = search_for(sqrt, 4);
    ck_assert(!too_high.above.known && too_high.below.knob == 10);
    const dwt_search too_low = search_for(exp, 0.5);
    ck_assert(!too_low.below.known && too_low.above.knob == 0);
}
END_TEST

START_TEST(band_energies_are_those_of_the_transform)
{
    enum {
        SIDE = 512,
        AMPLITUDE = 1 << 20
    };
    static union {
        int32_t integer;
        float real;
    } plane[SIDE * SIDE];
    const dwt_component_coding coding = {.wavelet = (dwt_wavelet)_i, .levels = 5};
    const dwt_transform shape = {sizeof shape,    coding.wavelet, coding.levels, SIDE, SIDE, 1,
                                 DWT_MEMORY_HOST, {0, 0},         {0, 0}};
    dwt_context *context;
    ck_assert_int_eq(dwt_context_create(NULL, &context), DWT_OK);
    for (uint32_t band = 0; band <= 3u * coding.levels; band++) {
        const dwt_region region = dwt_band_region(&shape, dwt_band_level(&coding, band), dwt_band_orientation(band));
        const size_t middle = (size_t)(region.y + region.height / 2) * SIDE + region.x + region.width / 2;
        memset(plane, 0, sizeof plane);
        if (coding.wavelet == DWT_WAVELET_53)
            plane[middle].integer = AMPLITUDE;
        else
            plane[middle].real = AMPLITUDE;
        ck_assert_int_eq(dwt_inverse(context, &shape, plane, plane), DWT_OK);
        double energy = 0;
        for (size_t i = 0; i < DWT_COUNT(plane); i++)
            energy += pow((coding.wavelet == DWT_WAVELET_53 ? (double)plane[i].integer : plane[i].real) / AMPLITUDE, 2);
        ck_assert_double_eq_tol(dwt_band_energy(&coding, band) / energy, 1, 1e-3);
    }
    dwt_context_destroy(context);
}
END_TEST

START_TEST(any_step_gives_planes_that_other_decoders_take)
{
    dwt_component_coding coding = {.wavelet = DWT_WAVELET_97, .levels = DWT_MAX_LEVELS};
    for (int power = -60; power <= 12; power += 3) {
        dwt_choose_lossy_steps(&coding, ldexp(1.3, power));
        for (uint32_t band = 0; band < DWT_MAX_BANDS; band++)
            ck_assert(dwt_band_planes(&coding, band) >= 1 && dwt_band_planes(&coding, band) <= DWT_MAX_WRITTEN_PLANES);
    }
    coding.levels = 0;
    dwt_choose_lossy_steps(&coding, 0.01);
    ck_assert_double_eq_tol(dwt_band_step(&coding, 0, 8), 2.56, 1e-3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_arena_gives_the_same_pieces_after_a_reset);
    tcase_add_test(tests, an_arena_keeps_its_chunks_when_sizes_vary_a_little);
    tcase_add_test(tests, an_arena_keeps_to_its_limit_and_names_it);
    tcase_add_test(tests, nested_loops_run_every_task_once);
    tcase_add_test(tests, a_search_finds_the_window_or_its_neighbours);
    tcase_add_loop_test(tests, band_energies_are_those_of_the_transform, DWT_WAVELET_53, DWT_WAVELET_97 + 1);
    tcase_add_test(tests, any_step_gives_planes_that_other_decoders_take);
}
