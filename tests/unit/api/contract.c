/* What the header promises of arguments, callbacks, limits and messages. */
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

static test_picture small_photo(void)
{
    const test_picture picture = new_picture(90, 70, 3, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    return picture;
}

static bool write_to_file(void *user, uint64_t offset, const void *bytes, size_t size)
{
    const test_file *file = user;
    return offset + size <= file->size && memcpy(file->bytes + offset, bytes, size);
}

static bool read_from_file(void *user, uint64_t offset, void *bytes, size_t size)
{
    const test_file *file = user;
    return offset + size <= file->size && memcpy(bytes, file->bytes + offset, size);
}

START_TEST(callbacks_carry_the_same_bytes)
{
    const target *where = target_at(_i);
    const test_picture picture = small_photo();
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.tile = (dwt_extent){32, 32};
    options.markers = DWT_MARKERS_TLM;
    const test_file expected = encode_on(reference_target(), &picture, &options, 0);
    test_file file = {scratch(expected.size, 1), expected.size};
    const placed_picture source = place_picture(where, &picture, 0);
    dwt_output output = DWT_OUTPUT_DEFAULTS;
    output.write_at = write_to_file;
    output.user = &file;
    ck_assert_ok(where->context, dwt_encode(where->context, &source.image, &options, &output));
    assert_same_file((test_file){file.bytes, output.size}, expected, "through write_at");

    const dwt_input input = {sizeof input, NULL, file.size, read_from_file, &file, NULL, 0, NULL, DWT_MEMORY_HOST};
    const test_picture decoded = picture_for(where, file, NULL);
    const placed_picture placed = place_picture(where, &decoded, 0);
    file.size /= 2;
    assert_failure(where->context, dwt_decode(where->context, &input, NULL, &placed.image), DWT_ERROR_IO, "");
    assert_failure(where->context, dwt_encode(where->context, &source.image, &options, &output), DWT_ERROR_IO,
                   "offset");
    file = expected;
    ck_assert_ok(where->context, dwt_decode(where->context, &input, NULL, &placed.image));
    collect_picture(&placed, &decoded);
    assert_same_picture(&decoded, &picture, "through read_at");
}
END_TEST

static void count_message(void *user, dwt_message_level level, const char *message)
{
    ((int *)user)[level] += message[0] != '\0';
}

START_TEST(a_damaged_block_is_an_error_unless_partial)
{
    int messages[DWT_MESSAGE_VERBOSE + 1] = {0};
    dwt_context_options listening = DWT_CONTEXT_DEFAULTS;
    listening.on_message = count_message;
    listening.user = messages;
    target where = *target_at(_i);
    where.context = context_like(&where, &listening);
    const test_picture picture = small_photo();
    const test_file file = encode_on(&where, &picture, NULL, 0);
    /* The last block ends just before EOC, with the length of its suffix. */
    file.bytes[file.size - 3] = 0xFE;
    const dwt_input input = input_of(file);
    const placed_picture placed = place_picture(&where, &picture, 0);
    assert_failure(where.context, dwt_decode(where.context, &input, NULL, &placed.image), DWT_ERROR_CORRUPT,
                   "tile 0, component 2, resolution 5, band HH");
    ck_assert(messages[DWT_MESSAGE_ERROR] == 1 && messages[DWT_MESSAGE_WARNING] == 0);

    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.partial = true;
    const test_picture decoded = decode_on(&where, file, &options, 0);
    ck_assert(messages[DWT_MESSAGE_ERROR] == 1 && messages[DWT_MESSAGE_WARNING] == 1);
    ck_assert_double_gt(psnr_between(&picture, &decoded), 35);
    dwt_context_destroy(where.context);
}
END_TEST

START_TEST(wrong_options_are_named)
{
    dwt_context *context = reference_target()->context;
    dwt_encode_options options;
#define ASSERT_REFUSED(change, words)                                                                                  \
    options = (dwt_encode_options)DWT_ENCODE_DEFAULTS, (change),                                                       \
    assert_failure(context, dwt_encode_check(context, &options), DWT_ERROR_INVALID_ARGUMENT, (words))
    ASSERT_REFUSED(options.levels = 33, "33 levels");
    ASSERT_REFUSED(options.block.width = 128, "128x64");
    ASSERT_REFUSED(options.block.height = 48, "64x48");
    ASSERT_REFUSED(options.tile.width = 100, "100x0");
    ASSERT_REFUSED((options.precincts[0] = (dwt_extent){1, 64}), "1x64");
    ASSERT_REFUSED(options.quality = 101, "quality of 101");
    ASSERT_REFUSED(options.step = -1, "step of -1");
    ASSERT_REFUSED(options.quality = options.step = 1, "quality and step");
    ASSERT_REFUSED(options.style = DWT_STYLE_BYPASS, "classic");
    ASSERT_REFUSED(options.order = (dwt_order)5, "order");
    ASSERT_REFUSED((options.order = DWT_ORDER_PCRL, options.tile_parts = DWT_TILE_PARTS_BY_RESOLUTION), "tile-parts");
    ASSERT_REFUSED(options.struct_size = 0, "struct_size");
    ASSERT_REFUSED(options.struct_size += 8, "later");
}
END_TEST

START_TEST(wrong_images_are_named)
{
    const target *where = target_at(_i);
    const test_picture picture = new_picture(20, 10, 3, 12, false);
    const dwt_image good = place_picture(where, &picture, 0).image;
    const dwt_input input = input_of(encode_on(where, &picture, NULL, 0));
    dwt_output output = output_for(where, &good, NULL);
    dwt_context *context = where->context;
    dwt_image image;
#define ASSERT_NOT_ENCODED(change, status, words)                                                                      \
    image = good, (change), assert_failure(context, dwt_encode(context, &image, NULL, &output), (status), (words))
#define ASSERT_NOT_DECODED(change, words)                                                                              \
    image = good, (change),                                                                                            \
    assert_failure(context, dwt_decode(context, &input, NULL, &image), DWT_ERROR_INVALID_ARGUMENT, (words))
    ASSERT_NOT_ENCODED(image.width = 0, DWT_ERROR_INVALID_ARGUMENT, "empty");
    ASSERT_NOT_ENCODED(image.data = NULL, DWT_ERROR_INVALID_ARGUMENT, "NULL");
    ASSERT_NOT_ENCODED(image.bits = 17, DWT_ERROR_INVALID_ARGUMENT, "17 bits");
    ASSERT_NOT_ENCODED(image.row_stride = 121, DWT_ERROR_INVALID_ARGUMENT, "multiples of 2");
    ASSERT_NOT_ENCODED(image.row_stride = 20, DWT_ERROR_INVALID_ARGUMENT, "overlap");
    ASSERT_NOT_ENCODED(image.colour = DWT_COLOUR_CMYK, DWT_ERROR_INVALID_ARGUMENT, "too few");
    ASSERT_NOT_ENCODED((image.type = DWT_SAMPLE_F32, image.bits = 12), DWT_ERROR_INVALID_ARGUMENT, "floating-point");
    ASSERT_NOT_ENCODED((image.type = DWT_SAMPLE_U32, image.bits = 33), DWT_ERROR_INVALID_ARGUMENT, "33 bits");
    ASSERT_NOT_ENCODED(image.width = image.height = 2000000, DWT_ERROR_LIMIT, "max_pixels");
    ASSERT_NOT_ENCODED((image.memory = DWT_MEMORY_DEVICE, image.data = output.data), DWT_ERROR_INVALID_ARGUMENT,
                       "memory");
    ASSERT_NOT_DECODED(image.height = 9, "20x10");
    ASSERT_NOT_DECODED(image.components = 2, "gives 3");
    ASSERT_NOT_DECODED(image.type = DWT_SAMPLE_U8, "12 bits");
}
END_TEST

START_TEST(an_older_program_gets_the_defaults_for_newer_fields)
{
    const target *where = reference_target();
    const test_picture picture = small_photo();
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.struct_size = offsetof(dwt_encode_options, levels);
    options.levels = 99;
    const test_file file = encode_on(where, &picture, &options, 0);
    assert_same_file(file, encode_on(where, &picture, NULL, 0), "with short options");

    const dwt_input input = input_of(file);
    dwt_info info = {.struct_size = offsetof(dwt_info, components), .components = 77};
    ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
    ck_assert(info.width == 90 && info.height == 70 && info.components == 77);
}
END_TEST

START_TEST(info_gives_back_the_options)
{
    const target *where = reference_target();
    test_picture picture = new_picture(90, 70, 4, 10, false);
    picture.alpha = DWT_ALPHA_PREMULTIPLIED;
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.levels = 3;
    options.block = (dwt_extent){32, 16};
    options.tile = (dwt_extent){64, 32};
    options.precincts[0] = (dwt_extent){128, 64};
    options.precincts[1] = (dwt_extent){32, 32};
    options.markers = DWT_MARKERS_PLT | DWT_MARKERS_EPH;
    options.tile_parts = DWT_TILE_PARTS_BY_RESOLUTION;
    const dwt_input input = input_of(encode_on(where, &picture, &options, 0));
    dwt_info info = DWT_INFO_DEFAULTS;
    ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
    ck_assert_str_eq(info.brand, "jph ");
    ck_assert(info.colour == DWT_COLOUR_RGB && info.alpha == DWT_ALPHA_PREMULTIPLIED && info.colour_transform);
    ck_assert(info.tiles_across == 2 && info.tiles_down == 3 && info.tile_parts == 24);
    ck_assert(info.order == DWT_ORDER_RPCL && info.markers == options.markers);
    const dwt_component_info *last = dwt_info_component(&info, 3);
    ck_assert(last->bits == 10 && last->levels == 3 && last->block.height == 16 && last->coder == DWT_CODER_HT);
    ck_assert(last->precincts[0].width == 128 && last->precincts[3].width == 32);
    ck_assert_ptr_null(dwt_info_component(&info, 4));
}
END_TEST

START_TEST(a_missing_gpu_is_an_error_with_a_reason)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.backend = DWT_BACKEND_CUDA;
    options.device = 999;
    dwt_context *context;
    const dwt_status status = dwt_context_create(&options, &context);
    assert_failure(context, status, DWT_ERROR_NO_DEVICE, " ");
    const test_picture picture = small_photo();
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    dwt_output output = output_for(reference_target(), &image, NULL);
    assert_failure(context, dwt_encode(context, &image, NULL, &output), DWT_ERROR_NO_DEVICE, " ");
    dwt_context_destroy(context);
}
END_TEST

START_TEST(auto_takes_the_gpu_only_when_it_pays)
{
    int messages[DWT_MESSAGE_VERBOSE + 1] = {0};
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.threads = 1;
    options.on_message = count_message;
    options.user = messages;
    const test_picture picture = new_picture(1024, 512, 1, 8, false);
    const dwt_image image = place_picture(reference_target(), &picture, 0).image;
    dwt_output output = output_for(reference_target(), &image, NULL);
    for (int much_to_come = 0; much_to_come < 2; much_to_come++) {
        options.expected_samples = (uint64_t)much_to_come << 40;
        dwt_context *context;
        uint32_t gpus;
        ck_assert_int_eq(dwt_context_create(&options, &context), DWT_OK);
        dwt_count_devices(context, DWT_BACKEND_CUDA, &gpus);
        ck_assert_ok(context, dwt_encode(context, &image, NULL, &output));
        ck_assert_int_eq(dwt_context_backend(context), much_to_come && gpus ? DWT_BACKEND_CUDA : DWT_BACKEND_CPU);
        ck_assert_int_gt(messages[DWT_MESSAGE_VERBOSE], much_to_come);
        dwt_context_destroy(context);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, callbacks_carry_the_same_bytes);
    add_target_test(tests, a_damaged_block_is_an_error_unless_partial);
    add_target_test(tests, wrong_images_are_named);
    tcase_add_test(tests, wrong_options_are_named);
    tcase_add_test(tests, an_older_program_gets_the_defaults_for_newer_fields);
    tcase_add_test(tests, info_gives_back_the_options);
    tcase_add_test(tests, a_missing_gpu_is_an_error_with_a_reason);
    tcase_add_test(tests, auto_takes_the_gpu_only_when_it_pays);
}
