/* Files made of seeded block tables, with filler for coded bytes, and the check that they read back as written. */
#ifndef DWT_TESTS_FORMAT_FIXTURE_H
#define DWT_TESTS_FORMAT_FIXTURE_H

#include "lib/format/format.h"
#include "tests/support/random.h"
#include "tests/support/runner.h"

/* There is one of these at a time: making a spec frees the last one, and all that was read from it. */
typedef struct test_file {
    test_random random;
    dwt_file_spec spec;
    dwt_job *jobs; /* as written, by tile */
    uint8_t *bytes;
    size_t size;
} test_file;

/* Zeroed, and kept until the next spec. */
void *test_memory(size_t count, size_t size);

/* A bare, classic, lossless one with one tile, one layer, two levels and 16x16 blocks. */
test_file plain_spec(uint32_t width, uint32_t height, uint32_t components);
/* A small one that may have any feature that the writer knows. */
test_file random_spec(uint64_t seed);

void set_tiles(test_file *file, uint32_t width, uint32_t height);
void set_precincts(test_file *file, unsigned size_log2);
uint32_t count_tiles(const test_file *file);

/* Makes up the blocks, and sets `jobs`, `bytes` and `size`. */
void write_file(test_file *file);

typedef struct test_reading {
    /* What to ask for. */
    const dwt_selection *selection;
    uint32_t layers;
    bool partial, by_callback;

    /* What came of it. Every block was checked to lie within its job's bytes. */
    dwt_parsed_file file;
    dwt_job *jobs;
    dwt_diag diag;
    unsigned warnings;
    uint64_t bytes_fetched, memory;
} test_reading;

/* The result lasts until the next reading. */
dwt_status read_file(const test_file *file, test_reading *reading);

/* Checks each block that was read against the one written, and counts those that have all their wanted passes. */
typedef struct test_tally {
    uint32_t whole, lacking;
} test_tally;
test_tally compare_blocks(const test_file *file, const test_reading *reading);

/* Reads the file without an error and finds every block as it was written. */
void expect_intact(const test_file *file, test_reading *reading);
void expect_failure(const test_file *file, dwt_status status, const char *words);

#endif
