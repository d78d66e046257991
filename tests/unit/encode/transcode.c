/* Transcoding: every back end gives the reference's bytes or its verdict, alone and in batches. */
#include <string.h>

#include "lib/format/format.h"
#include "lib/format/packets/packet_fields.h"
#include "lib/format/syntax.h"
#include "tests/support/pictures.h"

enum {
#ifdef DWT_SIMT
    FILES = TEST_ROUNDS(12),
    DAMAGED_COPIES = TEST_ROUNDS(16),
#else
    FILES = TEST_ROUNDS(48),
    DAMAGED_COPIES = TEST_ROUNDS(120),
#endif
    BATCH_FILES = 10,
    MOST_MESSAGE = 512,
};

static const dwt_coder coders[] = {DWT_CODER_HT, DWT_CODER_CLASSIC};

static dwt_transcode_options options_for(dwt_coder coder)
{
    dwt_transcode_options options = DWT_TRANSCODE_DEFAULTS;
    options.coder = coder;
    return options;
}

/* A call whose input and output are in the target's memory. It must not move. */
typedef struct request {
    dwt_input input;
    dwt_transcode_options options;
    dwt_output output;
} request;

typedef struct outcome {
    dwt_status status;
    char message[MOST_MESSAGE];
    test_file file;
} outcome;

static dwt_transcode_item open_request(request *call, const target *where, test_file file, dwt_coder coder)
{
    *call = (request){input_of(file), options_for(coder), DWT_OUTPUT_DEFAULTS};
    call->input.memory = call->output.memory = where->memory;
    call->input.data = copy_to_target(where, file.bytes, file.size);
    call->output.capacity = 8 * file.size + 100000;
    ck_assert_ok(where->context,
                 dwt_allocate(where->context, where->memory, call->output.capacity, &call->output.data));
    return (dwt_transcode_item){&call->input, &call->options, &call->output, DWT_ERROR_CANCELLED};
}

/* Returns what was written. */
static test_file close_request(request *call, const target *where, dwt_status status)
{
    const test_file file = {scratch(call->output.size, 1), status == DWT_OK ? call->output.size : 0};
    copy_from_target(where, file.bytes, call->output.data, file.size);
    dwt_free(where->context, (void *)call->input.data);
    dwt_free(where->context, call->output.data);
    return file;
}

static outcome try_transcoding(const target *where, test_file file, dwt_coder coder)
{
    request call;
    open_request(&call, where, file, coder);
    outcome result = {.status = dwt_transcode(where->context, &call.input, &call.options, &call.output)};
    strncpy(result.message, dwt_context_error(where->context), sizeof result.message - 1);
    result.file = close_request(&call, where, result.status);
    return result;
}

static outcome assert_like_reference(const target *where, test_file file, dwt_coder coder)
{
    const outcome expected = try_transcoding(reference_target(), file, coder);
    const outcome got = try_transcoding(where, file, coder);
    ck_assert_str_eq(got.message, expected.message);
    ck_assert_int_eq(got.status, expected.status);
    assert_same_file(got.file, expected.file, where->name);
    return got;
}

static test_file assert_transcodes(const target *where, test_file file, dwt_coder coder)
{
    const outcome result = assert_like_reference(where, file, coder);
    ck_assert_msg(result.status == DWT_OK, "%s", result.message);
    return result.file;
}

static dwt_job first_tile_of(test_file file, dwt_parsed_file *parsed, dwt_arena *arena)
{
    dwt_job job = {.arena = arena};
    const dwt_input input = input_of(file);
    dwt_diag diag = {0};
    ck_assert_msg(!dwt_open_file(parsed, &input, false, arena, &diag) && !dwt_index_tiles(parsed, arena, &diag) &&
                      !dwt_read_tile(parsed, 0, NULL, 0, &job, &diag),
                  "%s", diag.message);
    return job;
}

/* A bit for each number of passes that some block of an HT file has. */
static unsigned pass_counts_in(test_file file)
{
    dwt_arena arena = {0};
    dwt_parsed_file parsed;
    const dwt_job job = first_tile_of(file, &parsed, &arena);
    unsigned found = 0;
    for (uint32_t i = 0; i < job.plan.block_count; i++)
        found |= 1u << job.blocks[i].passes;
    dwt_arena_release(&arena);
    return found;
}

/* Two in three are cut. */
static test_file classic_file(uint64_t seed)
{
    test_random random = {seed};
    const test_picture picture = new_picture(random_between(&random, 1, 110), random_between(&random, 20, 75),
                                             seed % 4 ? 1 : 3, seed % 5 ? 8 : 20, false);
    fill_picture(&picture, seed % 7 == 6 ? CONTENT_SPARSE : seed % 7 == 3 ? CONTENT_NOISE : CONTENT_PHOTO, &random);
    dwt_encode_options options =
        seed % 2 ? (dwt_encode_options)DWT_ENCODE_DEFAULTS : random_structure(&random, picture.width, picture.height);
    options.container = DWT_CONTAINER_BARE;
    options.coder = DWT_CODER_CLASSIC;
    options.style = random_between(&random, 0, 63);
    options.layers = random_between(&random, 1, 3);
    options.psnr = seed % 3 ? random_between(&random, 25, 50) : 0;
    return encode_on(reference_target(), &picture, &options, 0);
}

START_TEST(lossless_and_cut_blocks_give_the_references_bytes)
{
    const target *where = target_at(_i);
    unsigned pass_counts = 0;
    for (uint64_t seed = 0; seed < FILES; seed++) {
        const test_file classic = classic_file(seed), ht = assert_transcodes(where, classic, DWT_CODER_HT);
        pass_counts |= pass_counts_in(ht);
        assert_transcodes(where, ht, DWT_CODER_CLASSIC);
        assert_transcodes(where, seed % 2 ? ht : classic, coders[seed % 2 == 0]);
    }
    ck_assert_uint_eq(pass_counts, 15);
}
END_TEST

START_TEST(a_picture_without_passes)
{
    const test_picture blank = new_picture(40, 30, 1, 8, true);
    const test_file file = encode_on(reference_target(), &blank, NULL, 0);
    ck_assert_uint_eq(pass_counts_in(file), 1);
    for (size_t i = 0; i < DWT_COUNT(coders); i++)
        assert_transcodes(target_at(_i), file, coders[i]);
}
END_TEST

static uint8_t *find_marker(test_file file, unsigned marker)
{
    uint8_t *bytes = file.bytes + DWT_MARKER_SIZE;
    while ((unsigned)(bytes[0] << 8 | bytes[1]) != marker)
        bytes += DWT_MARKER_SIZE + (bytes[2] << 8 | bytes[3]);
    return bytes;
}

START_TEST(damage_gives_the_references_verdict)
{
    const target *where = target_at(_i);
    const test_file files[] = {classic_file(1), transcode_on(reference_target(), classic_file(1), NULL),
                               classic_file(9), transcode_on(reference_target(), classic_file(9), NULL)};
    test_random random = {5};
    unsigned accepted = 0, damaged_blocks = 0;
    for (size_t round = 0; round < DAMAGED_COPIES; round++) {
        const test_file sound = files[round % DWT_COUNT(files)];
        const test_file file = {memcpy(scratch(sound.size, 1), sound.bytes, sound.size), sound.size};
        for (int flaws = random_between(&random, 1, 4); flaws > 0; flaws--)
            file.bytes[random_between(&random, (int32_t)file.size / 2, (int32_t)file.size - 3)] =
                (uint8_t)random_bits(&random);
        const outcome result = assert_like_reference(where, file, coders[random_bits(&random) % 2]);
        accepted += result.status == DWT_OK;
        damaged_blocks += strstr(result.message, "is damaged") != NULL;
    }
    ck_assert(accepted > 0 && damaged_blocks > 0);
}
END_TEST

/* How a file of one block, whose greatest magnitude is 128, is changed. */
typedef struct forgery {
    dwt_coder coder;
    int planes, missing_planes, more_passes;
    dwt_status to_ht, to_classic;
} forgery;

static test_file forge(const forgery *change)
{
    const test_picture picture = new_picture(13, 9, 1, 8, true);
    fill_picture(&picture, CONTENT_EXTREMES, &(test_random){3});
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = change->coder;
    options.container = DWT_CONTAINER_BARE;
    options.levels = 0;
    const test_file sound = encode_on(reference_target(), &picture, &options, 0);
    dwt_arena arena = {0};
    dwt_parsed_file parsed;
    const dwt_job job = first_tile_of(sound, &parsed, &arena);
    test_file file = {memcpy(scratch(2, sound.size), sound.bytes, sound.size), 0};
    /* One guard bit, so that the exponent is the number of planes (T.800 E.1). */
    memcpy(find_marker(file, DWT_QCD) + 4, (uint8_t[]){1 << 5, (uint8_t)(change->planes << 3)}, 2);
    uint8_t *tile_part = find_marker(file, DWT_SOT);
    memset(tile_part + 6, 0, 4); /* Psot: it runs to the end marker */

    const unsigned passes = job.blocks->passes + change->more_passes, length = job.blocks->length;
    const unsigned rise = dwt_lblock_rise(DWT_FIRST_LBLOCK, passes, length);
    dwt_bit_writer bits = {.next = tile_part + DWT_SOT_SIZE + DWT_MARKER_SIZE};
    dwt_bits_put(&bits, 3, 2); /* not empty, and included */
    dwt_bits_put(&bits, 1, change->missing_planes + 1u);
    dwt_bits_flush(&bits);
    dwt_put_pass_count(&bits, passes);
    dwt_bits_put(&bits, dwt_rise_code(rise), rise + 1);
    dwt_bits_put(&bits, length, dwt_length_bits(DWT_FIRST_LBLOCK + rise, passes));
    dwt_bits_flush(&bits);
    uint8_t *end = mempcpy(dwt_bits_finish(bits), job.coded + job.blocks->offset, length);
    end = mempcpy(end, (uint8_t[]){DWT_EOC >> 8, DWT_EOC & 0xFF}, DWT_MARKER_SIZE);
    file.size = (size_t)(end - file.bytes);
    dwt_arena_release(&arena);
    return file;
}

START_TEST(unusual_blocks)
{
    static const forgery cases[] = {
        {DWT_CODER_CLASSIC, 8, 0, 0, DWT_OK, DWT_OK},
        {DWT_CODER_CLASSIC, 8, 0, 5, DWT_OK, DWT_OK},   /* passes below plane 0 */
        {DWT_CODER_CLASSIC, 8, 8, 0, DWT_OK, DWT_OK},   /* no plane is left */
        {DWT_CODER_CLASSIC, 13, 0, -1, DWT_OK, DWT_OK}, /* the most that 16 bits take */
        {DWT_CODER_CLASSIC, 14, 0, -2, DWT_OK, DWT_OK},
        {DWT_CODER_CLASSIC, 30, 0, -1, DWT_OK, DWT_OK},
        {DWT_CODER_CLASSIC, 31, 0, 0, DWT_ERROR_UNSUPPORTED, DWT_ERROR_UNSUPPORTED},
        {DWT_CODER_HT, 8, 7, 0, DWT_OK, DWT_OK},
        {DWT_CODER_HT, 30, 29, 0, DWT_OK, DWT_OK},
        {DWT_CODER_HT, 8, 8, 0, DWT_ERROR_CORRUPT, DWT_ERROR_CORRUPT},
        {DWT_CODER_HT, 8, 5, 0, DWT_ERROR_CORRUPT, DWT_ERROR_CORRUPT},
        /* A magnitude that is one too large, which only HT can state. */
        {DWT_CODER_HT, 7, 6, 0, DWT_OK, DWT_ERROR_UNSUPPORTED},
        {DWT_CODER_HT, 13, 6, 0, DWT_OK, DWT_ERROR_UNSUPPORTED},
        {DWT_CODER_HT, 20, 6, 0, DWT_OK, DWT_ERROR_UNSUPPORTED},
    };
    for (size_t i = 0; i < DWT_COUNT(cases); i++) {
        const test_file file = forge(&cases[i]);
        const outcome ht = assert_like_reference(target_at(_i), file, DWT_CODER_HT);
        const outcome classic = assert_like_reference(target_at(_i), file, DWT_CODER_CLASSIC);
        ck_assert_msg(ht.status == cases[i].to_ht, "case %zu to HT: %s", i, ht.message);
        ck_assert_msg(classic.status == cases[i].to_classic, "case %zu to classic: %s", i, classic.message);
    }
}
END_TEST

/* Each worker's group then has both coders on both sides. */
START_TEST(a_batch_gives_each_file_its_own_outcome)
{
    const target *where = target_at(_i);
    request calls[BATCH_FILES];
    dwt_transcode_item items[BATCH_FILES];
    outcome expected[BATCH_FILES];
    for (size_t i = 0; i < BATCH_FILES; i++) {
        test_file file = i % 3 ? classic_file(i) : transcode_on(reference_target(), classic_file(i), NULL);
        file = i == 4 ? forge(&(forgery){.coder = DWT_CODER_HT, .planes = 8, .missing_planes = 5}) : file;
        file.size = i == 0 ? 20 : file.size;
        expected[i] = try_transcoding(reference_target(), file, coders[i % 2]);
        ck_assert_int_eq(expected[i].status != DWT_OK, i == 0 || i == 4);
        items[i] = open_request(&calls[i], where, file, coders[i % 2]);
    }
    assert_failure(where->context, dwt_transcode_batch(where->context, items, BATCH_FILES), expected->status,
                   expected->message);
    for (size_t i = 0; i < BATCH_FILES; i++) {
        ck_assert_int_eq(items[i].status, expected[i].status);
        assert_same_file(close_request(&calls[i], where, items[i].status), expected[i].file, where->name);
    }
    ck_assert_ok(where->context, dwt_transcode_batch(where->context, NULL, 0));
    assert_failure(where->context, dwt_transcode_batch(where->context, NULL, 1), DWT_ERROR_INVALID_ARGUMENT, "NULL");
}
END_TEST

/* The other tests' host memory is pinned. The limit cuts the picture into several groups. */
START_TEST(from_ordinary_memory_with_a_limit_and_timed_stages)
{
    const test_picture picture = new_picture(600, 300, 1, 8, false);
    fill_picture(&picture, CONTENT_SPARSE, &(test_random){2});
    dwt_encode_options tiled = DWT_ENCODE_DEFAULTS;
    tiled.tile = (dwt_extent){128, 128};
    tiled.coder = DWT_CODER_CLASSIC;
    tiled.levels = 1;
    const test_file file = encode_on(reference_target(), &picture, &tiled, 0);
    dwt_context_options options = DWT_CONTEXT_DEFAULTS;
    options.max_memory = 3 << 20;
    options.time_stages = true;
    target own = *target_at(_i);
    own.context = context_like(&own, &options);
    assert_same_file(transcode_on(&own, file, NULL), transcode_on(reference_target(), file, NULL), own.name);
    ck_assert(dwt_context_stage_seconds(own.context, DWT_STAGE_FORMAT) > 0);
    dwt_context_destroy(own.context);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, lossless_and_cut_blocks_give_the_references_bytes);
    add_target_test(tests, a_picture_without_passes);
    add_target_test(tests, damage_gives_the_references_verdict);
    add_target_test(tests, unusual_blocks);
    add_target_test(tests, a_batch_gives_each_file_its_own_outcome);
    add_target_test(tests, from_ordinary_memory_with_a_limit_and_timed_stages);
}
