/*
 * Codestreams in which HT and classic blocks lie side by side (T.814 A.4, B.3). libdwt writes none, so these are put
 * together from the blocks of an HT file and a classic file of one picture.
 */
#include <string.h>

#include "lib/format/format.h"
#include "lib/format/packets/packet_fields.h"
#include "lib/format/packets/progression.h"
#include "lib/format/syntax.h"
#include "tests/support/pictures.h"

enum {
    CCAP_MIXED = 0xC0, /* the high byte of Ccap15 */
};

typedef struct source_file {
    test_file file;
    dwt_parsed_file parsed;
    dwt_job job;
} source_file;

/* Each precinct has one block of each band, so that every tag tree is a single node. */
static void make_source(source_file *source, const test_picture *picture, dwt_coder coder, double step,
                        dwt_arena *arena)
{
    dwt_encode_options options = DWT_ENCODE_DEFAULTS;
    options.coder = coder;
    options.container = DWT_CONTAINER_BARE;
    options.step = step;
    options.levels = 2;
    options.block = options.precincts[2] = (dwt_extent){16, 16};
    options.precincts[0] = options.precincts[1] = (dwt_extent){32, 32};
    source->file = encode_on(reference_target(), picture, &options, 0);
    source->job = (dwt_job){.arena = arena};
    const dwt_input input = input_of(source->file);
    dwt_diag diag = {0};
    ck_assert_msg(!dwt_open_file(&source->parsed, &input, false, arena, &diag) &&
                      !dwt_index_tiles(&source->parsed, arena, &diag) &&
                      !dwt_read_tile(&source->parsed, 0, NULL, 0, &source->job, &diag),
                  "%s", diag.message);
}

/* An HT block is told by a raised Lblock and a length field whose top bit is spare. */
static void put_entry(dwt_bit_writer *bits, const dwt_block *block)
{
    dwt_bits_put(bits, block->passes > 0, 1);
    if (!block->passes)
        return;
    dwt_bits_put(bits, 1, block->missing_planes + 1u);
    dwt_put_pass_count(bits, block->passes);
    const unsigned rise = dwt_lblock_rise(DWT_FIRST_LBLOCK, block->passes, block->length) + block->is_ht;
    dwt_bits_put(bits, dwt_rise_code(rise), rise + 1);
    dwt_bits_put(bits, block->length, dwt_length_bits(DWT_FIRST_LBLOCK + rise, block->passes));
    dwt_bits_flush(bits);
}

static uint8_t *find_marker(uint8_t *bytes, unsigned marker)
{
    for (bytes += DWT_MARKER_SIZE; (unsigned)(bytes[0] << 8 | bytes[1]) != marker;)
        bytes += DWT_MARKER_SIZE + (bytes[2] << 8 | bytes[3]);
    return bytes;
}

static test_file mix(const source_file sources[2], test_random *random, dwt_arena *arena)
{
    const test_file ht = sources[DWT_CODER_HT].file;
    uint8_t *bytes = memcpy(scratch(2, ht.size + sources[DWT_CODER_CLASSIC].file.size), ht.bytes, ht.size);
    find_marker(bytes, DWT_CAP)[8] |= CCAP_MIXED;
    find_marker(bytes, DWT_COD)[12] |= DWT_BLOCK_STYLE_MIXED;
    uint8_t *tile_part = find_marker(bytes, DWT_SOT), *next = tile_part + DWT_SOT_SIZE + DWT_MARKER_SIZE;
    memset(tile_part + 6, 0, 4); /* Psot: it runs to the end marker */

    dwt_diag diag = {0};
    dwt_packet_order order;
    unsigned taken[2] = {0, 0};
    ck_assert(!dwt_packet_order_start(&order, &sources->job.plan, arena, &diag));
    for (const dwt_packet *packet; !dwt_next_packet(&order, &packet) && packet;) {
        const dwt_block *blocks[3];
        const uint8_t *coded[3];
        unsigned count = 0;
        dwt_bit_writer bits = {.next = next};
        dwt_bits_put(&bits, 1, 1);
        for (unsigned b = 0; b < packet->resolution->band_count; b++) {
            const dwt_band *band = &packet->resolution->bands[b];
            const dwt_rect cells = dwt_packet_blocks(packet, band);
            if (dwt_rect_is_empty(cells))
                continue;
            ck_assert_uint_eq(dwt_rect_area(cells), 1);
            const dwt_job *job = &sources[random_bits(random) & 1].job;
            blocks[count] = &job->blocks[dwt_block_index(band, cells.x0, cells.y0)];
            coded[count] = job->coded;
            taken[blocks[count]->is_ht] += blocks[count]->passes > 0;
            put_entry(&bits, blocks[count++]);
        }
        next = dwt_bits_finish(bits);
        for (unsigned i = 0; i < count; i++)
            next = mempcpy(next, coded[i] + blocks[i]->offset, blocks[i]->length);
    }
    ck_assert(taken[false] > 10 && taken[true] > 10);
    next = mempcpy(next, (uint8_t[]){DWT_EOC >> 8, DWT_EOC & 0xFF}, DWT_MARKER_SIZE);
    return (test_file){bytes, (size_t)(next - bytes)};
}

START_TEST(a_mixed_codestream_gives_the_pixels_of_either_coder)
{
    const target *where = target_at(_i);
    test_random random = {1};
    for (int is_lossy = 0; is_lossy < 2; is_lossy++) {
        const test_picture picture = new_picture(131, 70, 3, is_lossy ? 8 : 12, false);
        fill_picture(&picture, CONTENT_PHOTO, &random);
        dwt_arena arena = {0};
        source_file sources[2];
        for (dwt_coder coder = DWT_CODER_HT; coder <= DWT_CODER_CLASSIC; coder++)
            make_source(&sources[coder], &picture, coder, is_lossy ? 0.01 : 0, &arena);
        const test_file mixed = mix(sources, &random, &arena);
        dwt_arena_release(&arena);

        const dwt_input input = input_of(mixed);
        dwt_info info = DWT_INFO_DEFAULTS;
        ck_assert_ok(where->context, dwt_read_info(where->context, &input, &info));
        ck_assert_int_eq(dwt_info_component(&info, 0)->coder, DWT_CODER_MIXED);
        const test_picture expected = is_lossy ? decode_on(reference_target(), sources->file, NULL, 0) : picture;
        const test_picture decoded = decode_on(where, mixed, NULL, 1);
        assert_same_picture(&decoded, &expected, "mixed");
        const test_file ht = transcode_on(where, mixed, NULL);
        assert_same_file(ht, transcode_on(reference_target(), mixed, NULL), "transcoded");
        const test_picture again = decode_on(reference_target(), ht, NULL, 0);
        assert_same_picture(&again, &expected, "transcoded");
    }
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, a_mixed_codestream_gives_the_pixels_of_either_coder);
}
