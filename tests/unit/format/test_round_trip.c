/* What is written reads back, in whole and in part, and costs no more reading than the part needs. */
#include <string.h>

#include "tests/unit/format/editing.h"

static void expect_same_parameters(const dwt_file_spec *spec, const dwt_parsed_file *file)
{
    const dwt_frame *frame = &spec->frame;
    ck_assert_mem_eq(&file->frame, frame, offsetof(dwt_frame, component_count) + sizeof frame->component_count);
    ck_assert_mem_eq(file->frame.components, frame->components, frame->component_count * sizeof(dwt_sampling));
    ck_assert(file->coding.order == spec->coding.order && file->coding.layers == spec->coding.layers);
    ck_assert_uint_eq(file->coding.progression_count, spec->coding.progression_count);
    ck_assert_uint_eq(file->tile_parts, frame->tiles_across * frame->tiles_down * dwt_parts_per_tile(spec));
    ck_assert_uint_eq(file->markers, spec->coding.sop * DWT_MARKERS_SOP | spec->coding.eph * DWT_MARKERS_EPH |
                                         spec->plt * DWT_MARKERS_PLT | spec->tlm * DWT_MARKERS_TLM);
    ck_assert(!file->tiles_differ && !file->packed_headers);
}

START_TEST(whole_files)
{
    test_file file = random_spec(_i);
    write_file(&file);
    test_reading reading = {.by_callback = _i & 1};
    expect_intact(&file, &reading);
    expect_same_parameters(&file.spec, &reading.file);
    ck_assert_uint_eq(reading.warnings, 0);
    ck_assert(dwt_recognise(file.bytes, 12) && !dwt_recognise(file.bytes + 1, 12) && !dwt_recognise(file.bytes, 3));
}
END_TEST

static dwt_selection random_selection(test_file *file)
{
    const dwt_frame *frame = &file->spec.frame;
    dwt_rect *windows = test_memory(frame->component_count, sizeof(dwt_rect));
    dwt_selection selection = {.reduce = random_between(&file->random, 0, 2), .windows = windows};
    for (uint32_t c = 0; c < frame->component_count; c++)
        selection.reduce = DWT_MIN(selection.reduce, file->spec.coding.components[c].levels);
    for (uint32_t c = 0; c < frame->component_count; c++) {
        const uint64_t x = frame->area.x0 + random_bits(&file->random) % dwt_rect_width(frame->area);
        const uint64_t y = frame->area.y0 + random_bits(&file->random) % dwt_rect_height(frame->area);
        const uint32_t size = random_between(&file->random, 0, 50);
        const dwt_rect region = dwt_rect_within(frame->area, x, y, x + size, y + size);
        windows[c] = dwt_rect_reduce(dwt_rect_subsample(region, frame->components[c].dx, frame->components[c].dy),
                                     selection.reduce);
    }
    return selection;
}

START_TEST(windows_reductions_and_layer_limits)
{
    test_file file = random_spec(1000 + _i);
    write_file(&file);
    const dwt_selection selection = random_selection(&file);
    expect_intact(&file, &(test_reading){.selection = _i % 5 ? &selection : NULL,
                                         .layers = random_between(&file.random, 0, 3),
                                         .by_callback = _i & 1});
}
END_TEST

/* Stating the one layer's passes sends every packet the general way. */
START_TEST(fast_and_general_writers_agree)
{
    test_file file = random_spec(3000 + _i);
    file.spec.coding.layers = 1;
    write_file(&file);
    const dwt_assembly fast = file.jobs->assembly;
    file.jobs->layer_passes = test_memory(file.jobs->plan.block_count, 1);
    for (uint32_t b = 0; b < file.jobs->plan.block_count; b++)
        file.jobs->layer_passes[b] = file.jobs->blocks[b].passes;
    ck_assert_int_eq(dwt_write_tile(&file.spec, 0, file.jobs, &(dwt_diag){0}), DWT_OK);
    const dwt_assembly general = file.jobs->assembly;
    ck_assert(general.literal_size == fast.literal_size && general.run_count == fast.run_count);
    ck_assert(memcmp(general.literals, fast.literals, fast.literal_size) == 0);
    ck_assert(memcmp(general.runs, fast.runs, fast.run_count * sizeof(dwt_run)) == 0);
}
END_TEST

START_TEST(blocks_that_lie_together_are_not_copied)
{
    test_file file = plain_spec(200, 200, 3);
    write_file(&file);
    test_reading reading = {0};
    expect_intact(&file, &reading);
    ck_assert_ptr_eq(reading.jobs->coded_buffer, reading.file.input.data);
}
END_TEST

static uint64_t bytes_fetched_for(test_file *file, dwt_rect window, uint32_t reduce)
{
    write_file(file);
    test_reading reading = {.selection = &(dwt_selection){.reduce = reduce, .windows = &window}, .by_callback = true};
    expect_intact(file, &reading);
    return reading.bytes_fetched;
}

START_TEST(reading_stops_after_the_last_wanted_packet)
{
    test_file file = plain_spec(1024, 1024, 1);
    file.spec.coding.order = DWT_ORDER_RPCL;
    set_precincts(&file, 5);
    const uint64_t fetched = bytes_fetched_for(&file, (dwt_rect){0, 0, 256, 256}, 2);
    ck_assert_uint_lt(fetched, file.size / 3);
}
END_TEST

START_TEST(plt_lets_packets_be_skipped)
{
    test_file file = plain_spec(1024, 1024, 1);
    file.spec.plt = true;
    set_precincts(&file, 6);
    const uint64_t fetched = bytes_fetched_for(&file, (dwt_rect){1000, 1000, 1024, 1024}, 0);
    ck_assert_uint_lt(fetched, file.size / 4);
}
END_TEST

START_TEST(long_lists_of_lengths_take_several_segments)
{
    test_file file = plain_spec(300, 240, 1);
    file.spec.coding.components->levels = 0;
    file.spec.plt = file.spec.tlm = true;
    if (_i)
        set_tiles(&file, 2, 3);
    else
        set_precincts(&file, 0);
    bytes_fetched_for(&file, (dwt_rect){290, 230, 300, 240}, 0);
    const size_t first = find_bytes(&file, 0, _i ? "FF55" : "FF58");
    const size_t second = first + 2 + field_at(&file, first + 2, 2);
    ck_assert_uint_eq(field_at(&file, second, 2), field_at(&file, first, 2));
    ck_assert_uint_eq(field_at(&file, second + 4, 1), 1);
}
END_TEST

START_TEST(more_than_256_components)
{
    test_file file = plain_spec(3, 2, 300);
    file.spec.coding.components[299].levels = 1;
    file.spec.coding.components[257].roi_shift = 2;
    file.spec.coding.progression_count = 2;
    file.spec.coding.progressions =
        (dwt_progression[]){{DWT_ORDER_CPRL, 1, 0, 33, 258, 300}, {DWT_ORDER_RLCP, 1, 0, 33, 0, 300}};
    write_file(&file);
    expect_intact(&file, &(test_reading){0});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, whole_files, 0, 400);
    tcase_add_loop_test(tests, windows_reductions_and_layer_limits, 0, 400);
    tcase_add_loop_test(tests, fast_and_general_writers_agree, 0, 200);
    tcase_add_test(tests, blocks_that_lie_together_are_not_copied);
    tcase_add_test(tests, reading_stops_after_the_last_wanted_packet);
    tcase_add_test(tests, plt_lets_packets_be_skipped);
    tcase_add_loop_test(tests, long_lists_of_lengths_take_several_segments, 0, 2);
    tcase_add_test(tests, more_than_256_components);
}
