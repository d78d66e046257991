/* What the boxes say of the picture: ours read back, and other writers' spelt by hand. */
#include "tests/unit/format/editing.h"

#define SRGB "0000000F 'colr' 01 00 00 00000010"
#define GREY "0000000F 'colr' 01 00 00 00000011"
#define ICC(space) "0000001F 'colr' 02 00 00 00000014 00000000 00000000 'mntr' '" space "'"
/* Two entries: 8 bits, 12 bits, and 4 bits signed. */
#define PALETTE "00000016 'pclr' 0002 03 07 0B 83  01 0ABC 0F  FE 0123 07"

static test_file boxed_spec(uint32_t components)
{
    test_file file = plain_spec(20, 10, components);
    file.spec.container = DWT_CONTAINER_BOXES;
    return file;
}

/* Puts these in place of all that follows ihdr in the header box. */
static test_file file_with(uint32_t components, const char *boxes)
{
    test_file file = boxed_spec(components);
    write_file(&file);
    const size_t start = find_bytes(&file, 0, "'colr'") - 4;
    splice_bytes(&file, start, find_bytes(&file, 0, "'jp2c'") - 4 - start, NULL, 0);
    insert_bytes(&file, start, boxes);
    const size_t header = find_bytes(&file, 0, "'jp2h'") - 4;
    set_field(&file, header, 4, (uint32_t)(find_bytes(&file, 0, "'jp2c'") - 4 - header));
    return file;
}

static const struct {
    uint32_t components;
    dwt_colour colour;
    dwt_alpha alpha;
    dwt_coder coder;
    const char *brand;
} ours[] = {
    {1, DWT_COLOUR_GREY, DWT_ALPHA_NONE, DWT_CODER_HT, "jph "},
    {2, DWT_COLOUR_GREY, DWT_ALPHA_PREMULTIPLIED, DWT_CODER_CLASSIC, "jp2 "},
    {13, DWT_COLOUR_GREY, DWT_ALPHA_NONE, DWT_CODER_HT, "jph "},
    {4, DWT_COLOUR_RGB, DWT_ALPHA_NONE, DWT_CODER_CLASSIC, "jp2 "},
    {6, DWT_COLOUR_RGB, DWT_ALPHA_STRAIGHT, DWT_CODER_HT, "jph "},
    {3, DWT_COLOUR_YCC, DWT_ALPHA_NONE, DWT_CODER_CLASSIC, "jp2 "},
    {5, DWT_COLOUR_CMYK, DWT_ALPHA_STRAIGHT, DWT_CODER_CLASSIC, "jpx "},
    {3, DWT_COLOUR_LAB, DWT_ALPHA_NONE, DWT_CODER_HT, "jpx "},
};

START_TEST(colour_and_alpha_come_back)
{
    test_file file = boxed_spec(ours[_i].components);
    file.spec.colour = ours[_i].colour;
    file.spec.alpha = ours[_i].alpha;
    file.spec.coding.components->coder = ours[_i].coder;
    write_file(&file);
    test_reading reading = {0};
    expect_intact(&file, &reading);
    const dwt_picture *picture = &reading.file.picture;
    ck_assert_str_eq(reading.file.brand, ours[_i].brand);
    ck_assert(picture->space.colour == ours[_i].colour && picture->alpha == ours[_i].alpha && reading.warnings == 0);
    ck_assert_uint_eq(picture->channel_count, ours[_i].components);
    for (uint32_t c = 0; c < picture->channel_count; c++)
        ck_assert_uint_eq(picture->channels[c].component, c);
}
END_TEST

START_TEST(unequal_depths_get_their_box)
{
    test_file file = boxed_spec(2);
    file.spec.frame.components[1] = (dwt_sampling){12, 1, 1, true, false};
    write_file(&file);
    ck_assert_uint_eq(find_bytes(&file, 0, "'ihdr' 0000000A 00000014 0002 FF 07 0000  0000000A 'bpcc' 07 8B"), 44);
}
END_TEST

START_TEST(codestream_past_4_gb_runs_to_the_end)
{
    test_file file = boxed_spec(1);
    write_file(&file);
    const size_t box = find_bytes(&file, 0, "'jp2c'") - 4;
    dwt_write_head(&file.spec, box + (uint64_t)UINT32_MAX, file.bytes);
    ck_assert_uint_eq(field_at(&file, box, 4), UINT32_MAX);
    dwt_write_head(&file.spec, box + (uint64_t)UINT32_MAX + 9, file.bytes);
    ck_assert_uint_eq(field_at(&file, box, 4), 0);
    expect_intact(&file, &(test_reading){0});
}
END_TEST

static const struct {
    const char *boxes;
    const char *channels; /* the component of each */
    uint32_t components;
    dwt_colour colour;
    dwt_alpha alpha;
    unsigned warnings;
} others[] = {
    {ICC("RGB "), "012", 3, DWT_COLOUR_RGB, DWT_ALPHA_NONE, 0},
    {ICC("GRAY"), "0", 1, DWT_COLOUR_GREY, DWT_ALPHA_NONE, 0},
    {ICC("CMYK") SRGB, "0123", 4, DWT_COLOUR_CMYK, DWT_ALPHA_NONE, 0},
    {"0000000F 'colr' 01 00 00 00000063  0000000A 'uuid' 0102" SRGB, "012", 3, DWT_COLOUR_RGB, DWT_ALPHA_NONE, 0},
    {"", "012", 3, DWT_COLOUR_UNKNOWN, DWT_ALPHA_NONE, 0},
    {SRGB, "0", 1, DWT_COLOUR_GREY, DWT_ALPHA_NONE, 1},
    {GREY "00000040 'res '", "0", 1, DWT_COLOUR_GREY, DWT_ALPHA_NONE, 1},
    /* Alpha first and the colours reversed. */
    {SRGB "00000022 'cdef' 0004 0000 0002 0000  0001 0000 0003  0002 0000 0002  0003 0000 0001", "3210", 4,
     DWT_COLOUR_RGB, DWT_ALPHA_PREMULTIPLIED, 0},
    /* The opacity of the only colour. */
    {GREY "00000016 'cdef' 0002 0000 0001 0001  0001 0000 0001", "10", 2, DWT_COLOUR_GREY, DWT_ALPHA_STRAIGHT, 0},
    /* Each colour with an opacity of its own. */
    {SRGB "0000002E 'cdef' 0006 0000 0000 0001  0001 0001 0001  0002 0000 0002  0003 0001 0002  0004 0000 0003"
          "0005 0001 0003",
     "024135", 6, DWT_COLOUR_RGB, DWT_ALPHA_NONE, 1},
    /* A colour named twice, and a channel that is not there. */
    {SRGB "0000001C 'cdef' 0003 0001 0000 0001  0001 0000 0002  0007 0000 0003", "012", 3, DWT_COLOUR_RGB,
     DWT_ALPHA_NONE, 1},
    {SRGB PALETTE, "000", 1, DWT_COLOUR_RGB, DWT_ALPHA_NONE, 1},
};

START_TEST(channels_are_put_in_order)
{
    const test_file file = file_with(others[_i].components, others[_i].boxes);
    test_reading reading = {.by_callback = true};
    expect_intact(&file, &reading);
    const dwt_picture *picture = &reading.file.picture;
    ck_assert(picture->space.colour == others[_i].colour && picture->alpha == others[_i].alpha);
    ck_assert_uint_eq(reading.warnings, others[_i].warnings);
    char channels[8] = "";
    for (uint32_t i = 0; i < picture->channel_count; i++)
        channels[i] = (char)('0' + picture->channels[i].component);
    ck_assert_str_eq(channels, others[_i].channels);
}
END_TEST

START_TEST(palette_columns_are_mapped_beside_a_direct_component)
{
    const test_file file =
        file_with(2, ICC("RGB ") PALETTE "00000018 'cmap' 0001 01 02  0001 01 01  0001 01 00  0000 0000");
    test_reading reading = {0};
    expect_intact(&file, &reading);
    const dwt_picture *picture = &reading.file.picture;
    const dwt_channel *channels = picture->channels;
    ck_assert(picture->channel_count == 4 && picture->palette_entries == 2 && picture->icc_profile_size == 20);
    ck_assert(channels[0].component == 1 && channels[0].bits == 4 && channels[0].is_signed);
    ck_assert(channels[0].palette[0] == -1 && channels[0].palette[1] == 7);
    ck_assert(channels[1].bits == 12 && channels[1].palette[0] == 0xABC && channels[1].palette[1] == 0x123);
    ck_assert(channels[2].palette[1] == 0xFE && channels[3].component == 0 && !channels[3].palette);
}
END_TEST

START_TEST(boxes_that_disagree_with_the_codestream_give_way)
{
    test_file file = file_with(1, GREY);
    const size_t box = find_bytes(&file, 0, "'jp2c'") - 4;
    if (_i == 0)
        overwrite_bytes(&file, find_bytes(&file, 0, "'ihdr'") + 4, "00000099");
    else if (_i < 3)
        set_field(&file, box, 4, _i == 1 ? 20 : 1 << 30);
    else
        insert_bytes(&file, box, "00000001 'xml ' 0000000000000013 '<a>'");
    test_reading reading = {0};
    expect_intact(&file, &reading);
    ck_assert_uint_eq(reading.warnings, _i == 0);
}
END_TEST

static const struct {
    const char *boxes;
    dwt_status status;
    const char *words;
} refusals[] = {
    {"0000000D 'pclr' 0400 01 07 00", DWT_ERROR_CORRUPT, "cannot hold"},
    {"0000000E 'pclr' 0002 01 0F 0000", DWT_ERROR_CORRUPT, "too short"},
    {"00000010 'pclr' 0001 01 1F 00000000", DWT_ERROR_UNSUPPORTED, "32 bits"},
    {PALETTE "0000000C 'cmap' 0000 01 03", DWT_ERROR_CORRUPT, "not there"},
    {PALETTE "0000000C 'cmap' 0001 00 00", DWT_ERROR_CORRUPT, "not there"},
    {"0000000E 'pxfm' 0001 0000 400A", DWT_ERROR_UNSUPPORTED, "floating-point"},
    {"0000000E 'pxfm' 0001 0000 3008", DWT_ERROR_UNSUPPORTED, "fixed-point"},
};

START_TEST(bad_boxes_are_named)
{
    const test_file file = file_with(1, refusals[_i].boxes);
    expect_failure(&file, refusals[_i].status, refusals[_i].words);
}
END_TEST

START_TEST(nesting_is_limited)
{
    test_file file = file_with(1, GREY);
    for (unsigned depth = 0; depth < 17; depth++)
        insert_bytes(&file, 12, "00000000 'jp2h'");
    expect_failure(&file, DWT_ERROR_CORRUPT, "nested more than 16");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, colour_and_alpha_come_back, 0, DWT_COUNT(ours));
    tcase_add_test(tests, unequal_depths_get_their_box);
    tcase_add_test(tests, codestream_past_4_gb_runs_to_the_end);
    tcase_add_loop_test(tests, channels_are_put_in_order, 0, DWT_COUNT(others));
    tcase_add_test(tests, palette_columns_are_mapped_beside_a_direct_component);
    tcase_add_loop_test(tests, boxes_that_disagree_with_the_codestream_give_way, 0, 4);
    tcase_add_loop_test(tests, bad_boxes_are_named, 0, DWT_COUNT(refusals));
    tcase_add_test(tests, nesting_is_limited);
}
