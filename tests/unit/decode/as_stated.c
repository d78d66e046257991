/* For programs that do more themselves: the header as it is stated, tile-parts, cut files and untransformed colours. */
#include <pthread.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

typedef struct watched_file {
    test_file file;
    pthread_t caller;
    uint64_t furthest;
    bool was_read_elsewhere;
} watched_file;

static bool read_watched(void *user, uint64_t offset, void *bytes, size_t size)
{
    watched_file *watched = user;
    watched->furthest = DWT_MAX(watched->furthest, offset + size);
    watched->was_read_elsewhere |= !pthread_equal(watched->caller, pthread_self());
    memcpy(bytes, watched->file.bytes + offset, size);
    return true;
}

static dwt_input watched_input(watched_file *watched)
{
    return (dwt_input){sizeof(dwt_input), .size = watched->file.size, .read_at = read_watched, .user = watched};
}

static test_picture noise(uint32_t width, uint32_t height, uint32_t count)
{
    const test_picture picture = new_picture(width, height, count, 8, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    return picture;
}

static test_file tiled_file(const test_picture *picture, uint32_t side)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.container = DWT_CONTAINER_BARE;
    options.tile = (dwt_extent){side, side};
    return encode_on(reference_target(), picture, &options, 0);
}

START_TEST(a_header_is_read_without_the_tiles_and_outlives_its_context)
{
    const test_picture picture = noise(200, 100, 3);
    watched_file watched = {.file = tiled_file(&picture, 32)};
    const dwt_input input = watched_input(&watched);
    dwt_context *context = context_like(reference_target(), NULL);
    dwt_header *header;
    ck_assert_ok(context, dwt_header_read(context, &input, &header));
    dwt_context_destroy(context);
    ck_assert_uint_lt(watched.furthest, watched.file.size / 10);
    ck_assert(header->start == 0 && memcmp(watched.file.bytes + header->end, "\xff\x90", 2) == 0);
    ck_assert(header->info->tiles_across == 7 && dwt_info_component(header->info, 2)->height == 100);
    ck_assert(header->colour_space == UINT32_MAX && !header->has_mapping && !header->boxed_size.width);
    ck_assert(header->channel_count == 3 && header->channels[2].component == 2 && !header->channels[2].palette);
    /* The RCT adds a bit, and HH two more. */
    ck_assert(header->steps[1][0].exponent == 9 && header->steps[1][15].exponent == 11);
    dwt_header_free(header);

    context = reference_target()->context;
    const dwt_input cut = input_of((test_file){watched.file.bytes, 30});
    ck_assert_int_eq(dwt_header_read(context, &cut, &header), DWT_ERROR_TRUNCATED);
    ck_assert_ptr_null(header);
}
END_TEST

START_TEST(a_header_has_the_palette_and_the_colour_box)
{
    static const uint8_t indices[6] = {0, 1};
    const dwt_palette palette = {2, 4, 5, (uint16_t[]){1, 2, 3, 4, 5, 6, 7, 8}};
    const dwt_image indexed = {
        sizeof indexed,     3, 2, 1, .colour = DWT_COLOUR_RGB, .alpha = DWT_ALPHA_STRAIGHT, .data = (void *)indices,
        .palette = &palette};
    const dwt_image lab = {sizeof lab, 2, 1, 3, .colour = DWT_COLOUR_LAB, .data = (void *)indices};
    const dwt_image *image = _i ? &lab : &indexed;
    dwt_context *context = reference_target()->context;
    dwt_output output = output_for(reference_target(), image, NULL);
    ck_assert_ok(context, dwt_encode(context, image, NULL, &output));
    const dwt_input input = input_of((test_file){output.data, output.size});
    dwt_header *header;
    ck_assert_ok(context, dwt_header_read(context, &input, &header));
    ck_assert(header->boxed_size.width == image->width && header->boxed_size.height == image->height);
    if (image == &lab) {
        ck_assert(header->colour_space == 14 && header->colour_parameters.size == 28 && !header->icc_profile.size);
        ck_assert_mem_eq(header->colour_parameters.data, "\0\0\0\x64", 4);
    } else {
        ck_assert(header->colour_space == 16 && header->has_mapping && header->info->palette_entries == 2);
        ck_assert(header->channel_count == 4 && header->channels[2].bits == 5 && header->channels[2].palette[1] == 7);
        ck_assert(header->definition_count == 4 && header->definitions[3].type == 1);
    }
    dwt_header_free(header);
}
END_TEST

START_TEST(a_cut_file_gives_the_tiles_that_it_has)
{
    const target *where = target_at(_i);
    const test_picture picture = noise(128, 32, 1);
    const test_file whole = tiled_file(&picture, 32);
    const dwt_input input = input_of((test_file){whole.bytes, whole.size * 5 / 8});
    dwt_file_options opening = DWT_FILE_DEFAULTS;
    opening.may_be_cut = true;
    dwt_file *file;
    ck_assert_ok(where->context, dwt_file_open(where->context, &input, &opening, &file));
    dwt_tile_part_info parts[4];
    for (uint32_t i = 0; i < 3; i++)
        ck_assert(dwt_file_tile_part(file, i, &parts[i]) && parts[i].tile == i && parts[i].is_unfinished == (i == 2));
    ck_assert(parts[0].end == parts[1].start && parts[2].end == input.size && !dwt_file_tile_part(file, 3, &parts[3]));

    const dwt_input open = input_of_open(file);
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.region = (dwt_region){32, 0, 32, 32};
    const test_picture expected = decode_on(reference_target(), whole, &options, 0);
    const test_picture got = decode_input_on(where, &open, &options, &expected);
    assert_same_picture(&got, &expected, where->name);
    const dwt_image image = {sizeof image, 32, 32, 1, .data = scratch(32, 32)};
    for (options.region.x = 64; options.region.x < 128; options.region.x += 32)
        ck_assert_int_eq(dwt_decode(where->context, &open, &options, &image), DWT_ERROR_TRUNCATED);
    dwt_file_close(file);
}
END_TEST

START_TEST(the_colour_transform_can_be_kept)
{
    const target *where = target_at(_i);
    const test_picture picture = noise(50, 40, 3), expected = new_picture(50, 40, 3, 8, false);
    for (size_t i = 0; i < (size_t)50 * 40; i++) {
        const int32_t red = picture.components[0].samples[i], green = picture.components[1].samples[i],
                      blue = picture.components[2].samples[i];
        expected.components[0].samples[i] = (red + 2 * green + blue) / 4;
        expected.components[1].samples[i] = DWT_MIN(DWT_MAX(blue - green + 128, 0), 255);
        expected.components[2].samples[i] = DWT_MIN(DWT_MAX(red - green + 128, 0), 255);
    }
    dwt_input input = input_of(tiled_file(&picture, 32));
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.keeps_colour_transform = true;
    dwt_image image = DWT_IMAGE_DEFAULTS;
    assert_failure(where->context, dwt_decode_layout(where->context, &input, &options, &image),
                   DWT_ERROR_INVALID_ARGUMENT, "DWT_RENDER_COMPONENTS");
    options.render = DWT_RENDER_COMPONENTS;
    dwt_file *file;
    ck_assert_ok(where->context, dwt_file_open(where->context, &input, NULL, &file));
    for (int round = 0; round < 2; round++, input = input_of_open(file)) {
        const test_picture got = decode_input_on(where, &input, &options, &expected);
        assert_same_picture(&got, &expected, where->name);
    }
    dwt_file_close(file);
}
END_TEST

START_TEST(a_recorded_maximum_can_be_ignored)
{
    uint8_t samples[32 * 32];
    for (size_t i = 0; i < sizeof samples; i++)
        samples[i] = i % 32 < 13 ? 0 : 99;
    const dwt_image image = {sizeof image, 32, 32, 1, .data = samples, .maximum = 99};
    dwt_context *context = reference_target()->context;
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.step = 0.2;
    dwt_output output = output_for(reference_target(), &image, &coding);
    ck_assert_ok(context, dwt_encode(context, &image, &coding, &output));
    const dwt_input input = input_of((test_file){output.data, output.size});
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.ignores_maximum = _i;
    ck_assert_ok(context, dwt_decode(context, &input, &options, &image));
    bool overshoots = false;
    for (size_t i = 0; i < sizeof samples; i++)
        overshoots |= samples[i] > 99;
    ck_assert(overshoots == options.ignores_maximum);
}
END_TEST

START_TEST(reads_can_stay_on_the_callers_thread)
{
    /* So many samples would have their headers read on several threads. */
    const dwt_image image = {sizeof image, 4096, 3072, 1, .data = scratch(4096, 3072)};
    dwt_context_options threaded = DWT_CONTEXT_DEFAULTS;
    threaded.backend = DWT_BACKEND_CPU;
    threaded.threads = 4;
    dwt_context *context;
    ck_assert_int_eq(dwt_context_create(&threaded, &context), DWT_OK);
    dwt_encode_options coding = DWT_ENCODE_DEFAULTS;
    coding.tile = (dwt_extent){64, 64};
    dwt_output output = {sizeof output, .data = scratch(1, 1 << 20), .capacity = 1 << 20};
    ck_assert_ok(context, dwt_encode(context, &image, &coding, &output));

    watched_file watched = {{output.data, output.size}, .caller = pthread_self()};
    const dwt_input input = watched_input(&watched);
    dwt_file_options opening = DWT_FILE_DEFAULTS;
    opening.reads_on_caller = true;
    dwt_input open = DWT_INPUT_DEFAULTS;
    ck_assert_ok(context, dwt_file_open(context, &input, &opening, &open.file));
    watched.furthest = 0;
    ck_assert_ok(context, dwt_decode(context, &open, NULL, &image));
    ck_assert(watched.furthest > output.size / 2 && !watched.was_read_elsewhere);
    dwt_file_close(open.file);
    dwt_context_destroy(context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_cut_file_gives_the_tiles_that_it_has);
    add_target_test(tests, the_colour_transform_can_be_kept);
    if (target_backend != DWT_BACKEND_CPU)
        return;
    tcase_add_test(tests, a_header_is_read_without_the_tiles_and_outlives_its_context);
    tcase_add_loop_test(tests, a_header_has_the_palette_and_the_colour_box, 0, 2);
    tcase_add_loop_test(tests, a_recorded_maximum_can_be_ignored, 0, 2);
    tcase_add_test(tests, reads_can_stay_on_the_callers_thread);
}
