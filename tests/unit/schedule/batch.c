/* Many pictures, many threads and little memory. */
#include <pthread.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

#ifdef DWT_SIMT
#include "tests/simt/control.h"
enum {
    RACING_DECODES = 40,
    TARGETED_BATCHES = 2,
    TILED_SIDE = 256,
    TILE_SIDE = 16
};
#elif defined(TEST_CUDA)
enum {
    RACING_DECODES = 1000,
    TARGETED_BATCHES = 6,
    TILED_SIDE = 4096,
    TILE_SIDE = 256
};
#else
enum {
    RACING_DECODES = 1000,
    TARGETED_BATCHES = 6,
    TILED_SIDE = 1024,
    TILE_SIDE = 64
};
#endif

enum {
    ITEMS = 12,
    BAD_ITEM = 4
};

typedef struct mixed_item {
    test_picture picture, decoded;
    dwt_encode_options options;
    test_file file; /* the reference's */
    placed_picture placed;
    dwt_output output;
    dwt_input input;
} mixed_item;

static mixed_item *mixed_items(void)
{
    mixed_item *items = scratch(ITEMS, sizeof *items);
    for (uint32_t i = 0; i < ITEMS; i++) {
        test_random random = {i};
        mixed_item *item = &items[i];
        item->picture = new_picture(20 + 9 * i, 90 - 7 * i, 1 + i % 3, i % 2 ? 8 : 12, false);
        fill_picture(&item->picture, CONTENT_PHOTO, &random);
        item->options = random_structure(&random, item->picture.width, item->picture.height);
        item->options.coder = i % 5 < 3 ? DWT_CODER_HT : DWT_CODER_CLASSIC;
        item->options.quality = i % 4 == 3 ? 70 : 0;
        item->file = encode_on(reference_target(), &item->picture, &item->options, 0);
    }
    return items;
}

static dwt_encode_item *encode_requests(const target *where, mixed_item *items)
{
    dwt_encode_item *requests = scratch(ITEMS, sizeof *requests);
    for (size_t i = 0; i < ITEMS; i++) {
        mixed_item *item = &items[i];
        item->placed = place_picture(where, &item->picture, i);
        item->output = output_for(where, &item->placed.image, &item->options);
        requests[i] = (dwt_encode_item){&item->placed.image, &item->options, &item->output, DWT_ERROR_IO};
    }
    return requests;
}

static dwt_decode_item *decode_requests(const target *where, mixed_item *items)
{
    dwt_decode_item *requests = scratch(ITEMS, sizeof *requests);
    for (size_t i = 0; i < ITEMS; i++) {
        mixed_item *item = &items[i];
        item->input = input_of(item->file);
        item->decoded = picture_for(where, item->file, NULL);
        item->placed = place_picture(where, &item->decoded, i);
        requests[i] = (dwt_decode_item){&item->input, NULL, &item->placed.image, DWT_ERROR_IO};
    }
    return requests;
}

static void assert_decoded(const mixed_item *item)
{
    collect_picture(&item->placed, &item->decoded);
    const test_picture expected = decode_on(reference_target(), item->file, NULL, 0);
    assert_same_picture(&item->decoded, &expected, "an item of a batch");
}

/* Some are met at once and some after many trials, some by the lossless file, and some not at all. */
static void give_target(mixed_item *item, test_random *random)
{
    dwt_encode_options *options = &item->options;
    const uint32_t kind = random_between(random, 0, 7);
    const bool is_classic = options->coder == DWT_CODER_CLASSIC;
    options->quality = 0;
    options->layers = is_classic ? random_between(random, 1, 3) : 1;
    options->psnr = kind < 2 ? random_between(random, 25, 70) : 0;
    options->max_bytes = kind >= 2 && kind < 7 ? item->file.size * random_between(random, 1, 24) / 20 : 0;
}

START_TEST(pictures_with_targets_are_as_they_would_be_alone)
{
    dwt_context_options one_worker = DWT_CONTEXT_DEFAULTS;
    one_worker.threads = 1;
    target where = *target_at(_i);
    where.threads = 1;
    where.context = context_like(&where, &one_worker);
    for (uint64_t seed = 0; seed < TARGETED_BATCHES; seed++) {
        test_random random = {seed};
        mixed_item *items = mixed_items();
        for (size_t i = 0; i < ITEMS; i++)
            give_target(&items[i], &random);
        items[BAD_ITEM].picture.components->samples[5] = seed % 2 ? 4096 : 0;
        const dwt_encode_item *alone = encode_requests(reference_target(), items);
        dwt_status statuses[ITEMS];
        for (size_t i = 0; i < ITEMS; i++) {
            statuses[i] = dwt_encode(reference_target()->context, alone[i].image, alone[i].options, alone[i].output);
            items[i].file = (test_file){items[i].output.data, items[i].output.size};
        }
        dwt_encode_item *requests = encode_requests(&where, items);
        (void)dwt_encode_batch(where.context, requests, ITEMS);
        for (size_t i = 0; i < ITEMS; i++) {
            ck_assert_int_eq(requests[i].status, statuses[i]);
            if (statuses[i] == DWT_OK)
                assert_same_file((test_file){items[i].output.data, items[i].output.size}, items[i].file, where.name);
        }
    }
    dwt_context_destroy(where.context);
}
END_TEST

START_TEST(a_memory_limit_that_suits_each_target_suits_the_batch)
{
    enum {
        PICTURES = 24
    };
    const test_picture picture = new_picture(16, 16, 1, 8, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.coder = DWT_CODER_CLASSIC;
    coding.max_bytes = 300;
    dwt_output outputs[PICTURES];
    dwt_encode_item items[PICTURES];
    for (size_t i = 0; i < PICTURES; i++) {
        outputs[i] = output_for(reference_target(), &image, &coding);
        items[i] = (dwt_encode_item){&image, &coding, &outputs[i], DWT_OK};
    }
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.max_memory = 3 << 20;
    dwt_context *context = context_like(target_at(_i), &options);
    ck_assert_ok(context, dwt_encode(context, &image, &coding, outputs));
    ck_assert_ok(context, dwt_encode_batch(context, items, PICTURES));
    dwt_context_destroy(context);
}
END_TEST

START_TEST(bad_items_do_not_spoil_an_encode)
{
    const target *where = target_at(_i);
    mixed_item *items = mixed_items();
    items[BAD_ITEM].picture.components->samples[5] = 4096;
    dwt_encode_item *requests = encode_requests(where, items);
    items[7].output.capacity = items[7].file.size - 1;
    requests[9].image = NULL;

    assert_failure(where->context, dwt_encode_batch(where->context, requests, ITEMS), DWT_ERROR_SAMPLE_RANGE, "4096");
    ck_assert_int_eq(requests[BAD_ITEM].status, DWT_ERROR_SAMPLE_RANGE);
    ck_assert_int_eq(requests[7].status, DWT_ERROR_OUTPUT_TOO_SMALL);
    ck_assert_uint_eq(items[7].output.size, items[7].file.size);
    ck_assert_int_eq(requests[9].status, DWT_ERROR_INVALID_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(dwt_context_item_error(where->context, 9), "NULL"));
    for (size_t i = 0; i < ITEMS; i++) {
        if (i == BAD_ITEM || i == 7 || i == 9)
            continue;
        ck_assert_int_eq(requests[i].status, DWT_OK);
        ck_assert_str_eq(dwt_context_item_error(where->context, i), "");
        assert_same_file((test_file){items[i].output.data, items[i].output.size}, items[i].file, "an item of a batch");
    }
}
END_TEST

START_TEST(bad_items_do_not_spoil_a_decode)
{
    const target *where = target_at(_i);
    mixed_item *items = mixed_items();
    dwt_decode_item *requests = decode_requests(where, items);
    items[BAD_ITEM].input.size /= 2;
    items[8].input.data = "not a picture at all";
    items[8].input.size = 20;
    ck_assert_int_eq(dwt_decode_batch(where->context, requests, ITEMS), DWT_ERROR_TRUNCATED);
    for (size_t i = 0; i < ITEMS; i++) {
        ck_assert_int_eq(requests[i].status, i == BAD_ITEM ? DWT_ERROR_TRUNCATED : i == 8 ? DWT_ERROR_CORRUPT : DWT_OK);
        if (requests[i].status == DWT_OK)
            assert_decoded(&items[i]);
    }
}
END_TEST

START_TEST(many_tiles_give_the_same_pixels)
{
    const test_picture picture = new_picture(TILED_SIDE, TILED_SIDE, 1, 8, false);
    fill_picture(&picture, CONTENT_SPARSE, &(test_random){6});
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.tile = (dwt_extent){TILE_SIDE, TILE_SIDE};
    assert_round_trip(target_at(_i), &picture, &options, 0);
}
END_TEST

static void count_progress(void *user, double fraction)
{
    double *reports = user;
    ck_assert(fraction > reports[1] && fraction <= 1);
    reports[0]++;
    reports[1] = fraction;
}

START_TEST(a_picture_past_the_memory_limit_goes_in_groups)
{
    const test_picture picture = new_picture(640, 512, 1, 8, false);
    fill_picture(&picture, CONTENT_SPARSE, &(test_random){7});
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){128, 128};
    double reports[2] = {0, 0};
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.max_memory = 4 << 20;
    options.on_progress = count_progress;
    options.user = reports;
    target limited = *target_at(_i);
    limited.context = context_like(&limited, &options);
    const test_file file = encode_on(&limited, &picture, &coding, 0);
    ck_assert(reports[0] > 1 && reports[1] == 1);
    assert_same_file(file, encode_on(reference_target(), &picture, &coding, 0), "under a limit");
    reports[1] = 0;
    const test_picture decoded = decode_on(&limited, file, NULL, 0);
    assert_same_picture(&decoded, &picture, "under a limit");
    dwt_context_destroy(limited.context);
}
END_TEST

typedef struct racer {
    dwt_backend backend;
    dwt_input input;
    dwt_image image;
    const void *expected;
    size_t size;
    int right;
} racer;

static void *decode_repeatedly(void *user)
{
    racer *self = user;
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = self->backend;
    dwt_context *context;
    const bool created = dwt_context_create(&options, &context) == DWT_OK;
    for (int i = 0; created && i < RACING_DECODES; i++) {
        memset(self->image.data, 0, self->size);
        self->right += dwt_decode(context, &self->input, NULL, &self->image) == DWT_OK &&
                       memcmp(self->image.data, self->expected, self->size) == 0;
    }
    dwt_context_destroy(context);
    return NULL;
}

/* This runs first, so that the first launches of the kernels race too. */
START_TEST(two_threads_each_with_a_context)
{
    racer racers[2];
    pthread_t threads[2];
    for (uint32_t i = 0; i < 2; i++) {
        const test_picture picture = new_picture(33 + i, 30, 3, 8, false);
        fill_picture(&picture, CONTENT_PHOTO, &(test_random){i});
        const placed_picture placed = place_picture(reference_target(), &picture, 0);
        racers[i] = (racer){target_backend, input_of(encode_on(reference_target(), &picture, NULL, 0)),
                            placed.image,   placed.memory,
                            placed.size,    0};
        racers[i].image.data = scratch(placed.size, 1);
    }
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, decode_repeatedly, &racers[i]), 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(racers[0].right, RACING_DECODES);
    ck_assert_int_eq(racers[1].right, RACING_DECODES);
}
END_TEST

#ifdef DWT_SIMT
START_TEST(device_memory_runs_out_in_the_middle_of_a_batch)
{
    target fresh = *target_at(_i);
    int failures = 0;
    for (size_t nth = 1; nth <= 4; nth++) {
        fresh.context = context_like(&fresh, NULL);
        mixed_item *items = mixed_items();
        dwt_decode_item *requests = decode_requests(&fresh, items);
        simt_fail_allocation(nth);
        const dwt_status status = dwt_decode_batch(fresh.context, requests, ITEMS);
        simt_fail_allocation(0);
        ck_assert(status == DWT_OK || status == DWT_ERROR_OUT_OF_MEMORY);
        for (size_t i = 0; i < ITEMS; i++) {
            if (requests[i].status == DWT_ERROR_OUT_OF_MEMORY) {
                failures++;
                ck_assert_ok(fresh.context, dwt_decode_batch(fresh.context, &requests[i], 1));
            }
            assert_decoded(&items[i]);
        }
        dwt_context_destroy(fresh.context);
    }
    /* With several lanes, the pictures that ran short get a second try. */
    ck_assert_int_eq(failures == 0, fresh.threads > 1);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_test(tests, two_threads_each_with_a_context);
    add_target_test(tests, bad_items_do_not_spoil_an_encode);
    add_target_test(tests, pictures_with_targets_are_as_they_would_be_alone);
    add_target_test(tests, a_memory_limit_that_suits_each_target_suits_the_batch);
    add_target_test(tests, bad_items_do_not_spoil_a_decode);
    add_target_test(tests, many_tiles_give_the_same_pixels);
    add_target_test(tests, a_picture_past_the_memory_limit_goes_in_groups);
#ifdef DWT_SIMT
    add_target_test(tests, device_memory_runs_out_in_the_middle_of_a_batch);
#endif
}
