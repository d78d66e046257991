/* Markers that our writer leaves out or places otherwise, the slips of other writers, and what is refused. */
#include "lib/format/bytes.h"
#include "lib/format/syntax.h"
#include "tests/unit/format/editing.h"

/* Four tiles of two components. */
static test_file tiled_file(dwt_tile_parts parts)
{
    test_file file = plain_spec(64, 48, 2);
    set_tiles(&file, 32, 32);
    file.spec.coding.order = DWT_ORDER_RPCL;
    file.spec.tile_parts = parts;
    write_file(&file);
    return file;
}

/* Blocks of 2^(size + 2) and `guard` guard bits show which segment won. The others are for component 1. */
#define COD(size) "FF52 000C 00 02 0001 00 02 0" #size " 02 00 01"
#define COC(size) "FF53 0009 01 00 02 0" #size " 02 00 01"
#define QCD(guard_times_two) "FF5C 000A " #guard_times_two "0 40 48 48 50 48 48 50"
#define QCC(guard_times_two) "FF5D 000B 01 " #guard_times_two "0 40 48 48 50 48 48 50"

static const struct {
    const char *main, *tile;
    uint8_t width_log2[2], guard_bits[2];
} precedence[] = {
    {COC(3) QCC(6), "", {4, 5}, {2, 3}},
    {COC(3) QCC(6) COD(1) QCD(2), "", {3, 5}, {1, 3}},
    {COC(3) QCC(6), COD(4) QCD(8), {6, 6}, {4, 4}},
    {COC(3) QCC(6), COC(0) QCC(A) COD(4) QCD(8), {6, 2}, {4, 5}},
    {COC(3) QCC(6), QCD(8), {4, 5}, {4, 4}},
    {"", COC(0), {4, 2}, {2, 2}},
};

START_TEST(tile_beats_main_and_component_beats_default)
{
    test_file file = plain_spec(64, 48, 2);
    write_file(&file);
    replace_packets(&file, (const uint8_t[6]){0}, 6);
    add_to_main_header(&file, precedence[_i].main);
    add_to_part_header(&file, 0, precedence[_i].tile);
    test_reading reading = {0};
    ck_assert_int_eq(read_file(&file, &reading), DWT_OK);
    ck_assert_int_eq(reading.file.tiles_differ, precedence[_i].tile[0] != '\0');
    for (unsigned c = 0; c < 2; c++) {
        const dwt_component_coding *coding = reading.jobs->plan.components[c].coding;
        ck_assert_uint_eq(coding->block_width_log2, precedence[_i].width_log2[c]);
        ck_assert_uint_eq(coding->guard_bits, precedence[_i].guard_bits[c]);
    }
}
END_TEST

START_TEST(derived_steps_and_regions_hold_for_their_tile_alone)
{
    test_file file = tiled_file(DWT_TILE_PARTS_NONE);
    add_to_part_header(&file, 1, "FF5C 0005 21 5123  FF5E 0005 01 00 07");
    test_reading reading = {0};
    ck_assert_int_eq(read_file(&file, &reading), DWT_OK);
    const dwt_component_coding *changed = reading.jobs[1].plan.coding->components;
    static const unsigned exponents[] = {10, 10, 10, 10, 9, 9, 9};
    for (unsigned band = 0; band < DWT_COUNT(exponents); band++)
        ck_assert(changed->steps[band].exponent == exponents[band] && changed->steps[band].mantissa == 0x123);
    ck_assert(changed[0].derived_steps && changed[0].roi_shift == 0 && changed[1].roi_shift == 7);
    const dwt_component_coding *kept = reading.jobs[2].plan.coding->components;
    ck_assert(!kept[0].derived_steps && kept[1].roi_shift == 0);
}
END_TEST

START_TEST(progressions_of_tile_parts_follow_each_other_and_replace_the_main_ones)
{
    test_file file = plain_spec(64, 48, 2);
    file.spec.tile_parts = DWT_TILE_PARTS_BY_RESOLUTION;
    write_file(&file);
    add_to_main_header(&file, "FF5F 0009 00 00 0001 21 02 04");
    add_to_part_header(&file, 0, "FF5F 0009 00 00 0001 01 00 04");
    add_to_part_header(&file, 1, "FF5F 0009 00 00 0001 03 02 01");
    expect_intact(&file, &(test_reading){0});
}
END_TEST

START_TEST(tile_parts_may_be_interleaved)
{
    const test_file plain = tiled_file(DWT_TILE_PARTS_BY_RESOLUTION);
    test_file file = plain;
    size_t offset = find_part(&plain, 0);
    for (unsigned i = 0; i < 12; i++) {
        const unsigned part = (3 - i % 4) * 3 + i / 4;
        const size_t size = find_part(&plain, part + 1) - find_part(&plain, part);
        splice_bytes(&file, offset, size, plain.bytes + find_part(&plain, part), size);
        offset += size;
    }
    expect_intact(&file, &(test_reading){.by_callback = _i});
}
END_TEST

/* Moves the packet headers of a file with SOP and EPH to `headers`. */
static void take_headers_out(test_file *file, unsigned packets, dwt_writer *headers)
{
    const size_t start = find_part(file, 0);
    for (size_t offset = start; packets--;) {
        offset = find_bytes(file, offset, "FF91") + DWT_SOP_SIZE;
        const size_t size = find_bytes(file, offset, "FF92") + DWT_MARKER_SIZE - offset;
        memcpy(headers->bytes + headers->size, file->bytes + offset, size);
        headers->size += size;
        splice_bytes(file, offset, size, NULL, 0);
    }
    set_field(file, start + 6, 4, 0);
}

static void insert_segment(test_file *file, size_t offset, uint32_t marker, unsigned number, dwt_reader contents)
{
    splice_bytes(file, offset, 0, contents.next, contents.left);
    insert_bytes(file, offset, "0000 0000 00");
    set_field(file, offset, 4, marker << 16 | (uint32_t)(contents.left + 3));
    set_field(file, offset + 4, 1, number);
}

START_TEST(packed_headers_are_joined_by_their_numbers)
{
    const bool in_main_header = _i;
    test_file file = plain_spec(64, 48, 2);
    file.spec.coding.sop = file.spec.coding.eph = true;
    file.spec.coding.layers = 2;
    write_file(&file);
    dwt_writer headers = {test_memory(file.size, 1), in_main_header ? 4 : 0};
    take_headers_out(&file, 12, &headers);
    if (in_main_header)
        dwt_put_at(&headers, 0, (uint32_t)headers.size - 4, 4);
    const size_t offset = find_part(&file, 0) + (in_main_header ? 0 : DWT_SOT_SIZE);
    const uint32_t marker = in_main_header ? DWT_PPM : DWT_PPT;
    insert_segment(&file, offset, marker, 0, (dwt_reader){.next = headers.bytes, .left = 2});
    test_file lacking = file;
    insert_segment(&file, offset, marker, 1, (dwt_reader){.next = headers.bytes + 2, .left = headers.size - 2});
    test_reading reading = {0};
    expect_intact(&file, &reading);
    ck_assert(reading.file.packed_headers);
    expect_failure(&lacking, DWT_ERROR_TRUNCATED, "packed headers end");
}
END_TEST

static void slip(test_file *file, int kind)
{
    const size_t last = find_part(file, 11);
    switch (kind) {
    case 0: /* too few tile-parts announced, and too many */
        overwrite_bytes(file, find_part(file, 0) + 11, "02");
        overwrite_bytes(file, last + 11, "09");
        break;
    case 1:
        file->size -= DWT_TAIL_SIZE;
        break;
    case 2:
        insert_bytes(file, file->size, "00 'trailing bytes' FF90 000A");
        break;
    case 3:
        overwrite_bytes(file, file->size - DWT_TAIL_SIZE, "0000");
        break;
    case 4:
        set_field(file, last + 6, 4, 0);
        break;
    case 5:
        set_field(file, last + 6, 4, field_at(file, last + 6, 4) + 14);
        break;
    case 6: /* unknown segments, and a marker without one */
        add_to_main_header(file, "FF6F 0004 FF90  FF30  FF64 0006 0001 'hi'  FF63 000A 0000 0000 0000 0000");
        add_to_part_header(file, 4, "FF31  FF6E 0002");
        break;
    case 7: /* a tile-part of nothing but SOT */
        insert_bytes(file, last, "FF90 000A 0003 0000000C 02 00");
        break;
    case 8: /* lengths that do not add up */
        add_to_main_header(file, "FF55 0008 00 40 00000020");
        for (unsigned part = 0; part < 12; part++)
            add_to_part_header(file, part, "FF58 0006 00 01 FF7F");
        break;
    default: /* SOP is allowed and not used; a colour transform of two components */
        overwrite_bytes(file, find_bytes(file, 0, "FF52") + 4, "02 02 0001 01");
    }
}

START_TEST(harmless_slips_lose_nothing)
{
    test_file file = tiled_file(DWT_TILE_PARTS_BY_RESOLUTION);
    slip(&file, _i);
    expect_intact(&file, &(test_reading){0});
    const dwt_rect windows[] = {{0}, {40, 40, 64, 48}};
    expect_intact(&file,
                  &(test_reading){.selection = &(dwt_selection){.reduce = 0, .windows = windows}, .by_callback = true});
}
END_TEST

START_TEST(tlm_spares_the_walk_only_if_it_adds_up)
{
    test_file file = plain_spec(512, 512, 1);
    set_tiles(&file, 32, 32);
    file.spec.tlm = true;
    write_file(&file);
    const size_t entry = find_bytes(&file, 0, "FF55") + 6;
    test_file wrong_tile = file;
    overwrite_bytes(&wrong_tile, find_part(&file, 0) + 4, "0001");
    expect_failure(&wrong_tile, DWT_ERROR_CORRUPT, "where TLM puts one");
    set_field(&file, entry + 2, 4, field_at(&file, entry + 2, 4) + 1);
    expect_intact(&file, &(test_reading){0});
}
END_TEST

/* Bytes that overwrite a segment's at an offset from its marker, or that join the main header if there is none. */
static const struct {
    const char *marker;
    unsigned offset;
    const char *bytes;
    dwt_status status;
    const char *words;
} refusals[] = {
    {"FF4F", 0, "'GIF8'", DWT_ERROR_CORRUPT, "not a JPEG 2000"},
    {"FF51", 1, "64", DWT_ERROR_CORRUPT, "does not start with SIZ"},
    {"FF51", 6, "00000000", DWT_ERROR_CORRUPT, "picture is empty"},
    {"FF51", 22, "00000000", DWT_ERROR_CORRUPT, "first tile"},
    {"FF51", 6, "00800000", DWT_ERROR_CORRUPT, "at most 65535"},
    {"FF51", 38, "0003", DWT_ERROR_CORRUPT, "3 components"},
    {"FF51", 40, "1F", DWT_ERROR_UNSUPPORTED, "only with the HT coder"},
    {"FF51", 40, "20", DWT_ERROR_UNSUPPORTED, "33 bits"},
    {"FF51", 41, "00", DWT_ERROR_CORRUPT, "has no samples"},
    {"FF52", 1, "6F", DWT_ERROR_CORRUPT, "no COD"},
    {"FF52", 4, "01", DWT_ERROR_CORRUPT, "COD at byte 48: too short"},
    {"FF52", 4, "20", DWT_ERROR_UNSUPPORTED, "Part 2"},
    {"FF52", 5, "05", DWT_ERROR_CORRUPT, "progression order 5"},
    {"FF52", 6, "0000", DWT_ERROR_CORRUPT, "no quality layer"},
    {"FF52", 8, "02", DWT_ERROR_UNSUPPORTED, "multiple-component transform"},
    {"FF52", 9, "21", DWT_ERROR_CORRUPT, "33 decomposition levels"},
    {"FF52", 9, "03", DWT_ERROR_CORRUPT, "only 7 step sizes"},
    {"FF52", 10, "0504", DWT_ERROR_CORRUPT, "at most 4096 samples"},
    {"FF52", 12, "80", DWT_ERROR_CORRUPT, "reserved code-block style"},
    {"FF52", 13, "02", DWT_ERROR_UNSUPPORTED, "arbitrary wavelet"},
    {"FF5C", 1, "6F", DWT_ERROR_CORRUPT, "no QCD"},
    {"FF5C", 2, "0001", DWT_ERROR_CORRUPT, "has no length"},
    {"FF5C", 4, "44", DWT_ERROR_UNSUPPORTED, "trellis"},
    {"FF93", 0, "0000", DWT_ERROR_CORRUPT, "tile 0: no marker at byte"},
    {"FF93", 0, "FF64 7FFF", DWT_ERROR_CORRUPT, "runs out of its tile-part"},
    {"FF90", 4, "0004", DWT_ERROR_CORRUPT, "tile 0: missing"},
    {NULL, 0, "FF53 0009 02 00 02 02 02 00 01", DWT_ERROR_CORRUPT, "no component 2"},
    {NULL, 0, "FF53 000C 01 01 02 02 02 00 01 00 10 11", DWT_ERROR_CORRUPT, "precincts of one sample"},
    {NULL, 0, "FF5E 0005 00 00 FF", DWT_ERROR_UNSUPPORTED, "magnitude planes"},
    {NULL, 0, "FF5E 0005 00 01 02", DWT_ERROR_UNSUPPORTED, "shaped region"},
    {NULL, 0, "FF5F 0006 00 00 0001", DWT_ERROR_CORRUPT, "POC at byte"},
    {NULL, 0, "FF76 0006 FFFF 9F 04", DWT_ERROR_UNSUPPORTED, "(NLT) of type 4"},
    {NULL, 0, "FF76 0006 0009 9F 03", DWT_ERROR_CORRUPT, "no component 9"},
    {NULL, 0, "FF76 0004 FFFF", DWT_ERROR_CORRUPT, "too short"},
    {NULL, 0, "FF74 0002", DWT_ERROR_UNSUPPORTED, "multiple-component transform"},
    {NULL, 0, "FF50 0008 00400000 0000", DWT_ERROR_UNSUPPORTED, "Part 10"},
};

START_TEST(refusals_name_their_cause)
{
    test_file file = tiled_file(DWT_TILE_PARTS_NONE);
    if (refusals[_i].marker)
        overwrite_bytes(&file, find_bytes(&file, 0, refusals[_i].marker) + refusals[_i].offset, refusals[_i].bytes);
    else
        add_to_main_header(&file, refusals[_i].bytes);
    expect_failure(&file, refusals[_i].status, refusals[_i].words);
}
END_TEST

START_TEST(a_tile_cannot_have_its_own_nonlinearity)
{
    test_file file = tiled_file(DWT_TILE_PARTS_NONE);
    add_to_part_header(&file, 0, "FF76 0006 FFFF 9F 03");
    expect_failure(&file, DWT_ERROR_UNSUPPORTED, "only in the main header");
}
END_TEST

START_TEST(colour_transform_needs_like_components)
{
    test_file file = plain_spec(16, 16, 3);
    file.spec.frame.components[2].dx = 2;
    file.spec.coding.colour_transform = true;
    write_file(&file);
    expect_failure(&file, DWT_ERROR_CORRUPT, "differ in size");
}
END_TEST

START_TEST(ht_is_announced_with_its_magnitude_bound)
{
    test_file file = plain_spec(16, 16, 1);
    file.spec.coding.components->coder = DWT_CODER_HT;
    write_file(&file);
    ck_assert_uint_eq(find_bytes(&file, 0, "FF51 0029 4000"), 2);
    ck_assert_uint_eq(find_bytes(&file, 0, "FF50 0008 00020000 0003"), 45);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tile_beats_main_and_component_beats_default, 0, DWT_COUNT(precedence));
    tcase_add_test(tests, derived_steps_and_regions_hold_for_their_tile_alone);
    tcase_add_test(tests, progressions_of_tile_parts_follow_each_other_and_replace_the_main_ones);
    tcase_add_loop_test(tests, tile_parts_may_be_interleaved, 0, 2);
    tcase_add_loop_test(tests, packed_headers_are_joined_by_their_numbers, 0, 2);
    tcase_add_loop_test(tests, harmless_slips_lose_nothing, 0, 10);
    tcase_add_test(tests, tlm_spares_the_walk_only_if_it_adds_up);
    tcase_add_loop_test(tests, refusals_name_their_cause, 0, DWT_COUNT(refusals));
    tcase_add_test(tests, a_tile_cannot_have_its_own_nonlinearity);
    tcase_add_test(tests, colour_transform_needs_like_components);
    tcase_add_test(tests, ht_is_announced_with_its_magnitude_bound);
}
