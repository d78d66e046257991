/* Damaged files: every back end gives the reference's verdict and samples, and works as before afterwards. */
#include <string.h>

#include "tests/support/pictures.h"

enum {
#ifdef DWT_SIMT
    FILES = 8,
    COPIES = 4,
#else
    FILES = 25,
    COPIES = TEST_ROUNDS(20), /* with a GPU's two targets, a thousand streams */
#endif
};

/* In turn HT, classic, and HT with refinement passes. */
static test_file sound_file(uint64_t seed, test_random *random)
{
    const test_picture picture =
        new_picture(random_between(random, 30, 100), 70, seed % 2 ? 3 : 1, seed % 4 ? 8 : 18, false);
    fill_picture(&picture, CONTENT_PHOTO, random);
    dwt_encode_options options =
        seed % 5 ? (dwt_encode_options)DWT_ENCODE_DEFAULTS : random_structure(random, picture.width, picture.height);
    options.container = DWT_CONTAINER_BARE;
    options.coder = seed % 3 ? DWT_CODER_CLASSIC : DWT_CODER_HT;
    options.style = seed % 3 ? random_between(random, 0, 63) : 0;
    options.psnr = seed % 3 == 2 || random_between(random, 0, 1) ? 45 : 0;
    const test_file file = encode_on(reference_target(), &picture, &options, 0);
    return seed % 3 == 2 ? transcode_on(reference_target(), file, NULL) : file;
}

/* The main header is spared, so that the picture keeps its shape and the damage reaches the block decoders. */
static test_file damaged_copy(test_file file, test_random *random)
{
    const size_t first = (uint8_t *)memmem(file.bytes, file.size, "\xFF\x90\0\x0A", 4) - file.bytes + 12;
    const size_t size = random_between(random, 0, 4) ? file.size : (size_t)random_between(random, first + 4, file.size);
    uint8_t *bytes = memcpy(scratch(size, 1), file.bytes, size);
    for (int flaws = random_between(random, 1, 12); flaws > 0; flaws--) {
        const size_t place = random_between(random, first, size - 1);
        const size_t run = random_between(random, 0, 3) ? 1 : random_between(random, 1, 40);
        const int value = random_between(random, 0, 2) ? (int)(random_bits(random) & 0xFF) : 0xFF;
        memset(bytes + place, value, run < size - place ? run : size - place);
    }
    return (test_file){bytes, size};
}

static dwt_status try_decoding(const target *where, test_file file, const dwt_decode_options *options,
                               const test_picture *picture)
{
    const dwt_input input = input_of(file);
    const placed_picture placed = place_picture(where, picture, 0);
    const dwt_status status = dwt_decode(where->context, &input, options, &placed.image);
    collect_picture(&placed, picture);
    return status;
}

START_TEST(every_back_end_agrees_and_survives)
{
    const target *where = target_at(_i);
    unsigned decoded = 0;
    unsigned refused = 0;
    for (uint64_t seed = 0; seed < FILES; seed++) {
        test_random random = {seed + (uint64_t)_i * FILES};
        const test_file sound = sound_file(seed, &random);
        const test_picture expected = picture_for(where, sound, NULL);
        const test_picture got = picture_for(where, sound, NULL);
        for (int copy = 0; copy <= COPIES; copy++) {
            const test_file file = copy < COPIES ? damaged_copy(sound, &random) : sound;
            dwt_decode_options options = DWT_DECODE_DEFAULTS;
            options.partial = copy % 4 != 0;
            const dwt_status status = try_decoding(reference_target(), file, &options, &expected);
            ck_assert_int_eq(try_decoding(where, file, &options, &got), status);
            ck_assert(status == DWT_OK || copy < COPIES);
            if (status == DWT_OK)
                assert_same_picture(&got, &expected, where->name);
            ++*(status == DWT_OK ? &decoded : &refused);
        }
        forget_scratch();
    }
    ck_assert(decoded > FILES * COPIES / 2 && refused > 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_fixtures(tests);
    add_target_test(tests, every_back_end_agrees_and_survives);
}
