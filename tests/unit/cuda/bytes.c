/* The gather kernel, against memcpy(). */
#include "kernels/cuda/bytes.h"

#include <string.h>

#include "tests/unit/cuda/parts.h"

enum {
    BLOCKS = 40,
    SLOT = 1024, /* holds a block's head in its first half, and its tail in the second */
    RUNS = 600,
    MOST_RUN = 600,
};

static uint8_t slots[BLOCKS][SLOT], joined[BLOCKS][SLOT], literals[SLOT];
static uint8_t expected[RUNS * (MOST_RUN + 1)], gathered[sizeof expected];

static dwt_cuda_coded random_block(uint32_t index, const uint8_t *device_slots, test_random *random)
{
    const uint32_t most = index % 2 ? MOST_RUN / 2 : 5;
    const uint32_t head = random_between(random, 0, 15), tail = SLOT / 2 + random_between(random, 0, 15);
    const uint32_t head_length = random_between(random, 0, most), tail_length = random_between(random, 0, most);
    memcpy(joined[index], slots[index] + head, head_length);
    memcpy(joined[index] + head_length, slots[index] + tail, tail_length);
    const uint8_t *slot = device_slots + index * SLOT;
    return (dwt_cuda_coded){slot + head, slot + tail, head_length, head_length + tail_length, 1, 0};
}

START_TEST(runs_of_any_length_and_alignment_land_exactly)
{
    dwt_cuda_workspace *workspace = fresh_workspace();
    test_random random = {1};
    fill_randomly((uint8_t *)slots, sizeof slots, &random);
    fill_randomly(literals, sizeof literals, &random);
    fill_randomly(expected, sizeof expected, &random);
    const uint8_t *device_slots = copy_to_device(workspace, slots, sizeof slots);
    uint8_t *target = copy_to_device(workspace, expected, sizeof expected);
    dwt_cuda_coded coded[BLOCKS];
    for (uint32_t i = 0; i < BLOCKS; i++)
        coded[i] = random_block(i, device_slots, &random);

    dwt_cuda_run runs[RUNS];
    for (size_t i = 0, at = 0; i < RUNS; i++) {
        const uint32_t block = i % 5 ? (uint32_t)random_between(&random, 0, BLOCKS - 1) : DWT_CUDA_LITERAL;
        const uint32_t size = block == DWT_CUDA_LITERAL ? MOST_RUN : coded[block].length;
        const uint32_t from = i % 2 ? random_between(&random, 0, size) : 0;
        runs[i] = (dwt_cuda_run){target + at, from, block, random_between(&random, 0, size - from)};
        memcpy(expected + at, (block == DWT_CUDA_LITERAL ? literals : joined[block]) + from, runs[i].length);
        at += runs[i].length + random_between(&random, 0, 1);
    }
    ck_assert_queued(workspace, dwt_cuda_launch_gather(&workspace->queue, copy_to_device(workspace, runs, sizeof runs),
                                                       RUNS, copy_to_device(workspace, coded, sizeof coded),
                                                       copy_to_device(workspace, literals, sizeof literals)));
    copy_from_device(workspace, gathered, target, sizeof gathered);
    assert_same_bytes(gathered, expected, sizeof expected);
}
END_TEST

void add_bytes_tests(TCase *tests)
{
    tcase_add_test(tests, runs_of_any_length_and_alignment_land_exactly);
}
