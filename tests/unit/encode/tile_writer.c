/* A file that is written tile by tile is the one that dwt_encode() writes, or with targets is about as good. */
#include <math.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

enum {
    ROOM = 1 << 20,
    MOST_TILES = 256,
};

typedef struct written_file {
    test_file file;
    unsigned steps_back;
    bool fails;
} written_file;

static bool write_at(void *user, uint64_t offset, const void *bytes, size_t size)
{
    written_file *written = user;
    ck_assert(offset <= written->file.size && offset + size <= ROOM);
    written->steps_back += offset < written->file.size;
    memcpy(written->file.bytes + offset, bytes, size);
    written->file.size = DWT_MAX(written->file.size, offset + size);
    return !written->fails;
}

static dwt_tile_writer_options writing_to(written_file *written)
{
    *written = (written_file){.file = {scratch(ROOM, 1), 0}};
    dwt_tile_writer_options writing = DWT_TILE_WRITER_DEFAULTS;
    writing.write_at = write_at;
    writing.user = written;
    return writing;
}

/* In host memory, as 32-bit planes. The region is on the reference grid, and so is the picture's `offset`. */
static dwt_image part_of(const test_picture *picture, dwt_point offset, dwt_region region)
{
    dwt_plane *planes = scratch(picture->count, sizeof *planes);
    for (uint32_t c = 0; c < picture->count; c++) {
        const test_component *each = &picture->components[c];
        const uint32_t x = DIVANDRND(region.x, each->dx), y = DIVANDRND(region.y, each->dy);
        const size_t start =
            (size_t)(y - DIVANDRND(offset.y, each->dy)) * each->width + x - DIVANDRND(offset.x, each->dx);
        planes[c] = (dwt_plane){.data = each->samples + start,
                                .row_stride = (ptrdiff_t)(each->width * sizeof(int32_t)),
                                .width = DIVANDRND(region.x + region.width, each->dx) - x,
                                .height = DIVANDRND(region.y + region.height, each->dy) - y,
                                .dx = each->dx,
                                .dy = each->dy,
                                .type = each->is_signed ? DWT_SAMPLE_S32 : DWT_SAMPLE_U32,
                                .bits = each->bits};
    }
    return (dwt_image){sizeof(dwt_image), region.width, region.height, picture->count, .planes = planes};
}

static dwt_image whole_of(const test_picture *picture, dwt_point offset)
{
    return part_of(picture, offset, (dwt_region){offset.x, offset.y, picture->width, picture->height});
}

static size_t cut_into_tiles(const test_picture *picture, const dwt_encode_options *options, dwt_image *tiles)
{
    const dwt_point from = options->offset, to = {from.x + picture->width, from.y + picture->height};
    const dwt_extent size = options->tile.width ? options->tile : (dwt_extent){to.x, to.y};
    size_t count = 0;
    for (uint32_t y = options->tile_offset.y; y < to.y; y += size.height) {
        for (uint32_t x = options->tile_offset.x; x < to.x; x += size.width) {
            const uint32_t x0 = DWT_MAX(x, from.x), y0 = DWT_MAX(y, from.y);
            ck_assert(count < MOST_TILES);
            tiles[count++] =
                part_of(picture, from,
                        (dwt_region){x0, y0, DWT_MIN(x + size.width, to.x) - x0, DWT_MIN(y + size.height, to.y) - y0});
        }
    }
    return count;
}

static void write_tiles(const target *where, const test_picture *picture, const dwt_encode_options *options,
                        const dwt_tile_writer_options *writing, size_t at_once)
{
    dwt_image *tiles = scratch(MOST_TILES, sizeof *tiles);
    const size_t count = cut_into_tiles(picture, options, tiles);
    const dwt_image whole = whole_of(picture, options->offset);
    dwt_tile_writer *writer;
    ck_assert_ok(where->context, dwt_tile_writer_open(where->context, &whole, options, writing, &writer));
    for (size_t i = 0; i < count; i += at_once)
        ck_assert_ok(where->context,
                     dwt_tile_writer_add(where->context, writer, tiles + i, DWT_MIN(at_once, count - i)));
    dwt_tile_writer_free(writer);
}

static test_file file_of_tiles(const target *where, const test_picture *picture, const dwt_encode_options *options)
{
    written_file written;
    const dwt_tile_writer_options writing = writing_to(&written);
    write_tiles(where, picture, options, &writing, 3);
    return written.file;
}

static test_picture photo(uint32_t width, uint32_t height, uint32_t count, uint32_t bits)
{
    const test_picture picture = new_picture(width, height, count, bits, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){width});
    return picture;
}

static dwt_encode_options classic_tiles(uint32_t side)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    options.order = DWT_ORDER_LRCP;
    options.levels = 3;
    options.tile = (dwt_extent){side, side};
    return options;
}

static double psnr_of(test_file file, uint32_t layers, const test_picture *picture)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.layers = layers;
    const test_picture decoded = decode_on(reference_target(), file, &options, 0);
    return psnr_between(&decoded, picture);
}

START_TEST(without_a_target_the_bytes_are_those_of_one_call)
{
    const target *where = target_at(_i);
    for (unsigned round = 0; round < TEST_ROUNDS(12); round++) {
        test_random random = {round};
        test_picture picture = new_picture(random_between(&random, 20, 70), 45, 1 + round % 4, 12, round % 3 == 0);
        if (round % 4 == 1)
            reshape_component(&picture, 1, 2, 3, 5, false);
        fill_picture(&picture, CONTENT_PHOTO, &random);
        dwt_encode_options options = random_structure(&random, picture.width, picture.height);
        options.coder = round % 2 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
        options.step = round % 5 < 2 ? 0.004 : 0;
        options.tile = (dwt_extent){random_between(&random, 13, 50), random_between(&random, 13, 50)};
        options.offset = round % 3 ? (dwt_point){6, 12} : (dwt_point){0};
        options.tile_offset = round % 3 ? (dwt_point){1, 5} : (dwt_point){0};

        written_file written;
        const dwt_tile_writer_options writing = writing_to(&written);
        write_tiles(where, &picture, &options, &writing, 1 + round % 5);
        const dwt_image whole = whole_of(&picture, options.offset);
        dwt_output output = output_for(reference_target(), &whole, &options);
        ck_assert_ok(reference_target()->context, dwt_encode(reference_target()->context, &whole, &options, &output));
        assert_same_file(written.file, (test_file){output.data, output.size}, where->name);
        ck_assert_uint_eq(written.steps_back,
                          options.container == DWT_CONTAINER_BOXES || options.markers & DWT_MARKERS_TLM);
    }
}
END_TEST

START_TEST(the_tiles_share_a_size)
{
    const test_picture picture = photo(160, 100, 3, 8);
    for (int is_97 = 0; is_97 < 2; is_97++) {
        dwt_encode_options options = classic_tiles(64);
        options.max_bytes = 6000;
        options.wavelet = is_97 ? DWT_USE_97 : DWT_USE_53;
        const double best = psnr_of(encode_on(reference_target(), &picture, &options, 0), 0, &picture);
        options.step = is_97 ? 1.0 / 256 : 0;
        const test_file file = file_of_tiles(target_at(_i), &picture, &options);
        ck_assert(file.size <= 6000 && file.size > 5700);
        ck_assert_double_gt(psnr_of(file, 0, &picture), best - 1);
        assert_same_file(file, file_of_tiles(reference_target(), &picture, &options), target_at(_i)->name);
    }
}
END_TEST

START_TEST(a_size_that_is_too_small_still_gives_a_likeness)
{
    const test_picture picture = photo(128, 128, 1, 8);
    test_picture grey = new_picture(128, 128, 1, 8, false);
    for (size_t i = 0; i < (size_t)128 * 128; i++)
        grey.components->samples[i] = 128;
    dwt_encode_options options = classic_tiles(32);
    options.max_bytes = 10;
    const test_file file = file_of_tiles(reference_target(), &picture, &options);
    ck_assert_uint_lt(file.size, 16 * 48 + 200);
    ck_assert_double_gt(psnr_of(file, 0, &picture), psnr_between(&grey, &picture) + 6);
}
END_TEST

START_TEST(each_layer_comes_near_its_psnr)
{
    const test_picture picture = photo(192, 128, 3, 8);
    dwt_encode_options options = classic_tiles(128);
    options.layers = 3;
    options.layer_unit = DWT_TARGET_PSNR;
    memcpy(options.layer_targets, (double[]){28, 34, DWT_LOSSLESS}, 3 * sizeof(double));
    const test_file file = file_of_tiles(reference_target(), &picture, &options);
    ck_assert_double_eq_tol(psnr_of(file, 1, &picture), 28, 1);
    ck_assert_double_eq_tol(psnr_of(file, 2, &picture), 34, 1);
    const test_picture decoded = decode_on(reference_target(), file, NULL, 0);
    assert_same_picture(&decoded, &picture, "all layers");
}
END_TEST

START_TEST(each_combination_gets_a_tile_part)
{
    const test_picture picture = photo(70, 40, 3, 8);
    dwt_encode_options options = classic_tiles(64);
    options.layers = 2;
    options.markers = DWT_MARKERS_TLM;
    options.order = _i % 2 ? DWT_ORDER_RLCP : DWT_ORDER_LRCP;
    options.tile_parts = _i / 2 ? DWT_TILE_PARTS_BY_ALL_THREE : DWT_TILE_PARTS_BY_LAYER_AND_RESOLUTION;
    const test_file file = file_of_tiles(reference_target(), &picture, &options);
    const test_picture decoded = decode_on(reference_target(), file, NULL, 0);
    assert_same_picture(&decoded, &picture, "tile-parts");

    dwt_context *context = reference_target()->context;
    const dwt_input input = input_of(file);
    dwt_file *open;
    ck_assert_ok(context, dwt_file_open(context, &input, NULL, &open));
    const uint32_t each = 2 * 4 * (_i / 2 ? 3 : 1), headers = 14;
    uint32_t count = 0;
    for (dwt_tile_part_info part; dwt_file_tile_part(open, count, &part); count++)
        ck_assert(part.tile == count / each && part.end - part.start > headers);
    ck_assert_uint_eq(count, 2 * each);
    dwt_file_close(open);
}
END_TEST

START_TEST(the_callers_rsiz_and_channels_are_stated)
{
    const test_picture picture = photo(20, 20, 4, 8);
    const dwt_encode_options options = classic_tiles(16);
    const dwt_channel_definition definitions[] = {{0, 0, 3}, {1, 0, 2}, {2, 0, 1}, {3, 2, 0}};
    written_file written;
    dwt_tile_writer_options writing = writing_to(&written);
    writing.rsiz = 2;
    writing.defines_channels = true;
    writing.definition_count = _i ? 4 : 0;
    writing.definitions = definitions;
    write_tiles(reference_target(), &picture, &options, &writing, 4);
    dwt_context *context = reference_target()->context;
    const dwt_input input = input_of(written.file);
    dwt_header *header;
    ck_assert_ok(context, dwt_header_read(context, &input, &header));
    ck_assert(header->info->profile == 2 && header->definition_count == writing.definition_count);
    ck_assert(!_i || memcmp(header->definitions, definitions, sizeof definitions) == 0);
    dwt_header_free(header);
}
END_TEST

START_TEST(a_frame_of_film_is_that_of_one_call_also_in_boxes)
{
    const test_picture picture = photo(96, 64, 3, _i ? 16 : 12);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    ck_assert_int_eq(dwt_use_profile(&options, DWT_PROFILE_CINEMA_2K), DWT_OK);
    const test_file bare = encode_on(reference_target(), &picture, &options, 0);
    assert_same_file(file_of_tiles(reference_target(), &picture, &options), bare, "bare");
    options.container = DWT_CONTAINER_BOXES;
    const test_file boxed = file_of_tiles(reference_target(), &picture, &options);
    ck_assert(boxed.size > bare.size && memcmp(boxed.bytes + 4, "jP  ", 4) == 0);
    assert_same_file((test_file){boxed.bytes + boxed.size - bare.size, bare.size}, bare, "in boxes");
}
END_TEST

START_TEST(a_refused_tile_can_be_given_again_but_a_failed_write_is_final)
{
    dwt_context *context = reference_target()->context;
    const test_picture picture = photo(40, 20, 1, 8);
    const dwt_encode_options options = classic_tiles(16);
    dwt_image tiles[MOST_TILES];
    const size_t count = cut_into_tiles(&picture, &options, tiles);
    const dwt_image whole = whole_of(&picture, options.offset);
    written_file written;
    const dwt_tile_writer_options writing = writing_to(&written);
    dwt_tile_writer *writer;
    ck_assert_ok(context, dwt_tile_writer_open(context, &whole, &options, &writing, &writer));
    assert_failure(context, dwt_tile_writer_add(context, writer, tiles + 2, 1), DWT_ERROR_INVALID_ARGUMENT, "16x16");
    assert_failure(context, dwt_tile_writer_add(context, writer, tiles, count + 1), DWT_ERROR_INVALID_ARGUMENT,
                   "lacks only 6");
    picture.components->samples[20] += 256;
    ck_assert_int_eq(dwt_tile_writer_add(context, writer, tiles, 2), DWT_ERROR_SAMPLE_RANGE);
    picture.components->samples[20] -= 256;
    ck_assert_uint_eq(written.file.size, 0);
    ck_assert_ok(context, dwt_tile_writer_add(context, writer, tiles, count));
    assert_same_file(written.file, encode_on(reference_target(), &picture, &options, 0), "given again");
    dwt_tile_writer_free(writer);

    ck_assert_ok(context, dwt_tile_writer_open(context, &whole, &options, &writing, &writer));
    written.fails = true;
    assert_failure(context, dwt_tile_writer_add(context, writer, tiles, 1), DWT_ERROR_IO, "writing");
    written.fails = false;
    assert_failure(context, dwt_tile_writer_add(context, writer, tiles, 1), DWT_ERROR_IO, "earlier");
    dwt_tile_writer_free(writer);
}
END_TEST

#define ASSERT_REFUSED(change, status, words)                                                                          \
    do {                                                                                                               \
        dwt_encode_options options = classic_tiles(16);                                                                \
        dwt_tile_writer_options writing = writing_to(&written);                                                        \
        (change);                                                                                                      \
        assert_failure(context, dwt_tile_writer_open(context, &whole, &options, &writing, &writer), (status),          \
                       (words));                                                                                       \
        ck_assert_ptr_null(writer);                                                                                    \
    } while (0)

START_TEST(what_a_writer_cannot_do_is_refused)
{
    dwt_context *context = reference_target()->context;
    const test_picture picture = photo(2000, 20, 1, 8);
    const dwt_image whole = whole_of(&picture, (dwt_point){0});
    written_file written;
    dwt_tile_writer *writer;
    ASSERT_REFUSED(writing.write_at = NULL, DWT_ERROR_INVALID_ARGUMENT, "write_at");
    ASSERT_REFUSED(writing.rsiz = 3, DWT_ERROR_INVALID_ARGUMENT, "rsiz");
    ASSERT_REFUSED(writing.definition_count = 1, DWT_ERROR_INVALID_ARGUMENT, "definitions");
    ASSERT_REFUSED((options.ratio = 9, options.coder = DWT_CODER_HT), DWT_ERROR_INVALID_ARGUMENT, "classic");
    ASSERT_REFUSED((options.ratio = 9, options.wavelet = DWT_USE_97), DWT_ERROR_INVALID_ARGUMENT, "step");
    ASSERT_REFUSED(options.no_data.rule = DWT_NO_DATA_KEEP, DWT_ERROR_UNSUPPORTED, "no-data");
    ASSERT_REFUSED(dwt_use_profile(&options, DWT_PROFILE_NDNP), DWT_ERROR_UNSUPPORTED, "one tile");
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, without_a_target_the_bytes_are_those_of_one_call);
    add_target_test(tests, the_tiles_share_a_size);
    if (target_backend != DWT_BACKEND_CPU)
        return;
    tcase_add_test(tests, a_size_that_is_too_small_still_gives_a_likeness);
    tcase_add_test(tests, each_layer_comes_near_its_psnr);
    tcase_add_loop_test(tests, each_combination_gets_a_tile_part, 0, 4);
    tcase_add_loop_test(tests, the_callers_rsiz_and_channels_are_stated, 0, 2);
    tcase_add_loop_test(tests, a_frame_of_film_is_that_of_one_call_also_in_boxes, 0, 2);
    tcase_add_test(tests, a_refused_tile_can_be_given_again_but_a_failed_write_is_final);
    tcase_add_test(tests, what_a_writer_cannot_do_is_refused);
}
