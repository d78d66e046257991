/* Host memory of every kind and layout to the device and back, by each of the ways there are. */
#include "lib/cuda/transfer.h"

#include <string.h>

#include "tests/unit/cuda/parts.h"

enum {
    SMALL_TRANSFERS = 40,
    TRANSFERS = SMALL_TRANSFERS + 3,
    HOST_SIZE = 10 << 20,
};

static size_t reach_of(ptrdiff_t stride, size_t count)
{
    return (stride < 0 ? -stride : stride) * (count - 1);
}

/* Lays a transfer out from `*free_start` on, which it moves past it. */
static dwt_cuda_transfer lay_out(dwt_cuda_transfer shape, uint8_t **free_start)
{
    const size_t across = reach_of(shape.element_stride, shape.width), down = reach_of(shape.row_stride, shape.height);
    shape.host = *free_start + (shape.element_stride < 0 ? across : 0) + (shape.row_stride < 0 ? down : 0);
    *free_start += across + down + shape.element_size;
    return shape;
}

static dwt_cuda_transfer random_shape(test_random *random)
{
    static const int spacings[] = {1, 1, 1, 3, -1};
    if (random_between(random, 0, 1))
        return dwt_cuda_transfer_of_bytes(NULL, random_between(random, 1, random_between(random, 0, 1) ? 40 : 40000));
    dwt_cuda_transfer shape = {.element_size = 1 << random_between(random, 0, 2),
                               .width = random_between(random, 1, 64),
                               .height = random_between(random, 1, 30)};
    shape.element_stride = (ptrdiff_t)shape.element_size * spacings[random_between(random, 0, 4)];
    const size_t row = reach_of(shape.element_stride, shape.width) + shape.element_size * random_between(random, 1, 2);
    shape.row_stride = random_between(random, 0, 3) ? (ptrdiff_t)row : -(ptrdiff_t)row;
    return shape;
}

/* The large ones make rows and gaps straddle several staging buffers. */
static void list_transfers(dwt_cuda_transfer *list, uint8_t *host, test_random *random)
{
    const dwt_cuda_transfer large[TRANSFERS - SMALL_TRANSFERS] = {
        {.element_size = 1, .element_stride = 1, .width = 3001, .height = 700, .row_stride = 3010},
        {.element_size = 4, .element_stride = 8, .width = 1001, .height = 400, .row_stride = 8008},
        dwt_cuda_transfer_of_bytes(NULL, 3000001),
    };
    for (size_t i = 0; i < TRANSFERS; i++)
        list[i] = lay_out(i % 15 == 7 ? large[i / 15] : random_shape(random), &host);
}

/* Copies the elements between the host's layout, moved to `host`, and the device's, moved to `packed`. */
static void copy_plainly(const dwt_cuda_transfer *transfer, uint8_t *host, uint8_t *packed, bool up)
{
    for (ptrdiff_t y = 0; y < (ptrdiff_t)transfer->height; y++) {
        for (ptrdiff_t x = 0; x < (ptrdiff_t)transfer->width; x++) {
            uint8_t *spaced = host + y * transfer->row_stride + x * transfer->element_stride;
            uint8_t *dense = packed + y * transfer->pitch + x * transfer->element_size;
            for (size_t i = 0; i < transfer->element_size; i++)
                *(up ? dense + i : spaced + i) = up ? spaced[i] : dense[i];
        }
    }
}

static size_t device_size(const dwt_cuda_transfer *transfer)
{
    return transfer->pitch * (transfer->height - 1) + transfer->width * transfer->element_size;
}

static void assert_sent(dwt_cuda_workspace *workspace, const dwt_cuda_transfer *transfer)
{
    const size_t size = device_size(transfer);
    uint8_t *got = dwt_cuda_take_host(workspace, size, 1), *expected = dwt_cuda_take_host(workspace, size, 1);
    copy_from_device(workspace, got, transfer->device, size);
    copy_plainly(transfer, transfer->host, memcpy(expected, got, size), true);
    assert_same_bytes(got, expected, size);
}

START_TEST(elements_go_both_ways_and_gaps_stay)
{
    const bool pinned = _i % 2;
    dwt_cuda_workspace *workspace = fresh_workspace();
    test_random random = {_i};
    uint8_t *host = (pinned ? dwt_cuda_take_pinned : dwt_cuda_take_host)(workspace, HOST_SIZE, 1);
    uint8_t *expected = dwt_cuda_take_host(workspace, HOST_SIZE, 1);
    dwt_cuda_transfer list[TRANSFERS];
    dwt_cuda_transfers transfers = {.list = list, .count = TRANSFERS};
    fill_randomly(host, HOST_SIZE, &random);
    list_transfers(list, host, &random);
    ck_assert_queued(workspace, dwt_cuda_place_transfers(workspace, &transfers));
    ck_assert_int_eq(transfers.staged_count < TRANSFERS, pinned);
    ck_assert_queued(workspace, dwt_cuda_send(workspace, &transfers));

    memset(expected, 0, HOST_SIZE);
    for (const dwt_cuda_transfer *transfer = list; transfer < list + TRANSFERS; transfer++) {
        assert_sent(workspace, transfer);
        uint8_t *packed = dwt_cuda_take_host(workspace, device_size(transfer), 1);
        copy_plainly(transfer, transfer->host, packed, true);
        copy_plainly(transfer, expected + (transfer->host - host), packed, false);
    }
    memset(host, 0, HOST_SIZE);
    ck_assert_queued(workspace, dwt_cuda_fetch(workspace, &transfers));
    ck_assert_queued(workspace, dwt_cuda_wait(workspace));
    assert_same_bytes(host, expected, HOST_SIZE);
}
END_TEST

START_TEST(device_memory_is_no_host_memory)
{
    dwt_cuda_workspace *workspace = fresh_workspace();
    dwt_cuda_transfer transfer = dwt_cuda_transfer_of_bytes(filled_on_device(workspace, 0, 100), 100);
    dwt_cuda_transfers transfers = {.list = &transfer, .count = 1};
    ck_assert_int_eq(dwt_cuda_place_transfers(workspace, &transfers), DWT_ERROR_INVALID_ARGUMENT);
}
END_TEST

void add_transfer_tests(TCase *tests)
{
    tcase_add_loop_test(tests, elements_go_both_ways_and_gaps_stay, 0, 4);
    tcase_add_test(tests, device_memory_is_no_host_memory);
}
