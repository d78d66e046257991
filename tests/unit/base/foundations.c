/* Arenas and the thread pool. */
#include <stdatomic.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "lib/base/arena.h"
#include "lib/base/pool.h"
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
    THREADS = 3
};

typedef struct nested_loops {
    dwt_pool *pool;
    atomic_int runs[OUTER * INNER], busy[THREADS], clashes;
} nested_loops;

static void count_run(void *user, size_t index, unsigned thread)
{
    (void)thread;
    ((atomic_int *)user)[index]++;
}

static void run_inner_loop(void *user, size_t index, unsigned thread)
{
    nested_loops *loops = user;
    loops->clashes += thread >= THREADS || loops->busy[thread]++;
    dwt_pool_run(loops->pool, 8, INNER, count_run, loops->runs + index * INNER);
    loops->busy[thread % THREADS]--;
}

START_TEST(nested_loops_run_every_task_once)
{
    nested_loops loops = {.pool = dwt_pool_create(6)};
    dwt_pool_run(loops.pool, THREADS, OUTER, run_inner_loop, &loops);
    dwt_pool_destroy(loops.pool);
    ck_assert_int_eq(loops.clashes, 0);
    for (size_t i = 0; i < DWT_COUNT(loops.runs); i++)
        ck_assert_int_eq(loops.runs[i], 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_arena_gives_the_same_pieces_after_a_reset);
    tcase_add_test(tests, an_arena_keeps_its_chunks_when_sizes_vary_a_little);
    tcase_add_test(tests, an_arena_keeps_to_its_limit_and_names_it);
    tcase_add_test(tests, nested_loops_run_every_task_once);
}
