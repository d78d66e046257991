/* Writes the fuzzers' first inputs, from our own encoders, into the folders files, blocks and images. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/classic_encode/encoder.h"
#include "kernels/cpu/ht/ht.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/api/pictures.h"

enum {
    SEEDS = 64,
    BLOCK_PLANES = 9,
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
    const dwt_metadata metadata = {sizeof metadata, {"profile", 7}, 100, 200, .xmp = {"<x/>", 4}};
    dwt_encode_options options = random_structure(&random, picture.width, picture.height);
    options.metadata = _i % 5 ? NULL : &metadata;
    options.quality = _i % 3 == 1 ? 50 : 0;
    if (random_between(&random, 0, 1)) {
        options.coder = DWT_CODER_CLASSIC;
        options.style = random_between(&random, 0, 63);
        options.layers = random_between(&random, 1, 3);
    }
    const test_file file = encode_on(reference_target(), &picture, &options, 0);
    const uint32_t choices = random_bits(&random);
    save("files", _i, file.bytes, file.size, &choices, sizeof choices);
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
        code = dwt_ht_encode_passes(&coder, &samples, _i % 3 != 0, 1 + _i % 3, output.room);
    } else {
        dwt_classic_encode(DWT_ISA_C, &samples, &output);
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
        HEADER("P5 3 2 65535\n"),
        HEADER("P6 2 2 255\n"),
        HEADER("P7\nWIDTH 2\nHEIGHT 2\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"),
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

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    tcase_add_loop_test(tests, files, 0, SEEDS);
    tcase_add_loop_test(tests, blocks, 0, SEEDS);
    tcase_add_test(tests, images);
}
