/* Test pictures as plain integers, and their way through the API in seeded memory layouts. All memory is scratch. */
#ifndef DWT_TESTS_SUPPORT_PICTURES_H
#define DWT_TESTS_SUPPORT_PICTURES_H

#include "tests/support/random.h"
#include "tests/support/targets.h"

enum {
    MOST_TEST_COMPONENTS = 16
};

typedef struct test_component {
    uint32_t width, height, dx, dy, bits;
    bool is_signed;
    int32_t *samples;
} test_component;

typedef struct test_picture {
    uint32_t width, height, count;
    dwt_colour colour;
    dwt_alpha alpha;
    test_component components[MOST_TEST_COMPONENTS];
} test_picture;

typedef struct test_file {
    uint8_t *bytes;
    size_t size;
} test_file;

typedef enum test_content {
    CONTENT_PHOTO, /* slopes, edges and a little noise */
    CONTENT_NOISE,
    CONTENT_EXTREMES,
    CONTENT_SPARSE,
} test_content;

/* All samples are 0. */
test_picture new_picture(uint32_t width, uint32_t height, uint32_t count, uint32_t bits, bool is_signed);
void reshape_component(test_picture *picture, uint32_t index, uint32_t dx, uint32_t dy, uint32_t bits, bool is_signed);
void fill_picture(const test_picture *picture, test_content content, test_random *random);
int32_t lowest_sample(const test_component *component);
int32_t highest_sample(const test_component *component);

/* A picture in a target's memory, with guard bytes in every gap. */
typedef struct placed_picture {
    const target *where;
    dwt_image image;
    uint8_t *memory; /* the target's */
    size_t size;
} placed_picture;

/* The seed picks interleaved or planar, padding, flipped rows and wider types; 0 is the plainest. */
placed_picture place_picture(const target *where, const test_picture *picture, uint64_t seed);
/* Reads the samples back, checks the guards and frees the memory. */
void collect_picture(const placed_picture *placed, const test_picture *picture);

/* The input of a file that is open. */
dwt_input input_of_open(dwt_file *file);
dwt_input input_of(test_file file);
/* Room for the worst case. */
dwt_output output_for(const target *where, const dwt_image *image, const dwt_encode_options *options);
/* The picture that decoding would give, full of noise. */
test_picture picture_for(const target *where, test_file file, const dwt_decode_options *options);

test_file encode_on(const target *where, const test_picture *picture, const dwt_encode_options *options, uint64_t seed);
test_picture decode_on(const target *where, test_file file, const dwt_decode_options *options, uint64_t seed);
test_picture decode_input_on(const target *where, const dwt_input *input, const dwt_decode_options *options,
                             const test_picture *like);
test_file transcode_on(const target *where, test_file file, const dwt_transcode_options *options);

void assert_same_picture(const test_picture *got, const test_picture *expected, const char *what);
void assert_same_file(test_file got, test_file expected, const char *what);
double psnr_between(const test_picture *a, const test_picture *b);

/* Checks that the target writes the reference's bytes and decodes its samples, exactly the picture's if lossless. */
void assert_round_trip(const target *where, const test_picture *picture, const dwt_encode_options *options,
                       uint64_t seed);

/* Levels, blocks, tiles, precincts, order and markers, to suit a picture of this size. */
dwt_encode_options random_structure(test_random *random, uint32_t width, uint32_t height);

#endif
