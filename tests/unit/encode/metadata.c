/* Metadata goes into a file and comes back, also through transcoding. */
#include <string.h>

#include "kernels/common/portable.h"
#include "tests/support/pictures.h"

enum {
    PROFILE_SIZE = 160
};

static const double inches_a_metre = 1 / 0.0254;

/* The header and tag table of a display profile, which is all that tells its kind. */
static dwt_bytes profile_with(const char space[4], const char tag[4])
{
    uint8_t *bytes = scratch(PROFILE_SIZE, 1);
    const struct {
        size_t offset;
        const char *text;
    } fields[] = {{12, "mntr"}, {16, space}, {20, "XYZ "}, {36, "acsp"}, {132, "rTRC"}, {144, tag}};
    for (size_t i = 0; i < DWT_COUNT(fields); i++)
        memcpy(bytes + fields[i].offset, fields[i].text, 4);
    bytes[3] = PROFILE_SIZE;
    bytes[131] = 2;
    return (dwt_bytes){bytes, PROFILE_SIZE};
}

static dwt_bytes text(const char *words)
{
    return (dwt_bytes){words, strlen(words)};
}

static dwt_metadata everything(void)
{
    dwt_metadata_box *boxes = scratch(2, sizeof *boxes);
    boxes[0] = (dwt_metadata_box){{'x', 'm', 'l', ' '}, text("<a/>")};
    boxes[1] = (dwt_metadata_box){{'u', 'u', 'i', 'd'}, text("0123456789abcdef and a vendor's data")};
    return (dwt_metadata){sizeof(dwt_metadata),
                          profile_with("RGB ", "rXYZ"),
                          400 * inches_a_metre,
                          300 * inches_a_metre,
                          text("<x:xmpmeta/>"),
                          text("II* exif"),
                          text("II* geo"),
                          boxes,
                          2,
                          NULL,
                          0};
}

typedef struct listener {
    target where;
    int warnings;
    char last[256];
} listener;

static void hear(void *user, dwt_message_level level, const char *message)
{
    listener *self = user;
    if (level == DWT_MESSAGE_WARNING) {
        self->warnings++;
        strncpy(self->last, message, sizeof self->last - 1);
    }
}

static void start_listening(listener *self)
{
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.on_message = hear;
    options.user = self;
    *self = (listener){.where = *reference_target()};
    self->where.context = context_like(&self->where, &options);
}

static test_file encode_as(const target *where, const dwt_metadata *metadata, dwt_container container, dwt_coder coder)
{
    const test_picture picture = new_picture(20, 10, 3, 8, false);
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.metadata = metadata;
    options.container = container;
    options.coder = coder;
    return encode_on(where, &picture, &options, 0);
}

static test_file encode_with(const target *where, const dwt_metadata *metadata, dwt_container container)
{
    return encode_as(where, metadata, container, DWT_CODER_HT);
}

static dwt_metadata metadata_of(test_file file)
{
    dwt_context *context = reference_target()->context;
    const dwt_input input = input_of(file);
    dwt_metadata metadata = DWT_METADATA_DEFAULTS;
    ck_assert_ok(context, dwt_read_metadata(context, &input, &metadata));
    return metadata;
}

static dwt_info info_of(test_file file)
{
    dwt_context *context = reference_target()->context;
    const dwt_input input = input_of(file);
    dwt_info info = DWT_INFO_DEFAULTS;
    ck_assert_ok(context, dwt_read_info(context, &input, &info));
    return info;
}

static void assert_same_bytes(dwt_bytes got, dwt_bytes expected)
{
    ck_assert(got.size == expected.size && (!got.size || memcmp(got.data, expected.data, got.size) == 0));
}

static void assert_holds(test_file file, const dwt_metadata *expected)
{
    const dwt_metadata got = metadata_of(file);
    assert_same_bytes(got.icc_profile, expected->icc_profile);
    assert_same_bytes(got.xmp, expected->xmp);
    assert_same_bytes(got.exif, expected->exif);
    assert_same_bytes(got.geotiff, expected->geotiff);
    ck_assert_double_eq_tol(got.x_resolution, expected->x_resolution, 1e-9);
    ck_assert_double_eq_tol(got.y_resolution, expected->y_resolution, 1e-9);
    ck_assert_uint_eq(got.box_count, expected->box_count);
    for (size_t i = 0; i < got.box_count; i++) {
        ck_assert_mem_eq(got.boxes[i].type, expected->boxes[i].type, 4);
        assert_same_bytes(got.boxes[i].contents, expected->boxes[i].contents);
    }
}

START_TEST(every_kind_comes_back)
{
    listener self;
    start_listening(&self);
    const dwt_metadata metadata = everything();
    const test_file file = encode_with(&self.where, &metadata, DWT_CONTAINER_BOXES);
    assert_holds(file, &metadata);
    ck_assert(strcmp(info_of(file).brand, "jph ") == 0 && info_of(file).colour == DWT_COLOUR_RGB && !self.warnings);

    assert_holds(encode_with(&self.where, &metadata, DWT_CONTAINER_BARE), &(dwt_metadata)DWT_METADATA_DEFAULTS);
    ck_assert(self.warnings == 1 && strstr(self.last, "bare"));
    dwt_context_destroy(self.where.context);
}
END_TEST

START_TEST(boxes_after_the_codestream_count_and_trailing_bytes_do_not)
{
    static const char tail[] = "\0\0\0\x0cxml <b/>\x1a\x1a\r\n\r\n\0\0\0\0\0";
    const test_file plain = encode_with(reference_target(), NULL, DWT_CONTAINER_BOXES);
    const test_file file = {scratch(plain.size + sizeof tail, 1), plain.size + sizeof tail};
    memcpy(mempcpy(file.bytes, plain.bytes, plain.size), tail, sizeof tail);
    dwt_metadata expected = DWT_METADATA_DEFAULTS;
    expected.boxes = &(dwt_metadata_box){{'x', 'm', 'l', ' '}, text("<b/>")};
    expected.box_count = 1;
    assert_holds(file, &expected);
}
END_TEST

START_TEST(a_profile_that_jp2_cannot_state_makes_jpx)
{
    listener self;
    start_listening(&self);
    const dwt_bytes profiles[] = {profile_with("RGB ", "A2B0"), profile_with("GRAY", "kTRC"), text("junk")};
    for (int i = 0; i < (int)DWT_COUNT(profiles); i++) {
        dwt_metadata metadata = DWT_METADATA_DEFAULTS;
        metadata.icc_profile = profiles[i];
        const test_file file = encode_as(&self.where, &metadata, DWT_CONTAINER_BOXES, DWT_CODER_CLASSIC);
        assert_holds(file, &metadata);
        const test_file ht = encode_with(reference_target(), &metadata, DWT_CONTAINER_BOXES);
        assert_holds(ht, &metadata);
        ck_assert_str_eq(info_of(ht).brand, i == 0 ? "jph " : "jpx "); /* JPH takes any profile of the right colours */
        ck_assert(strcmp(info_of(file).brand, "jpx ") == 0 && info_of(file).colour == DWT_COLOUR_RGB);
        ck_assert(self.warnings == i + 1 && strstr(self.last, "JPX"));
    }
    dwt_context_destroy(self.where.context);
}
END_TEST

START_TEST(resolutions_are_exact_in_inches_and_in_metres)
{
    for (int dots = 1; dots <= 9600; dots += dots < 100 ? 7 : 173) {
        dwt_metadata metadata = DWT_METADATA_DEFAULTS;
        metadata.x_resolution = dots * inches_a_metre;
        metadata.y_resolution = dots * 3;
        assert_holds(encode_with(reference_target(), &metadata, DWT_CONTAINER_BOXES), &metadata);
    }
}
END_TEST

START_TEST(impossible_metadata_is_named)
{
    const target *where = reference_target();
    const test_picture picture = new_picture(4, 4, 1, 8, false);
    const dwt_image image = place_picture(where, &picture, 0).image;
    dwt_output output = output_for(where, &image, NULL);
    const size_t size = sizeof(dwt_metadata);
    const struct {
        dwt_metadata metadata;
        const char *words;
    } cases[] = {
        {{size, .x_resolution = 100}, "100 by 0"},
        {{size, .xmp = {NULL, 5}}, "NULL"},
        {{size, .box_count = 1}, "NULL"},
        {{size, .boxes = &(dwt_metadata_box){{'j', 'p', '2', 'c'}, {NULL, 0}}, .box_count = 1}, "jp2c"},
    };
    for (size_t i = 0; i < DWT_COUNT(cases); i++) {
        dwt_encode_options options = DWT_ENCODE_DEFAULTS;
        options.metadata = &cases[i].metadata;
        assert_failure(where->context, dwt_encode(where->context, &image, &options, &output),
                       DWT_ERROR_INVALID_ARGUMENT, cases[i].words);
    }
}
END_TEST

START_TEST(transcoding_keeps_it_unless_told_to_strip)
{
    const dwt_metadata metadata = everything();
    const test_file file = encode_with(reference_target(), &metadata, DWT_CONTAINER_BOXES);
    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    assert_holds(transcode_on(reference_target(), file, &options), &metadata);
    options.strip = true;
    const dwt_metadata stripped = metadata_of(transcode_on(reference_target(), file, &options));
    ck_assert(!stripped.xmp.size && !stripped.exif.size && !stripped.box_count && stripped.icc_profile.size);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_test(tests, every_kind_comes_back);
    tcase_add_test(tests, boxes_after_the_codestream_count_and_trailing_bytes_do_not);
    tcase_add_test(tests, a_profile_that_jp2_cannot_state_makes_jpx);
    tcase_add_test(tests, resolutions_are_exact_in_inches_and_in_metres);
    tcase_add_test(tests, impossible_metadata_is_named);
    tcase_add_test(tests, transcoding_keeps_it_unless_told_to_strip);
}
