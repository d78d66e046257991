/* Making by hand what the writer never would. Bytes are spelt in hexadecimal, with any spaces, and 'text' in quotes. */
#ifndef DWT_TESTS_FORMAT_EDITING_H
#define DWT_TESTS_FORMAT_EDITING_H

#include "tests/unit/format/fixture.h"

/* The offset of the first match at or after `from`, which must exist. */
size_t find_bytes(const test_file *file, size_t from, const char *hex);

/* Puts `size` bytes in place of the `removed` ones at `offset`. */
void splice_bytes(test_file *file, size_t offset, size_t removed, const uint8_t *bytes, size_t size);
void insert_bytes(test_file *file, size_t offset, const char *hex);
void overwrite_bytes(test_file *file, size_t offset, const char *hex);

uint32_t field_at(const test_file *file, size_t offset, unsigned size);
void set_field(test_file *file, size_t offset, unsigned size, uint32_t value);

/* The offset of the SOT of a tile-part, counted in the file's order. */
size_t find_part(const test_file *file, unsigned part);

void add_to_main_header(test_file *file, const char *hex);
void add_to_part_header(test_file *file, unsigned part, const char *hex);

/* Gives a file of one tile-part other packets. */
void replace_packets(test_file *file, const uint8_t *bytes, size_t size);

#endif
