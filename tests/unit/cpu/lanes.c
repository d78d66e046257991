/* Classic pictures that are large enough for lists, clusters and early stops. Plain C has none of those. */
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

static dwt_encode_options classic_options(uint32_t block_side)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    options.block = (dwt_extent){block_side, block_side};
    return options;
}

static test_picture filled(uint32_t width, uint32_t height, uint32_t count, test_content content)
{
    const test_picture picture = new_picture(width, height, count, 8, false);
    fill_picture(&picture, content, &(test_random){width});
    return picture;
}

/* Their first levels are too large to be decoded ahead, and wrap rings of grown patches. */
START_TEST(large_levels_pass_through_rings)
{
    const test_picture tall = filled(150, 4500, 1, CONTENT_PHOTO), wide = filled(2300, 300, 3, CONTENT_PHOTO);
    dwt_encode_options options = classic_options(16);
    assert_round_trip(target_at(_i), &tall, &options, 1);
    options.step = 0.02;
    assert_round_trip(target_at(_i), &wide, &options, 2);
}
END_TEST

START_TEST(small_tiles_share_lists)
{
    const test_picture picture = filled(430, 300, 5, CONTENT_PHOTO);
    dwt_encode_options options = classic_options(16);
    options.tile = (dwt_extent){50, 70};
    assert_round_trip(target_at(_i), &picture, &options, 3);
}
END_TEST

/* Where the noise is on top, the first guesses stop too early for the flat rest, and the picture is coded again. */
START_TEST(a_size_target_gives_one_file_wherever_the_detail_lies)
{
    const test_picture photo = filled(520, 1024, 1, CONTENT_PHOTO);
    for (uint32_t noisy_quarter = 0; noisy_quarter < 4; noisy_quarter += 3) {
        const test_picture picture = filled(520, 1024, 1, CONTENT_NOISE);
        for (uint32_t y = 0; y < picture.height; y++)
            if (y / 256 != noisy_quarter)
                memset(picture.components->samples + y * picture.width, 0, picture.width * sizeof(int32_t));
        dwt_encode_options options = classic_options(32);
        options.bits_per_pixel = 0.5;
        options.layers = 1 + noisy_quarter;
        options.tile = noisy_quarter ? (dwt_extent){256, 256} : options.tile;
        assert_round_trip(target_at(_i), &picture, &options, 4);
        assert_round_trip(target_at(_i), &photo, &options, 5);
    }
}
END_TEST

/* Lanes take megabytes that the scalar coder does without. */
START_TEST(a_memory_limit_costs_only_speed)
{
    const test_picture picture = filled(256, 256, 1, CONTENT_PHOTO);
    const dwt_encode_options options = classic_options(32);
    dwt_context_options limited = DWT_CONTEXT_DEFAULTS;
    limited.max_memory = 1 << 20;
    target frugal = *target_at(_i);
    frugal.context = context_like(&frugal, &limited);
    assert_round_trip(&frugal, &picture, &options, 0);
    dwt_context_destroy(frugal.context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, large_levels_pass_through_rings);
    add_target_test(tests, small_tiles_share_lists);
    add_target_test(tests, a_size_target_gives_one_file_wherever_the_detail_lies);
    add_target_test(tests, a_memory_limit_costs_only_speed);
}
