/* Cut, damaged and hostile files. read_file() itself checks that no block points outside its job's bytes. */
#include <string.h>

#include "tests/unit/format/editing.h"

static test_file small_file(int variant)
{
    test_file file = plain_spec(40, 24, 2);
    file.random.state = variant;
    set_tiles(&file, 24, 24);
    file.spec.container = variant & 1 ? DWT_CONTAINER_BOXES : DWT_CONTAINER_BARE;
    file.spec.coding.order = DWT_ORDER_RPCL;
    file.spec.coding.layers = variant & 2 ? 3 : 1;
    file.spec.coding.sop = file.spec.coding.eph = file.spec.plt = variant & 1;
    file.spec.tile_parts = variant & 2 ? DWT_TILE_PARTS_BY_RESOLUTION : DWT_TILE_PARTS_NONE;
    file.spec.coding.components[0].style = DWT_STYLE_BYPASS;
    file.spec.coding.components[1].coder = DWT_CODER_HT;
    write_file(&file);
    return file;
}

START_TEST(every_cut_is_an_error_or_keeps_what_is_whole)
{
    test_file file = small_file(_i);
    const size_t end = file.size - DWT_TAIL_SIZE;
    const size_t first_tile = find_part(&file, 0) + 2;
    uint32_t lacking = UINT32_MAX;
    for (file.size = 8; file.size < end; file.size++) {
        test_reading reading = {.by_callback = file.size & 1};
        ck_assert_msg(read_file(&file, &reading) == DWT_ERROR_TRUNCATED && strstr(reading.diag.message, "byte"),
                      "cut at %zu: \"%s\"", file.size, reading.diag.message);
        reading.partial = true;
        ck_assert_int_eq(read_file(&file, &reading), file.size < first_tile ? DWT_ERROR_TRUNCATED : DWT_OK);
        if (file.size < first_tile)
            continue;
        const test_tally tally = compare_blocks(&file, &reading);
        ck_assert(reading.warnings == 1 && tally.lacking <= lacking);
        lacking = tally.lacking;
    }
    ck_assert_uint_le(lacking, 1);
}
END_TEST

START_TEST(partial_reading_finds_the_tiles_after_damage)
{
    test_file file = plain_spec(96, 32, 1);
    set_tiles(&file, 32, 32);
    file.spec.coding.eph = true;
    write_file(&file);
    const size_t second = find_part(&file, 1);
    if (_i == 0) {
        overwrite_bytes(&file, second, "0000");
        expect_failure(&file, DWT_ERROR_CORRUPT, "tile 1: missing");
    } else if (_i == 1) {
        splice_bytes(&file, second, find_part(&file, 2) - second, NULL, 0);
        expect_failure(&file, DWT_ERROR_TRUNCATED, "tile 1: missing");
    } else if (_i == 2) {
        add_to_part_header(&file, 1, "FF52 0003 00");
        expect_failure(&file, DWT_ERROR_CORRUPT, "tile 1: COD at byte");
    } else {
        overwrite_bytes(&file, find_bytes(&file, second, "FF92"), "0000");
        expect_failure(&file, DWT_ERROR_CORRUPT, "tile 1, packet 0 (component 0, resolution 0, layer 0) at byte");
    }
    test_reading reading = {.partial = true};
    ck_assert_int_eq(read_file(&file, &reading), DWT_OK);
    ck_assert_uint_eq(reading.warnings, 1);
    uint32_t lost = 0;
    for (uint32_t b = 0; b < file.jobs[1].plan.block_count; b++)
        lost += file.jobs[1].blocks[b].passes > 0;
    ck_assert_uint_eq(compare_blocks(&file, &reading).lacking, lost);
}
END_TEST

START_TEST(random_damage_gives_a_message_or_blocks_in_bounds)
{
    test_file file = _i & 1 ? random_spec(_i) : small_file(_i / 2);
    write_file(&file);
    const dwt_rect windows[4] = {{0, 0, 30, 30}, {5, 5, 40, 40}, {0, 0, 9, 9}};
    const size_t head_size = find_part(&file, 0) + 40;
    for (unsigned round = 0; round < 100; round++) {
        const size_t offset = random_bits(&file.random) % (round & 1 ? DWT_MIN(head_size, file.size) : file.size);
        const uint8_t old = file.bytes[offset];
        file.bytes[offset] = round & 2 ? old ^ 1u << round / 4 % 8 : random_bits(&file.random);
        test_reading reading = {.selection = &(dwt_selection){.reduce = 0, .windows = windows},
                                .partial = round & 4,
                                .by_callback = _i & 2};
        const dwt_status status = read_file(&file, &reading);
        ck_assert_int_eq(status == DWT_OK, reading.diag.message[0] == '\0');
        if (status != DWT_OK || round % 3)
            file.bytes[offset] = old;
    }
}
END_TEST

/* One tile of nearly 2^32 by 2^32 samples, in 4x4 blocks, and these few bytes for its packets. */
static test_file vast_file(unsigned precinct_log2, dwt_order order, uint8_t packet_byte)
{
    uint8_t packets[4096];
    memset(packets, packet_byte, sizeof packets);
    test_file file = plain_spec(4, 4, 1);
    set_precincts(&file, precinct_log2);
    file.spec.coding.order = order;
    write_file(&file);
    overwrite_bytes(&file, 8, "FFFFFFFF FFFFFFFF 00000000 00000000 FFFFFFFF FFFFFFFF");
    overwrite_bytes(&file, find_bytes(&file, 0, "FF52") + 6, order & 1 ? "FFFF 00 02 00 00" : "0001 00 02 00 00");
    replace_packets(&file, packets, sizeof packets);
    return file;
}

/* A reader that stepped over the grid, the precincts or a precinct's blocks would not finish. */
START_TEST(vast_headers_cost_no_more_than_their_bytes)
{
    static const uint8_t packet_bytes[] = {0x00, 0x80, 0xF0};
    const test_file file = vast_file(_i % 2 ? 1 : 15, (dwt_order)(_i % 5), packet_bytes[_i % 3]);
    const dwt_rect window = {1 << 30, 1 << 30, (1 << 30) + 50, (1 << 30) + 50};
    test_reading reading = {.selection = &(dwt_selection){.reduce = 0, .windows = &window}, .partial = true};
    ck_assert_int_eq(read_file(&file, &reading), DWT_OK);
    ck_assert_uint_eq(reading.warnings, 1);
    ck_assert_uint_lt(reading.memory, 4 << 20);
}
END_TEST

START_TEST(many_tiles_of_many_components_need_the_bytes_for_them)
{
    test_file file = plain_spec(1, 1, 2000);
    write_file(&file);
    overwrite_bytes(&file, 8, "000000FF 000000FF");
    expect_failure(&file, DWT_ERROR_CORRUPT, "far too few for 65025 tiles of 2000 components");
}
END_TEST

START_TEST(progressions_that_bring_nothing_are_limited)
{
    test_file file = plain_spec(16, 16, 1);
    write_file(&file);
    for (unsigned i = 0; i < 500; i++)
        add_to_main_header(&file, "FF5F 0009 00 00 0001 01 01 00");
    expect_failure(&file, DWT_ERROR_CORRUPT, "POC");
}
END_TEST

static bool fail_to_read(void *user, uint64_t offset, void *bytes, size_t size)
{
    const test_file *file = user;
    memcpy(bytes, file->bytes + offset, size);
    return offset + size <= file->size / 2 || offset > file->size * 3 / 4;
}

START_TEST(failed_reads_are_not_taken_for_damage)
{
    test_file file = plain_spec(512, 512, 1);
    set_precincts(&file, 5);
    write_file(&file);
    const dwt_input input = {sizeof input, NULL, file.size, fail_to_read, &file, NULL, 0, NULL, DWT_MEMORY_HOST};
    const dwt_rect window = {500, 500, 512, 512};
    dwt_arena arena = {0};
    dwt_diag diag = {0};
    dwt_parsed_file opened;
    dwt_job job = {.arena = &arena};
    ck_assert_int_eq(dwt_open_file(&opened, &input, true, &arena, &diag), DWT_OK);
    ck_assert_int_eq(dwt_index_tiles(&opened, &arena, &diag), DWT_OK);
    ck_assert_int_eq(
        dwt_read_tile(&opened, 0, _i ? &(dwt_selection){.reduce = 0, .windows = &window} : NULL, 0, &job, &diag),
        DWT_ERROR_IO);
    dwt_arena_release(&arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_cut_is_an_error_or_keeps_what_is_whole, 0, 4);
    tcase_add_loop_test(tests, partial_reading_finds_the_tiles_after_damage, 0, 4);
    tcase_add_loop_test(tests, random_damage_gives_a_message_or_blocks_in_bounds, 0, TEST_ROUNDS(40));
    tcase_add_loop_test(tests, vast_headers_cost_no_more_than_their_bytes, 0, 30);
    tcase_add_test(tests, many_tiles_of_many_components_need_the_bytes_for_them);
    tcase_add_test(tests, progressions_that_bring_nothing_are_limited);
    tcase_add_loop_test(tests, failed_reads_are_not_taken_for_damage, 0, 2);
}
