/* The decoding half of OpenJPEG's interface: streams, geometry, windows and tiles in any order, and cut files. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/common/portable.h"
#include "tests/openjp2/client.h"
#include "tests/support/pictures.h"

static test_picture photo(uint32_t width, uint32_t height, uint32_t count)
{
    const test_picture picture = new_picture(width, height, count, 8, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){width});
    return picture;
}

/* Unlike depths, so that a tile's planes are not aligned. */
static test_picture mixed_picture(void)
{
    test_picture picture = new_picture(151, 103, 4, 7, true);
    reshape_component(&picture, 1, 2, 3, 12, true);
    reshape_component(&picture, 2, 1, 1, 20, false);
    reshape_component(&picture, 3, 1, 2, 16, false);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    return picture;
}

static dwt_encode_options bare_tiles(uint32_t side)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = DWT_CODER_CLASSIC;
    options.container = DWT_CONTAINER_BARE;
    options.levels = 3;
    options.block = (dwt_extent){16, 16};
    options.tile = (dwt_extent){side, side};
    return options;
}

static test_file file_of(const test_picture *picture, uint32_t side)
{
    const dwt_encode_options options = bare_tiles(side);
    return encode_on(reference_target(), picture, &options, 0);
}

static void start(test_client *client, test_file file, client_habit habit)
{
    *client = (test_client){file.bytes, file.size, .habit = habit};
    client_start(client, file.bytes[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
}

#define ck_assert_call(client, call) ck_assert_msg((call) && !(client)->errors, "%s", (client)->error)

static void open_client(test_client *client, test_file file, client_habit habit)
{
    start(client, file, habit);
    ck_assert_call(client, opj_read_header(client->stream, client->codec, &client->image));
}

static void assert_refused(test_client *client, OPJ_BOOL result, const char *words)
{
    ck_assert_msg(!result && client->errors == 1 && strstr(client->error, words), "%s", client->error);
    client->errors = 0;
}

/* `whole` is the picture without an offset, at the image's reduction. */
static bool is_part_of(const opj_image_t *image, const test_picture *whole)
{
    bool is_same = image->numcomps == whole->count;
    for (uint32_t c = 0; is_same && c < whole->count; c++) {
        const opj_image_comp_t *got = &image->comps[c];
        const test_component *expected = &whole->components[c];
        const uint32_t x0 = DIVANDRND(got->x0, 1u << got->factor), y0 = DIVANDRND(got->y0, 1u << got->factor);
        is_same = got->prec == expected->bits && got->sgnd == expected->is_signed &&
                  x0 + got->w == DIVANDRND(image->x1, got->dx << got->factor) &&
                  y0 + got->h == DIVANDRND(image->y1, got->dy << got->factor);
        for (size_t y = 0; is_same && y < got->h; y++)
            is_same = !memcmp(got->data + y * got->w, expected->samples + (y0 + y) * expected->width + x0,
                              got->w * sizeof(int32_t));
    }
    return is_same;
}

static test_picture reduced(test_file file, uint32_t reduce, uint32_t layers)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_COMPONENTS;
    options.reduce = reduce;
    options.layers = layers;
    return decode_on(reference_target(), file, &options, 0);
}

static void assert_window(test_client *client, int32_t x, int32_t y, int32_t side, const test_picture *whole)
{
    ck_assert_call(client, opj_set_decode_area(client->codec, client->image, x, y, x + side, y + side));
    client->position = 5; /* as GDAL's other readers leave it */
    ck_assert_call(client, opj_decode(client->codec, client->stream, client->image));
    ck_assert_msg(is_part_of(client->image, whole), "the window at %d,%d", x, y);
}

START_TEST(every_kind_of_stream_gives_the_picture)
{
    const test_picture picture = mixed_picture();
    const test_file file = file_of(&picture, 40);
    test_client client;
    open_client(&client, file, (client_habit)_i);
    ck_assert(client.first_request == CLIENT_BUFFER_SIZE && !client.image->comps->data);
    ck_assert(_i != HABIT_NONE || client.bytes_read < file.size / 10);
    ck_assert_call(&client, opj_decode(client.codec, client.stream, client.image));
    ck_assert(is_part_of(client.image, &picture) && client.image->comps->resno_decoded == 3);
    ck_assert(client.image->x1 == 151 && client.image->color_space == OPJ_CLRSPC_UNSPECIFIED && !client.warnings);
    ck_assert(opj_end_decompress(client.codec, client.stream));
    client_end(&client);
    ck_assert_uint_eq(client.releases, 1);
}
END_TEST

START_TEST(a_codec_takes_only_its_own_container)
{
    ck_assert(!opj_create_decompress(OPJ_CODEC_JPT) && !opj_create_decompress(OPJ_CODEC_JPX));
    const test_picture picture = photo(20, 20, 3);
    const test_file file = _i ? file_of(&picture, 0) : encode_on(reference_target(), &picture, NULL, 0);
    test_client client = {.bytes = file.bytes, .size = file.size};
    client_start(&client, _i ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
    assert_refused(&client, opj_read_header(client.stream, client.codec, &client.image), "was given to the codec");
    assert_refused(&client, opj_decode(client.codec, client.stream, &(opj_image_t){0}), "opj_read_header");
    ck_assert(!client.image && !opj_get_cstr_info(client.codec));
    client_end(&client);
}
END_TEST

START_TEST(an_area_is_on_the_full_grid_and_is_clipped_or_refused)
{
    const test_picture picture = photo(100, 80, 1);
    dwt_encode_options options = bare_tiles(32);
    options.offset = (dwt_point){17, 9};
    options.tile_offset = (dwt_point){3, 5};
    test_client client;
    open_client(&client, encode_on(reference_target(), &picture, &options, 0), HABIT_NONE);
    opj_codec_t *codec = client.codec;
    opj_image_t *image = client.image;
    ck_assert(image->x0 == 17 && image->y1 == 89 && image->comps->y0 == 9 && image->comps->w == 100);
    ck_assert(!opj_codec_set_threads(codec, 2) && !client.errors);
    assert_refused(&client, opj_set_decoded_resolution_factor(codec, 4), "only 3");
    ck_assert(opj_set_decoded_resolution_factor(codec, 2) && image->comps->w == 100);

    ck_assert(opj_set_decode_area(codec, image, 21, 0, 500, 31) && client.warnings == 1);
    ck_assert(image->x0 == 21 && image->y0 == 9 && image->x1 == 117 && image->y1 == 31);
    ck_assert(image->comps->x0 == 21 && image->comps->w == 30 - 6 && image->comps->h == 8 - 3);
    assert_refused(&client, opj_set_decode_area(codec, image, 118, 9, 130, 20), "outside");
    assert_refused(&client, opj_set_decode_area(codec, image, 30, 20, 25, 30), "reversed");
    ck_assert(opj_set_decode_area(codec, image, 30, 20, 30, 30) && opj_decode(codec, client.stream, image));
    ck_assert_uint_eq(image->comps->w, 0);
    ck_assert(opj_set_decode_area(codec, image, 0, 0, 0, 0) && image->x0 == 17 && image->comps->w == 30 - 5);
    ck_assert(opj_get_decoded_tile(codec, client.stream, image, 4) && image->x0 == 17 && image->x1 == 35);
    ck_assert(image->y0 == 37 && image->comps->resno_decoded == 1);
    assert_refused(&client, opj_get_decoded_tile(codec, client.stream, image, 12), "0 to 11");

    opj_codestream_info_v2_t *info = opj_get_cstr_info(codec);
    const opj_tccp_info_t *coding = info->m_default_tile_info.tccp_info;
    ck_assert(info->tx0 == 3 && info->tdy == 32 && info->tw == 4 && info->th == 3 && !info->tile_info);
    ck_assert(coding->numresolutions == 4 && coding->cblkw == 4 && coding->qmfbid == 1);
    opj_destroy_cstr_info(&info);
    opj_codestream_index_t *index = opj_get_cstr_index(codec);
    ck_assert(index->nb_of_tiles == 12 && index->tile_index->tp_index->start_pos == index->main_head_end);
    ck_assert_int_eq(index->tile_index[11].tp_index->end_pos, client.size - 2);
    opj_destroy_cstr_index(&index);
    ck_assert(!info && !index);
    client_end(&client);
}
END_TEST

START_TEST(windows_in_rows_are_decoded_together_and_in_any_order_are_right)
{
    const test_picture picture = _i % 2 ? mixed_picture() : photo(151, 103, 3);
    const test_file file = file_of(&picture, _i / 2 ? 50 : 0);
    test_client client;
    open_client(&client, file, HABIT_NONE);
    for (uint32_t reduce = 0; reduce < 2; reduce++) {
        const test_picture whole = reduced(file, reduce, 0);
        ck_assert(opj_set_decoded_resolution_factor(client.codec, reduce));
        unsigned windows = 0, decodes = 0;
        for (int32_t y = 0; y < 103; y += 15) {
            for (int32_t x = 0; x < 151; x += 15, windows++) {
                const unsigned reads = client.reads;
                assert_window(&client, x, y, 15, &whole);
                decodes += client.reads > reads;
            }
        }
        ck_assert_uint_lt(decodes, windows / 4);
        test_random random = {_i};
        for (int round = 0; round < 60; round++)
            assert_window(&client, 9 * (int32_t)random_between(&random, 0, 5),
                          9 * (int32_t)random_between(&random, 0, 5), 9 * (int32_t)random_between(&random, 1, 3),
                          &whole);
    }
    client_end(&client);
}
END_TEST

START_TEST(small_steps_in_any_direction_share_a_decode)
{
    const test_picture picture = photo(400, 300, 1);
    test_client client;
    open_client(&client, file_of(&picture, 0), HABIT_NONE);
    unsigned decodes = 0;
    for (int32_t step = 0; step < 40; step++) {
        const unsigned reads = client.reads;
        assert_window(&client, 380 - 7 * step, 280 - 5 * step, 10, &picture);
        decodes += client.reads > reads;
    }
    ck_assert(decodes >= 3 && decodes <= 5);
    client_end(&client);
}
END_TEST

START_TEST(a_change_of_layers_or_components_reaches_the_next_window)
{
    const test_picture picture = photo(120, 20, 3);
    dwt_encode_options options = bare_tiles(0);
    options.layers = 3;
    options.colour_transform = DWT_SWITCH_OFF;
    const test_file file = encode_on(reference_target(), &picture, &options, 0);
    test_picture rough = reduced(file, 0, 1);
    test_client client;
    open_client(&client, file, HABIT_NONE);
    assert_window(&client, 0, 0, 20, &picture);
    assert_window(&client, 20, 0, 20, &picture);
    ck_assert(opj_setup_decoder(client.codec, &(opj_dparameters_t){.cp_layer = 1}));
    assert_window(&client, 40, 0, 20, &rough);
    assert_window(&client, 60, 0, 20, &rough);

    assert_refused(&client, opj_set_decoded_components(client.codec, 2, (uint32_t[]){1, 1}, OPJ_FALSE), "twice");
    assert_refused(&client, opj_set_decoded_components(client.codec, 1, (uint32_t[]){1}, OPJ_TRUE), "apply_color");
    ck_assert(opj_set_decoded_components(client.codec, 2, (uint32_t[]){2, 1}, OPJ_FALSE));
    rough.components[0] = rough.components[2];
    rough.count = 2;
    assert_window(&client, 80, 0, 20, &rough);
    client_end(&client);
}
END_TEST

static int32_t take_sample(const uint8_t **bytes, const test_component *component)
{
    const size_t size = component->bits <= 8 ? 1 : component->bits <= 16 ? 2 : 4, spare = 32 - 8 * size;
    uint32_t value = 0;
    memcpy(&value, *bytes, size);
    *bytes += size;
    return component->is_signed ? (int32_t)(value << spare) >> spare : (int32_t)value;
}

/* Checks each tile of the loop, and returns a bit for each until the loop ends or fails. */
static uint32_t take_tiles(test_client *client, const test_picture *whole, uint32_t reduce)
{
    uint32_t taken = 0, tile, size, count;
    int32_t x0, y0, x1, y1;
    for (OPJ_BOOL goes_on;
         opj_read_tile_header(client->codec, client->stream, &tile, &size, &x0, &y0, &x1, &y1, &count, &goes_on) &&
         goes_on;) {
        uint8_t *data = scratch(size, 1);
        if (!opj_decode_tile_data(client->codec, tile, data, size, client->stream))
            break;
        const uint8_t *next = data;
        bool is_same = count == whole->count;
        for (const test_component *each = whole->components; each < whole->components + count; each++) {
            const uint32_t dx = each->dx << reduce, dy = each->dy << reduce;
            for (uint32_t y = DIVANDRND((uint32_t)y0, dy); y < DIVANDRND((uint32_t)y1, dy); y++)
                for (uint32_t x = DIVANDRND((uint32_t)x0, dx); x < DIVANDRND((uint32_t)x1, dx); x++)
                    is_same &= take_sample(&next, each) == each->samples[y * each->width + x];
        }
        ck_assert_msg(is_same && next == data + size, "tile %u", tile);
        taken |= 1u << tile;
    }
    return taken;
}

START_TEST(the_tile_loop_gives_whole_tiles_of_the_area)
{
    const test_picture picture = mixed_picture();
    const test_file file = file_of(&picture, _i < 2 ? 41 : 0);
    const test_picture whole = reduced(file, _i % 2, 0);
    test_client client;
    open_client(&client, file, HABIT_NO_SEEK);
    ck_assert(opj_set_decoded_resolution_factor(client.codec, _i % 2));
    assert_refused(&client, opj_decode_tile_data(client.codec, 0, scratch(1, 1), 1, client.stream), "not the one");
    ck_assert_uint_eq(take_tiles(&client, &whole, _i % 2), _i < 2 ? 0xFFF : 1);
    ck_assert(opj_set_decode_area(client.codec, client.image, 50, 50, 90, 100));
    ck_assert_uint_eq(take_tiles(&client, &whole, _i % 2), _i < 2 ? 0x660 : 1);
    ck_assert(!client.errors && !client.warnings);
    client_end(&client);
}
END_TEST

START_TEST(a_cut_file_fails_where_it_is_cut_unless_strict_mode_is_off)
{
    const test_picture picture = new_picture(160, 32, 1, 8, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    test_file file = file_of(&picture, 32);
    /* Inside the fourth of five tiles, or only the end marker. */
    const uint32_t whole_tiles = _i ? 4 : 3;
    file.size = _i ? file.size - 2 : file.size * 7 / 10;
    test_client client;
    open_client(&client, file, HABIT_LONG_LENGTH);
    for (uint32_t tile = 0; tile < whole_tiles; tile++) {
        ck_assert_call(&client, opj_get_decoded_tile(client.codec, client.stream, client.image, tile));
        ck_assert(is_part_of(client.image, &picture));
    }
    assert_refused(&client, opj_get_decoded_tile(client.codec, client.stream, client.image, 4), "is cut");
    assert_refused(&client, opj_decode(client.codec, client.stream, client.image), "is cut in tile");
    ck_assert(!client.image->comps->data && !client.warnings);
    ck_assert_uint_eq(take_tiles(&client, &picture, 0), (1u << whole_tiles) - 1);
    assert_refused(&client, OPJ_FALSE, "is cut in tile");

    ck_assert(opj_decoder_set_strict_mode(client.codec, OPJ_FALSE));
    ck_assert_call(&client, opj_decode(client.codec, client.stream, client.image));
    const int32_t *last_row = client.image->comps->data + 31 * 160, *expected = picture.components->samples + 31 * 160;
    ck_assert(client.warnings && !memcmp(last_row, expected, sizeof(int32_t) * 32 * whole_tiles));
    ck_assert_mem_eq(last_row + 128, _i ? expected + 128 : scratch(32, sizeof(int32_t)), 32 * sizeof(int32_t));
    client_end(&client);
}
END_TEST

START_TEST(damage_in_a_later_tile_does_not_spoil_those_before_it)
{
    const test_picture picture = photo(128, 32, 1);
    const test_file file = file_of(&picture, 32);
    uint8_t *last = memmem(file.bytes, file.size, "\xff\x90\0\x0a\0\3", 6);
    ck_assert_ptr_nonnull(last);
    last[12] = last[13] = 0; /* where SOD was */
    test_client client;
    open_client(&client, file, HABIT_NONE);
    ck_assert_uint_eq(take_tiles(&client, &picture, 0), 7);
    assert_refused(&client, OPJ_FALSE, "");
    client_end(&client);
}
END_TEST

START_TEST(a_palette_is_applied_each_time_unless_the_client_declines)
{
    uint8_t indices[] = {0, 1, 2, 1};
    const dwt_palette palette = {2, 4, 10, (uint16_t[]){1, 2, 3, 4, 501, 502, 503, 504}};
    const dwt_image image = {
        sizeof image,       2, 2, 1, .colour = DWT_COLOUR_RGB, .alpha = DWT_ALPHA_PREMULTIPLIED, .data = indices,
        .palette = &palette};
    dwt_output output = output_for(reference_target(), &image, NULL);
    ck_assert_ok(reference_target()->context, dwt_encode(reference_target()->context, &image, NULL, &output));
    test_client client;
    start(&client, (test_file){output.data, output.size}, HABIT_NONE);
    ck_assert(opj_setup_decoder(client.codec, &(opj_dparameters_t){.flags = _i}));
    ck_assert_call(&client, opj_read_header(client.stream, client.codec, &client.image));
    ck_assert(client.image->numcomps == 1 && client.image->color_space == OPJ_CLRSPC_SRGB);
    for (int round = 0; round < 2; round++) {
        ck_assert_call(&client, opj_decode(client.codec, client.stream, client.image));
        const opj_image_comp_t *last = &client.image->comps[client.image->numcomps - 1];
        ck_assert(_i ? client.image->numcomps == 1 && !last->alpha : last->prec == 10 && last->alpha == 2);
        ck_assert_mem_eq(last->data, (_i ? (int32_t[]){0, 1, 2, 1} : (int32_t[]){4, 504, 504, 504}), 16);
    }
    client_end(&client);

    /* The low byte of the width. */
    ((uint8_t *)memmem(output.data, output.size, "ihdr", 4))[11]++;
    start(&client, (test_file){output.data, output.size}, HABIT_NONE);
    assert_refused(&client, opj_read_header(client.stream, client.codec, &client.image), "image header box");
    client_end(&client);
}
END_TEST

typedef struct shared_job {
    test_file file;
    test_picture picture;
} shared_job;

/* Returns the job if all went well. Check's assertions are not for other threads or processes. */
static void *decode_on_threads(void *argument)
{
    const shared_job *job = argument;
    test_client client;
    start(&client, job->file, HABIT_NONE);
    const bool is_right =
        opj_codec_set_threads(client.codec, 4) && opj_read_header(client.stream, client.codec, &client.image) &&
        opj_decode(client.codec, client.stream, client.image) && is_part_of(client.image, &job->picture);
    client_end(&client);
    return is_right && !client.was_called_elsewhere ? argument : NULL;
}

START_TEST(codecs_run_side_by_side_and_after_a_fork)
{
    shared_job job = {.picture = photo(400, 300, 3)};
    job.file = file_of(&job.picture, 100);
    pthread_t threads[4];
    for (size_t i = 0; i < DWT_COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, decode_on_threads, &job), 0);
    for (size_t i = 0; i < DWT_COUNT(threads); i++) {
        void *result;
        ck_assert(pthread_join(threads[i], &result) == 0 && result == &job);
    }
#ifndef DWT_SANITIZED /* a sanitizer's own locks do not survive the fork of a process with threads */
    const pid_t child = fork();
    if (child == 0)
        _exit(!decode_on_threads(&job));
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
#endif
}
END_TEST

START_TEST(an_image_that_the_client_built_can_be_destroyed)
{
    opj_image_t *image = calloc(1, sizeof *image);
    image->numcomps = 2;
    image->comps = calloc(2, sizeof *image->comps);
    image->comps->data = opj_image_data_alloc(100);
    ck_assert(image->comps->data && (uintptr_t)image->comps->data % 16 == 0);
    opj_image_destroy(image);
    client_end(&(test_client){0});
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_loop_test(tests, every_kind_of_stream_gives_the_picture, 0, HABITS);
    tcase_add_loop_test(tests, a_codec_takes_only_its_own_container, 0, 2);
    tcase_add_test(tests, an_area_is_on_the_full_grid_and_is_clipped_or_refused);
    tcase_add_loop_test(tests, windows_in_rows_are_decoded_together_and_in_any_order_are_right, 0, 4);
    tcase_add_test(tests, small_steps_in_any_direction_share_a_decode);
    tcase_add_test(tests, a_change_of_layers_or_components_reaches_the_next_window);
    tcase_add_loop_test(tests, the_tile_loop_gives_whole_tiles_of_the_area, 0, 4);
    tcase_add_loop_test(tests, a_cut_file_fails_where_it_is_cut_unless_strict_mode_is_off, 0, 2);
    tcase_add_test(tests, damage_in_a_later_tile_does_not_spoil_those_before_it);
    tcase_add_loop_test(tests, a_palette_is_applied_each_time_unless_the_client_declines, 0, 2);
    tcase_add_test(tests, codecs_run_side_by_side_and_after_a_fork);
    tcase_add_test(tests, an_image_that_the_client_built_can_be_destroyed);
}
