/* The row renderers of every instruction set that this machine has, against dwt_render_pixel(), on random tasks. */
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/render/render.h"
#include "lib/plan/parameters.h"
#include "tests/support/random.h"
#include "tests/support/runner.h"

enum {
    ROUNDS = 1500,
    MOST_WIDTH = 600, /* over two stretches */
    HEIGHT = 2,
    MOST_TASKS = 6,
    MOST_ENTRIES = 300,
    TARGET_BYTES = (MOST_TASKS + 1) * 4 * MOST_WIDTH * HEIGHT,
};

typedef struct scene {
    test_random random;
    dwt_render_task tasks[MOST_TASKS];
    size_t count;
    void *buffers[MOST_TASKS * 5]; /* each just large enough, so that sanitizers see a read past it */
    size_t buffer_count;
    int32_t palette[MOST_ENTRIES];
} scene;

static bool one_in(test_random *random, unsigned chances)
{
    return random_bits(random) % chances == 0;
}

static uint32_t random_spread(test_random *random, dwt_sample_type type)
{
    const int32_t most_bits = DWT_MIN(8 * (int32_t)dwt_sample_bytes(type), DWT_MAX_FUSED_BITS);
    const int32_t highest = (1 << (one_in(random, 2) ? most_bits : random_between(random, 1, most_bits))) - 1;
    return (uint32_t)(one_in(random, 4) ? random_between(random, 1, highest) : highest);
}

static dwt_render_axis random_axis(test_random *random, uint32_t pixels)
{
    dwt_render_axis axis = {.factor = one_in(random, 2) ? 1 : (uint32_t)random_between(random, 2, 3)};
    axis.shift = one_in(random, 8);
    axis.phase = random_bits(random) % axis.factor;
    axis.skip = one_in(random, 8);
    axis.count = (((pixels - 1) << axis.shift) + axis.phase) / axis.factor + 1;
    if (one_in(random, 4))
        axis.count = (uint32_t)random_between(random, 1, (int32_t)axis.count);
    return axis;
}

static dwt_render_source random_source(scene *made, uint32_t width)
{
    test_random *random = &made->random;
    const dwt_sample_type type = (dwt_sample_type)random_between(random, DWT_SAMPLE_U8, DWT_SAMPLE_S32);
    dwt_render_source source = {.spread = random_spread(random, type)};
    source.across = random_axis(random, width);
    source.down = random_axis(random, HEIGHT);
    source.lowest = dwt_sample_is_signed(type) ? -(int32_t)(source.spread / 2) - 1 : 0;
    source.zero = one_in(random, 2) ? 0 : (float)source.spread / 2;
    source.span = (float)source.spread * (one_in(random, 2) ? 1 : 0.86f);
    source.no_data = source.lowest;
    source.nudge = one_in(random, 4) ? random_between(random, -1, 1) : 0;
    if (one_in(random, 6)) {
        source.palette = made->palette;
        source.palette_entries = (uint32_t)random_between(random, 1, MOST_ENTRIES);
    }
    const size_t stride = dwt_sample_bytes(type) << one_in(random, 6);
    const size_t count = (size_t)source.across.count * source.down.count;
    uint8_t *data = made->buffers[made->buffer_count++] = malloc(count * stride);
    ck_assert_ptr_nonnull(data);
    source.samples = (dwt_view){data, (ptrdiff_t)stride, (ptrdiff_t)(stride * source.across.count), type};
    for (size_t i = 0; i < count; i++) {
        const int32_t value = random_between(random, -1, (int32_t)source.spread + 1);
        dwt_store_sample(data + i * stride, type, source.lowest + (one_in(random, 8) ? 0 : value));
    }
    return source;
}

/* A task often has the colour of the one before, or that but for one thing. */
static void choose_colour(scene *made, dwt_render_task *task, uint32_t width)
{
    test_random *random = &made->random;
    if (task > made->tasks && !one_in(random, 3)) {
        *task = task[-1];
        task->sources[0].zero += one_in(random, 8) ? 1 : 0;
        task->chroma[1][1] += one_in(random, 8) ? 0.25f : 0;
        return;
    }
    *task = (dwt_render_task){.model = (dwt_render_model)random_between(random, DWT_MODEL_DIRECT, DWT_MODEL_YCCK),
                              .chroma = {{0, 1.402f}, {-0.344f, -0.714f}, {1.772f, 0}}};
    task->straightens = task->model != DWT_MODEL_DIRECT && one_in(random, 4);
    for (unsigned s = 0; s < dwt_task_sources(task); s++)
        task->sources[s] = random_source(made, width);
}

static void make_scene(scene *made, uint8_t *target)
{
    test_random *random = &made->random;
    for (size_t i = 0; i < MOST_ENTRIES; i++)
        made->palette[i] = random_between(random, -2, 260);
    made->count = (size_t)random_between(random, 1, MOST_TASKS);
    const uint32_t width = (uint32_t)random_between(random, 1, one_in(random, 2) ? 40 : MOST_WIDTH);
    const dwt_sample_type type =
        one_in(random, 3) ? DWT_SAMPLE_F32 : (dwt_sample_type)random_between(random, DWT_SAMPLE_U8, DWT_SAMPLE_S32);
    const bool planar = one_in(random, 3), padded = one_in(random, 6);
    const size_t size = dwt_sample_bytes(type), turn = random_bits(random) % made->count;
    const size_t stride = planar ? size : (made->count + padded) * size;
    for (size_t t = 0; t < made->count; t++) {
        dwt_render_task *task = &made->tasks[t];
        choose_colour(made, task, width);
        const size_t channel = (t + turn) % made->count;
        task->target = (dwt_view){target + channel * size * (planar ? width * HEIGHT : 1), (ptrdiff_t)stride,
                                  (ptrdiff_t)(width * stride), type};
        task->width = one_in(random, 16) ? (width + 1) / 2 : width;
        task->height = HEIGHT - one_in(random, 16);
        task->primary = (uint32_t)random_between(random, 0, DWT_RENDER_LUMA);
        task->bias = one_in(random, 4) ? 1 : 0;
        task->gain = 1 - 2 * task->bias;
        task->spread = random_spread(random, type);
        task->lowest = dwt_sample_is_signed(type) ? -(int32_t)(task->spread / 2) - 1 : 0;
    }
}

static void expect_pixels(const dwt_render_task *tasks, size_t count, uint8_t *target, unsigned round)
{
    static uint8_t expected[TARGET_BYTES];
    memset(target, 0xA5, TARGET_BYTES);
    for (const dwt_render_task *task = tasks; task < tasks + count; task++)
        for (uint32_t y = 0; y < task->height; y++)
            for (uint32_t x = 0; x < task->width; x++)
                dwt_render_pixel(task, x, y);
    memcpy(expected, target, TARGET_BYTES);
    for (dwt_isa isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        memset(target, 0xA5, TARGET_BYTES);
        for (uint32_t y = 0; y < HEIGHT; y++)
            dwt_row_renderer_for(isa)(tasks, count, y);
        ck_assert_msg(memcmp(expected, target, TARGET_BYTES) == 0, "%s, round %u", dwt_isa_name(isa), round);
    }
}

START_TEST(rows_match_single_pixels_and_touch_nothing_else)
{
    static _Alignas(float) uint8_t target[TARGET_BYTES];
    for (unsigned round = 0; round < ROUNDS; round++) {
        scene made = {.random = {round}};
        make_scene(&made, target);
        expect_pixels(made.tasks, made.count, target, round);
        while (made.buffer_count)
            free(made.buffers[--made.buffer_count]);
    }
}
END_TEST

/* The values whose quotients lie closest to a whole number, where a rounding would show. */
START_TEST(rescaling_is_exact_at_every_depth)
{
    static _Alignas(float) uint8_t target[TARGET_BYTES];
    test_random random = {1};
    for (unsigned round = 0; round < ROUNDS; round++) {
        const uint32_t from = random_spread(&random, DWT_SAMPLE_U32), to = random_spread(&random, DWT_SAMPLE_U32);
        int32_t samples[MOST_WIDTH];
        for (size_t i = 0; i < MOST_WIDTH; i += 2) {
            const uint64_t result = i == 0   ? to
                                    : i == 2 ? to / 2 + 1
                                             : (uint64_t)random_between(&random, 1, (int32_t)to);
            samples[i] = (int32_t)DIVANDRND(result * from - from / 2, to);
            samples[i + 1] = samples[i] - 1;
        }
        const dwt_render_task task = {
            .sources = {{.samples = {(uint8_t *)samples, 4, 0, DWT_SAMPLE_U32},
                         .across = {.factor = 1, .count = MOST_WIDTH},
                         .down = {.factor = 1, .count = 1},
                         .spread = from}},
            .target = {target, 4, 0, DWT_SAMPLE_U32},
            .width = MOST_WIDTH,
            .height = 1,
            .spread = to,
        };
        expect_pixels(&task, 1, target, round);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, rows_match_single_pixels_and_touch_nothing_else);
    tcase_add_test(tests, rescaling_is_exact_at_every_depth);
}
