/* Writes the fuzzers' first inputs, from our own encoders, into the folders files, blocks and images. */
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "kernels/cpu/classic/encode.h"
#include "kernels/cpu/ht/ht.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/pictures.h"
#include "tests/support/scratch.h"

enum {
    SEEDS = 64,
    BLOCK_PLANES = 9,
    CHOICES = 6, /* the bytes from which the file fuzzer takes its options */
};

static void save(const char *folder, size_t number, const void *head, size_t head_size, const void *tail,
                 size_t tail_size)
{
    char path[64];
    snprintf(path, sizeof path, "%s/seed%zu", folder, number);
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot write %s", path);
    ck_assert(fwrite(head, 1, head_size, file) == head_size && fwrite(tail, 1, tail_size, file) == tail_size);
    ck_assert_int_eq(fclose(file), 0);
}

START_TEST(files)
{
    test_random random = {_i};
    test_picture picture = new_picture(random_between(&random, 1, 24), 19, 1 + _i % 4, _i % 3 ? 8 : 17, _i % 7 == 0);
    picture.alpha = picture.count % 2 ? DWT_ALPHA_NONE : DWT_ALPHA_STRAIGHT;
    if (_i % 8 == 2) {
        picture.colour = DWT_COLOUR_YCC;
        reshape_component(&picture, 1, 2, 2, 6, false);
    }
    fill_picture(&picture, CONTENT_PHOTO, &random);
    const dwt_comment comment = {{"libdwt maximum=99", _i % 2 ? 17 : 6}, false};
    const dwt_metadata metadata = {sizeof metadata,      {"profile", 7},    100, 200, .xmp = {"<x/>", 4},
                                   .comments = &comment, .comment_count = 1};
    dwt_encode_options options = random_structure(&random, picture.width, picture.height);
    options.metadata = _i % 5 ? NULL : &metadata;
    options.quality = _i % 3 == 1 ? 50 : 0;
    options.no_data.rule = _i % 10 ? DWT_NO_DATA_UNSTATED : DWT_NO_DATA_BLEND;
    if (random_between(&random, 0, 1)) {
        options.coder = DWT_CODER_CLASSIC;
        options.style = random_between(&random, 0, 63);
        options.layers = random_between(&random, 1, 3);
    }
    dwt_image image = place_picture(reference_target(), &picture, 0).image;
    const dwt_palette palette = {2, 3, 4, (uint16_t[]){1, 2, 3, 4, 5, 6}};
    if (_i % 4 == 0 && options.quality == 0 && _i % 7 && options.container == DWT_CONTAINER_BOXES)
        image.palette = &palette;
    if (_i % 16 == 3)
        image = (dwt_image){sizeof image,          3, 2, 4, .colour = _i % 32 == 3 ? DWT_COLOUR_LAB : DWT_COLOUR_CMYK,
                            .data = scratch(24, 1)};
    dwt_output output = output_for(reference_target(), &image, &options);
    ck_assert_ok(reference_target()->context, dwt_encode(reference_target()->context, &image, &options, &output));

    /* Some hold the picture twice: as two files, or as two codestream boxes. */
    const uint8_t *codestream = memmem(output.data, output.size, "jp2c", 4);
    const size_t again = _i % 6 == 5                 ? 0
                         : _i % 6 == 0 && codestream ? (size_t)(codestream - 4 - (uint8_t *)output.data)
                                                     : output.size;
    uint8_t *tail = scratch(output.size + CHOICES, 1);
    memcpy(tail, (uint8_t *)output.data + again, output.size - again);
    for (size_t i = 0; i < CHOICES; i++)
        tail[output.size - again + i] = (uint8_t)random_bits(&random);
    save("files", _i, output.data, output.size, tail, output.size - again + CHOICES);
}
END_TEST

START_TEST(deep_files)
{
    static const dwt_sample_type types[] = {DWT_SAMPLE_F16, DWT_SAMPLE_F32, DWT_SAMPLE_U32, DWT_SAMPLE_S32};
    test_random random = {_i};
    dwt_image image = DWT_IMAGE_DEFAULTS;
    image.width = random_between(&random, 1, 20);
    image.height = random_between(&random, 1, 12);
    image.components = random_between(&random, 1, 4);
    image.type = types[_i % DWT_COUNT(types)];
    const size_t count = (size_t)image.width * image.height * image.components;
    uint32_t *samples = image.data = scratch(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = random_between(&random, 0, 3) ? 0 : random_bits(&random) & 0xBFFFBFFF; /* finite, as floats */
    dwt_encode_options options = random_structure(&random, image.width, image.height);
    options.step = _i % 3 ? 0 : 1e-4;
    dwt_output output = output_for(reference_target(), &image, &options);
    ck_assert_ok(reference_target()->context, dwt_encode(reference_target()->context, &image, &options, &output));
    const uint8_t choices[CHOICES] = {(uint8_t)(_i % 2 | _i / 8 % 2 << 4), 0, 99, 99};
    save("files", SEEDS + _i, output.data, output.size, choices, CHOICES);
}
END_TEST

START_TEST(blocks)
{
    test_random random = {_i};
    const test_picture picture =
        new_picture(random_between(&random, 1, 64), random_between(&random, 1, 20), 2, 8, true);
    fill_picture(&picture, (test_content)(_i / 2 % 4), &random);
    const size_t count = (size_t)picture.width * picture.height * sizeof(int32_t);
    const dwt_block_samples samples = {
        memcpy(scratch(count + DWT_BLOCK_ROW_SLACK, 1), picture.components->samples, count),
        picture.width,
        picture.width,
        picture.height,
        DWT_COEFFICIENT_I32,
        .planes = BLOCK_PLANES};
    dwt_classic_output output = {.room = scratch(DWT_HT_BLOCK_ROOM + dwt_classic_room(&samples), 1)};
    dwt_block_code code;
    if (_i % 2) {
        dwt_ht_coder coder;
        dwt_ht_coder_init(&coder, DWT_ISA_C);
        code = dwt_ht_encode_passes(&coder, &samples, _i % 3 != 0, 1 + _i % 3, output.room, test_scratch());
    } else {
        dwt_classic_encode(DWT_ISA_C, &samples, &output, test_scratch());
        code = (dwt_block_code){output.room + 1, output.length, .passes = output.passes,
                                .missing_planes = output.missing_planes};
    }
    const fuzzed_block header = {.is_ht = _i % 2,
                                 .type = _i % 3,
                                 .planes = BLOCK_PLANES,
                                 .passes = code.passes - 1,
                                 .missing_planes = code.missing_planes,
                                 .width = samples.width - 1,
                                 .height = samples.height - 1,
                                 .refinement_length = code.refinement_length};
    save("blocks", _i, &header, sizeof header, code.length ? code.bytes : output.room, code.length);
}
END_TEST

START_TEST(images)
{
#define HEADER(text)                                                                                                   \
    {                                                                                                                  \
        (text), sizeof(text) - 1                                                                                       \
    }
    static const dwt_bytes headers[] = {
        HEADER("P1\n# bits\n3 2\n101 010\n"),
        HEADER("P2 2 2 1000\r\n1 2 3 999\r\n"),
        HEADER("P3 1 2 255\n1 2 3 4 5 6\n"),
        HEADER("P4 9 3\n"),
        HEADER("Pf\n2 2\n-1.0\n"),
        HEADER("P5 3 2 65535\n"),
        HEADER("P6 2 2 255\n"),
        HEADER("P7\nWIDTH 2\nHEIGHT 2\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"),
        HEADER("P5 1 1 200\n\7\nP2 1 1 9 3 P5 2 2 255\n"),
        HEADER("PG ML -12 3 2\n"),
        HEADER("PG LM + 20 2 2\n"),
        HEADER("\x93NUMPY\1\0\x3c\0{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }\n"),
        HEADER("\x93NUMPY\2\0\x3c\0\0\0{'descr': '>f8', 'fortran_order': True, 'shape': (2, 1, 2)}\n"),
    };
    static const uint8_t samples[32] = {0, 1, 0, 2};
    for (size_t i = 0; i < DWT_COUNT(headers); i++)
        save("images", i, headers[i].data, headers[i].size, samples, sizeof samples);
}
END_TEST

/* A directory of 16-bit values, in the machine's byte order. The samples are whatever follows the header. */
static size_t put_directory(uint16_t *file, size_t at, const uint16_t (*tags)[2], size_t count, uint16_t next)
{
    file[at++] = (uint16_t)count;
    for (size_t i = 0; i < count; i++, at += 6) {
        const bool is_text = tags[i][0] == 270, is_map = tags[i][0] == 320;
        const uint16_t entry[6] = {
            tags[i][0], is_text ? 2 : tags[i][0] == 330 ? 4 : 3, is_text ? 19 : is_map ? 12 : 1, 0, tags[i][1], 0};
        memcpy(file + at, entry, sizeof entry);
    }
    file[at] = next;
    return at + 2;
}

/* A stack, a palette picture with a mask, and a thumbnail before its picture. */
START_TEST(tiffs)
{
    enum {
        FIRST = 128,
        SECOND = 384,
    };
    const uint16_t first[][2] = {{254, _i == 2},
                                 {256, 4},
                                 {257, 2},
                                 {258, _i == 1 ? 2 : 8},
                                 {262, _i == 1 ? 3 : 0},
                                 {270, 96},
                                 {273, 8},
                                 {279, _i == 1 ? 2 : 8},
                                 {320, 8},
                                 {330, _i == 2 ? SECOND : 0}};
    const uint16_t second[][2] = {{254, _i == 1 ? 4 : 0}, {256, 4}, {257, 2}, {258, 1},
                                  {262, _i == 1 ? 4 : 1}, {273, 8}, {279, 2}};
    uint16_t file[320] = {0x4949, 42, FIRST};
    memcpy(file + 48, "ImageJ=1\nimages=3\n", 19);
    put_directory(file, FIRST / 2, first, DWT_COUNT(first), _i == 1 ? SECOND : 0);
    save("images", 100 + _i, file, 2 * put_directory(file, SECOND / 2, second, DWT_COUNT(second), 0), "", 0);
}
END_TEST

/* Two pixels of a palette picture, twice over. */
START_TEST(pngs)
{
    static const char *const chunks[] = {"IHDR\0\0\0\2\0\0\0\1\10\3\0\0\0", "PLTE\1\2\3\4\5\6", "tRNS\7",
                                         "IDAT\x78\1\1\3\0\xfc\xff\0\0\1\0\4\0\2", "IEND"};
    static const uint8_t sizes[] = {13, 6, 1, 14, 0};
    uint8_t file[256] = "\x89PNG\r\n\x1a\n";
    size_t size = 8;
    for (size_t i = 0; i < DWT_COUNT(chunks); i++) {
        const uint32_t sum = htobe32((uint32_t)crc32_z(0, (const uint8_t *)chunks[i], 4u + sizes[i]));
        file[size + 3] = sizes[i];
        memcpy(mempcpy(file + size + 4, chunks[i], 4u + sizes[i]), &sum, sizeof sum);
        size += 12u + sizes[i];
    }
    save("images", 200, file, size, file, size);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_loop_test(tests, files, 0, SEEDS);
    tcase_add_loop_test(tests, deep_files, 0, SEEDS);
    tcase_add_loop_test(tests, blocks, 0, SEEDS);
    tcase_add_test(tests, images);
    tcase_add_loop_test(tests, tiffs, 0, 3);
    tcase_add_test(tests, pngs);
}
