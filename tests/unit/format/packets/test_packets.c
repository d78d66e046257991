/*
 * Packet headers spelt bit by bit, for what our writer never makes, and the bit reader and writer against a plain one.
 */
#include <string.h>

#include "lib/format/packets/bits.h"
#include "tests/unit/format/editing.h"

/* T.800 B.10.1, a bit at a time. Takes '0' and '1', and passes over anything else. */
static void put_header(dwt_writer *out, const char *bits)
{
    unsigned byte = 0;
    unsigned room = 8;
    for (; *bits; bits++) {
        if (*bits != '0' && *bits != '1')
            continue;
        byte |= (unsigned)(*bits - '0') << --room;
        if (room == 0) {
            dwt_put(out, byte, 1);
            room = byte == 0xFF ? 7 : 8;
            byte = 0;
        }
    }
    if (room < 8)
        dwt_put(out, byte, 1);
}

START_TEST(words_are_stuffed_as_bits_are)
{
    enum {
        FIELDS = 40
    };
    test_random random = {_i};
    uint32_t values[FIELDS];
    unsigned sizes[FIELDS];
    char bits[32 * FIELDS + 1] = "";
    uint8_t bytes[5 * FIELDS + DWT_BIT_WRITER_SLACK];
    dwt_bit_writer writer = {.next = bytes};
    const int count = random_between(&random, 1, FIELDS);
    for (int i = 0, length = 0; i < count; i++) {
        sizes[i] = random_between(&random, 1, 32);
        values[i] = (random_between(&random, 0, 1) ? UINT32_MAX : random_bits(&random)) >> (32 - sizes[i]);
        for (unsigned bit = sizes[i]; bit-- > 0;)
            bits[length++] = (char)('0' + (values[i] >> bit & 1));
        dwt_bits_put(&writer, values[i], sizes[i]);
        if (random_between(&random, 0, 1))
            dwt_bits_flush(&writer);
    }
    uint8_t plain_bytes[sizeof bytes];
    dwt_writer plain = {plain_bytes, 0};
    put_header(&plain, bits);
    ck_assert_uint_eq(dwt_bits_finish(writer) - bytes, plain.size);
    ck_assert_mem_eq(bytes, plain_bytes, plain.size);

    memset(bytes + plain.size, 0xFF, sizeof bytes - plain.size);
    const dwt_input input = {.data = bytes, .size = _i & 1 ? plain.size : sizeof bytes};
    dwt_source source = dwt_source_of(&input, NULL, NULL);
    dwt_bit_reader reader = {.source = &source};
    for (int i = 0; i < count; i++) {
        if (random_between(&random, 0, 1))
            dwt_bits_top_up(&reader);
        ck_assert_uint_eq(dwt_bits_get(&reader, sizes[i]), values[i]);
    }
    ck_assert_uint_eq(dwt_bits_end(reader), plain.size);
}
END_TEST

typedef struct spelt_packet {
    const char *header, *body;
} spelt_packet;

/* A file of one block, with a packet for each layer. The list ends with a NULL header. */
static test_file file_of(const spelt_packet *packets, const char *style)
{
    uint8_t bytes[256];
    dwt_writer out = {bytes, 0};
    test_file file = plain_spec(16, 16, 1);
    file.spec.coding.components->levels = 0;
    for (file.spec.coding.layers = 0; packets->header; packets++, file.spec.coding.layers++) {
        put_header(&out, packets->header);
        for (const char *letter = packets->body; *letter; letter++)
            dwt_put(&out, (uint8_t)*letter, 1);
    }
    write_file(&file);
    overwrite_bytes(&file, find_bytes(&file, 0, "FF52") + 12, style);
    replace_packets(&file, bytes, out.size);
    return file;
}

/* Each header: not empty, inclusion, any missing planes, pass count, Lblock, lengths. */
static const struct {
    const char *style;
    spelt_packet packets[5];
    uint32_t layers;
    const char *bytes;
    uint8_t passes, missing_planes, refinement_length;
    bool is_ht;
} cases[] = {
    /* Cleanup and both refinement passes at once, and then a pass a layer. */
    {"40", {{"1 1 001 1100 0 011 0010", "CUPrr"}}, 0, "CUPrr", 3, 2, 2, true},
    {"40", {{"1 1 1 0 0 010", "CU"}, {"1 1 0 0 001", "s"}, {"1 1 0 0 010", "mr"}}, 0, "CUsmr", 3, 0, 3, true},
    {"40", {{"1 1 1 0 0 010", "CU"}, {"1 1 0 0 001", "s"}, {"1 1 0 0 010", "mr"}}, 2, "CUs", 2, 0, 1, true},
    /* Refinement passes without bytes leave the cleanup alone. */
    {"40", {{"1 1 1 10 0 010 000", "CU"}}, 0, "CU", 1, 0, 0, true},
    /* Two placeholder sets in the packet of the cleanup. */
    {"40", {{"1 1 01 1111 00001 0 00011", "CUP"}}, 0, "CUP", 1, 3, 0, true},
    /* Placeholders over layers: two passes with an extra length bit, one short of a cleanup, and the real one. */
    {"40", {{"1 1 1 10 0 000 0", ""}, {"1 1 0 0 000", ""}, {"1 1 10 0 010 001", "CUs"}}, 0, "CUs", 2, 1, 1, true},
    {"40", {{"1 1 1 10 0 000 0", ""}, {"1 1 0 0 000", ""}, {"1 1 10 0 010 001", "CUs"}}, 2, "", 0, 0, 0, false},
    /* A second set takes the place of the first, unless it is empty. */
    {"40", {{"1 1 1 10 0 111 001", "OLDLONGs"}, {"1 1 10 0 001 011", "mNEW"}}, 0, "NEW", 1, 1, 0, true},
    {"40", {{"1 1 1 0 0 011", "OLD"}, {"1 0", ""}, {"1 1 1101 0 0001 011 001", "rNEWs"}}, 0, "NEWs", 2, 1, 1, true},
    {"40", {{"1 1 1 0 0 011", "OLD"}, {"1 1 1110 0 0001 000 0000", "r"}}, 0, "OLDr", 3, 0, 1, true},
    /* First included in the third layer, after a packet that is empty by its first bit. */
    {"40", {{"1 0", ""}, {"0", ""}, {"1 01 1 0 0 010", "CU"}}, 0, "CU", 1, 0, 0, true},
    /* Mixed: a spare top bit and a raised Lblock mean HT. */
    {"C0", {{"1 1 1 0 10 0011", "CUP"}}, 0, "CUP", 1, 0, 0, true},
    {"C0", {{"1 1 1 0 10 1000", "CLASSIC!"}}, 0, "CLASSIC!", 1, 0, 0, false},
    {"C0", {{"1 1 01 10 0 0011", "MQ1"}, {"1 1 1110 0 00010", "Q2"}}, 0, "MQ1Q2", 7, 1, 0, false},
    /* Classic, with the longest form of the pass count. */
    {"00", {{"1 1 1 111111111 0000011 0 00000010", "MQ"}}, 0, "MQ", 40, 0, 0, false},
};

START_TEST(spelt_headers_give_their_block)
{
    const test_file file = file_of(cases[_i].packets, cases[_i].style);
    test_reading reading = {.layers = cases[_i].layers};
    ck_assert_msg(read_file(&file, &reading) == DWT_OK, "%s", reading.diag.message);
    const dwt_block *block = reading.jobs->blocks;
    ck_assert_uint_eq(block->passes, cases[_i].passes);
    ck_assert_uint_eq(block->missing_planes, cases[_i].missing_planes);
    ck_assert_uint_eq(block->refinement_length, cases[_i].refinement_length);
    ck_assert_uint_eq(block->is_ht, cases[_i].is_ht);
    ck_assert_uint_eq(block->length, strlen(cases[_i].bytes));
    ck_assert_mem_eq(reading.jobs->coded + block->offset, cases[_i].bytes, block->length);
}
END_TEST

static const struct {
    const char *style;
    spelt_packet packets[3];
    const char *words;
} faults[] = {
    {"40", {{"1 1 1 10 0 000 1", "x"}}, "bytes before its first cleanup"},
    {"00", {{"1 1 1 0 111111111111111111111111111111 0", "padding"}}, "more than 32 bits"},
    {"00", {{"1 1 1 0 11111111111111111111111 0 10000000000000000000000000", ""}}, "longer than any can be"},
    {"00", {{"1 1 1 1111111111111111 0 0000000000", ""}, {"1 1 1111111111111111 0", "padding"}}, "255 passes"},
    {"00", {{"1 1 1 0 0 111", "short"}}, "longer than its tile-part"},
};

START_TEST(impossible_headers_are_named)
{
    const test_file file = file_of(faults[_i].packets, faults[_i].style);
    expect_failure(&file, DWT_ERROR_CORRUPT, faults[_i].words);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, words_are_stuffed_as_bits_are, 0, 400);
    tcase_add_loop_test(tests, spelt_headers_give_their_block, 0, DWT_COUNT(cases));
    tcase_add_loop_test(tests, impossible_headers_are_named, 0, DWT_COUNT(faults));
}
