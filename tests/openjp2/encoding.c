/* The encoding half of OpenJPEG's interface: who owns what, tiles in turn, streams, and refusals. */
#include <stdlib.h>
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/openjp2/client.h"
#include "tests/support/pictures.h"

enum {
    ROOM = 1 << 20,
    WIDTH = 75,
    HEIGHT = 50,
    TILE = 33,
    TILES = 6,
};

/* Unlike depths, so that a tile's planes are not aligned. */
static test_picture mixed_picture(void)
{
    test_picture picture = new_picture(WIDTH, HEIGHT, 4, 7, true);
    reshape_component(&picture, 1, 2, 3, 12, false);
    reshape_component(&picture, 2, 1, 1, 20, true);
    fill_picture(&picture, CONTENT_PHOTO, &(test_random){1});
    return picture;
}

static opj_cparameters_t *tiled_parameters(void)
{
    opj_cparameters_t *parameters = scratch(1, sizeof *parameters);
    opj_set_default_encoder_parameters(parameters);
    parameters->tile_size_on = OPJ_TRUE;
    parameters->cp_tdx = parameters->cp_tdy = TILE;
    return parameters;
}

static void start(test_client *client, OPJ_CODEC_FORMAT format, client_habit habit, const test_picture *picture,
                  bool has_samples)
{
    *client = (test_client){scratch(ROOM, 1), .capacity = ROOM, .habit = habit};
    client_start(client, format);
    opj_image_cmptparm_t shapes[MOST_TEST_COMPONENTS];
    for (uint32_t c = 0; c < picture->count; c++) {
        const test_component *each = &picture->components[c];
        shapes[c] = (opj_image_cmptparm_t){each->dx,     each->dy,           each->width,
                                           each->height, .prec = each->bits, .sgnd = each->is_signed};
    }
    client->image = (has_samples ? opj_image_create : opj_image_tile_create)(picture->count, shapes, OPJ_CLRSPC_GRAY);
    ck_assert(client->image && !client->image->x1 && !client->image->comps->data == !has_samples);
    client->image->x1 = picture->width;
    client->image->y1 = picture->height;
    for (uint32_t c = 0; has_samples && c < picture->count; c++)
        memcpy(client->image->comps[c].data, picture->components[c].samples,
               sizeof(int32_t) * shapes[c].w * shapes[c].h);
}

static bool begin(test_client *client, opj_cparameters_t *parameters)
{
    return opj_setup_encoder(client->codec, parameters, client->image) &&
           opj_start_compress(client->codec, client->image, client->stream);
}

static test_file encode(test_client *client, opj_cparameters_t *parameters)
{
    ck_assert_msg(begin(client, parameters), "%s", client->error);
    ck_assert_ptr_null(client->image->comps->data);
    opj_image_destroy(client->image);
    client->image = NULL;
    ck_assert_msg(opj_encode(client->codec, client->stream) && opj_end_compress(client->codec, client->stream), "%s",
                  client->error);
    ck_assert(!client->errors && client->position == client->size);
    client_end(client);
    return (test_file){client->bytes, client->size};
}

static void assert_refused(test_client *client, OPJ_BOOL result, const char *words)
{
    ck_assert_msg(!result && client->errors == 1 && strstr(client->error, words), "%s: %s", words, client->error);
    client->errors = 0;
}

static void assert_holds(test_file file, const test_picture *picture)
{
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_COMPONENTS;
    const test_picture decoded = decode_on(reference_target(), file, &options, 0);
    assert_same_picture(&decoded, picture, "decoded");
}

static uint32_t pack_tile(const test_picture *picture, uint32_t tile, uint8_t *data)
{
    const uint32_t x0 = tile % 3 * TILE, y0 = tile / 3 * TILE;
    const uint32_t x1 = DWT_MIN(x0 + TILE, picture->width), y1 = DWT_MIN(y0 + TILE, picture->height);
    uint8_t *next = data;
    for (const test_component *each = picture->components; each < picture->components + picture->count; each++)
        for (uint32_t y = DIVANDRND(y0, each->dy); y < DIVANDRND(y1, each->dy); y++)
            for (uint32_t x = DIVANDRND(x0, each->dx); x < DIVANDRND(x1, each->dx); x++)
                next = mempcpy(next, &each->samples[y * each->width + x], each->bits > 16 ? 4 : 1 + (each->bits > 8));
    return (uint32_t)(next - data);
}

START_TEST(tiles_in_turn_give_the_file_that_the_whole_image_does)
{
    const OPJ_CODEC_FORMAT format = _i ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K;
    test_picture picture = mixed_picture();
    /* What lies outside a component's depth is clipped. */
    picture.components[0].samples[3] = -100;
    picture.components[1].samples[200] = 5000;
    opj_cparameters_t *parameters = tiled_parameters();
    test_client client;
    start(&client, format, _i ? HABIT_SHORT_READS : HABIT_NO_SEEK, &picture, true);
    const test_file whole = encode(&client, parameters);
    ck_assert(parameters->tcp_numlayers == 1 && !client.warnings && memmem(whole.bytes, whole.size, "libdwt", 6));

    start(&client, format, HABIT_NONE, &picture, false);
    ck_assert(begin(&client, parameters));
    assert_refused(&client, opj_encode(client.codec, client.stream), "no samples");
    uint8_t *data = scratch(ROOM, 1);
    for (uint32_t tile = 0; tile < TILES; tile++) {
        const uint32_t size = pack_tile(&picture, tile, data);
        assert_refused(&client, opj_end_compress(client.codec, client.stream), "of the 6 tiles");
        assert_refused(&client, opj_write_tile(client.codec, tile + 1, data, size, client.stream), "out of turn");
        assert_refused(&client, opj_write_tile(client.codec, tile, data, size + 1, client.stream), "exactly");
        ck_assert_msg(opj_write_tile(client.codec, tile, data, size, client.stream), "%s", client.error);
    }
    ck_assert(opj_end_compress(client.codec, client.stream) && client.position == client.size);
    assert_same_file((test_file){client.bytes, client.size}, whole, "tile by tile");
    client_end(&client);
    picture.components[0].samples[3] = -64;
    picture.components[1].samples[200] = 4095;
    assert_holds(whole, &picture);
}
END_TEST

START_TEST(alpha_a_profile_and_a_comment_are_recorded)
{
    test_picture picture = new_picture(WIDTH, HEIGHT, 5, 8, false);
    test_client client;
    start(&client, OPJ_CODEC_JP2, HABIT_NONE, &picture, true);
    client.image->color_space = OPJ_CLRSPC_SYCC;
    client.image->comps[4].alpha = 1;
    client.image->icc_profile_buf = (uint8_t *)strdup("a profile");
    client.image->icc_profile_len = 9;
    opj_cparameters_t *parameters = tiled_parameters();
    parameters->cp_comment = "100% mine";
    parameters->rsiz = OPJ_PROFILE_1;
    const dwt_input input = input_of(encode(&client, parameters));

    dwt_context *context = reference_target()->context;
    dwt_header *header;
    ck_assert_ok(context, dwt_header_read(context, &input, &header));
    ck_assert(header->info->colour == DWT_COLOUR_YCC && header->info->profile == 2 && header->definition_count == 5);
    ck_assert(header->definitions[3].type == UINT16_MAX && header->definitions[4].type == 1);
    dwt_header_free(header);
    dwt_metadata metadata = DWT_METADATA_DEFAULTS;
    ck_assert_ok(context, dwt_read_metadata(context, &input, &metadata));
    ck_assert(metadata.icc_profile.size == 9 && metadata.comment_count == 1 && metadata.comments->contents.size == 9);
    ck_assert_mem_eq(metadata.comments->contents.data, "100% mine", 9);
}
END_TEST

START_TEST(a_ceiling_on_the_codestream_holds_and_layers_without_a_limit_are_lossless)
{
    test_picture picture = new_picture(WIDTH, HEIGHT, 3, 8, false);
    fill_picture(&picture, CONTENT_NOISE, &(test_random){1});
    opj_cparameters_t *parameters = tiled_parameters();
    parameters->tcp_numlayers = 3;
    parameters->cp_disto_alloc = 1;
    parameters->cp_fixed_quality = _i == 1;
    parameters->max_cs_size = _i == 2 ? 4000 : 0;
    test_client client;
    start(&client, OPJ_CODEC_J2K, HABIT_NONE, &picture, true);
    const test_file file = encode(&client, parameters);
    if (parameters->max_cs_size)
        ck_assert(file.size <= 4000 && file.size > 3700);
    else
        assert_holds(file, &picture);
}
END_TEST

/* Pillow goes on after a refusal, and must hear it again. */
#define ASSERT_REFUSED(change, words)                                                                                  \
    do {                                                                                                               \
        opj_cparameters_t *given = tiled_parameters();                                                                 \
        start(&client, OPJ_CODEC_JP2, HABIT_NONE, &picture, true);                                                     \
        (change);                                                                                                      \
        assert_refused(&client, opj_setup_encoder(client.codec, given, client.image), (words));                        \
        assert_refused(&client, opj_start_compress(client.codec, client.image, client.stream), (words));               \
        ck_assert_uint_eq(client.size, 0);                                                                             \
        client_end(&client);                                                                                           \
    } while (0)

START_TEST(what_cannot_be_honoured_is_refused_by_name)
{
    const test_picture picture = mixed_picture();
    test_client client;
    ASSERT_REFUSED(opj_set_MCT(given, (float[16]){0}, (int32_t[4]){0}, 4), "opj_set_MCT");
    ASSERT_REFUSED((given->roi_compno = 0, given->roi_shift = 3), "roi_shift");
    ASSERT_REFUSED(given->numpocs = 1, "POC");
    ASSERT_REFUSED(given->max_comp_size = 1000, "max_comp_size");
    ASSERT_REFUSED(given->cp_fixed_alloc = 1, "cp_fixed_alloc");
    ASSERT_REFUSED(given->jpip_on = 1, "jpip_on");
    ASSERT_REFUSED(given->rsiz = OPJ_PROFILE_IMF_2K, "rsiz");
    ASSERT_REFUSED(given->tcp_numlayers = 33, "tcp_numlayers");
    ASSERT_REFUSED(given->numresolution = 0, "numresolution");
    ASSERT_REFUSED(given->cblockw_init = 48, "48x64");
    ASSERT_REFUSED(given->cp_tdx = 0, "cp_tdx");
    ASSERT_REFUSED(given->cp_tx0 = 1, "cp_tx0");
    ASSERT_REFUSED((given->prog_order = OPJ_PCRL, given->tp_on = 1, given->tp_flag = 'R'), "tile-parts");
    ASSERT_REFUSED(client.image->comps->prec = 25, "prec");
    ASSERT_REFUSED(client.image->x1 = 0, "corners");
    ASSERT_REFUSED(client.image->color_space = OPJ_CLRSPC_EYCC, "e-YCC");
}
END_TEST

START_TEST(a_stream_or_an_image_that_will_not_do_is_reported)
{
    const test_picture picture = mixed_picture();
    opj_cparameters_t *parameters = tiled_parameters();
    test_client client;
    start(&client, OPJ_CODEC_J2K, HABIT_NO_SEEK, &picture, true);
    assert_refused(&client, opj_encode(client.codec, client.stream), "not been started");
    assert_refused(&client, opj_encoder_set_extra_options(client.codec, (const char *[]){"PLT=1", NULL}), "PLT=1");
    ck_assert(opj_encoder_set_extra_options(client.codec, (const char *[]){"GUARD_BITS=3", "TLM=YES", NULL}));
    assert_refused(&client, begin(&client, parameters), "seek");
    ck_assert(opj_encoder_set_extra_options(client.codec, (const char *[]){"TLM=NO", NULL}));
    parameters->numresolution = 7;
    assert_refused(&client, begin(&client, parameters), "too small");
    parameters->numresolution = 6;
    client.image->y1++;
    assert_refused(&client, begin(&client, parameters), "corners make it 75x51");
    client.image->y1--;

    client.capacity = 500;
    ck_assert(begin(&client, parameters));
    assert_refused(&client, opj_encode(client.codec, client.stream), "writing");
    assert_refused(&client, opj_end_compress(client.codec, client.stream), "has failed");
    client_end(&client);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_loop_test(tests, tiles_in_turn_give_the_file_that_the_whole_image_does, 0, 2);
    tcase_add_test(tests, alpha_a_profile_and_a_comment_are_recorded);
    tcase_add_loop_test(tests, a_ceiling_on_the_codestream_holds_and_layers_without_a_limit_are_lossless, 0, 3);
    tcase_add_test(tests, what_cannot_be_honoured_is_refused_by_name);
    tcase_add_test(tests, a_stream_or_an_image_that_will_not_do_is_reported);
}
