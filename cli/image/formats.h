/* What the formats share. */
#ifndef DWT_CLI_FORMATS_H
#define DWT_CLI_FORMATS_H

#include "cli/image/image.h"

/* Sets the image's shape, if it is within the library's limits. */
bool reader_set_shape(image_reader *reader, uint64_t width, uint64_t height, uint64_t components, uint32_t bits,
                      bool is_signed);

/* The same for floats. */
bool reader_set_float_shape(image_reader *reader, uint64_t width, uint64_t height, uint64_t components, uint32_t bits);

/* Makes the image's first component indices. Returns the palette's values, which are 0, to be filled; or NULL. */
uint16_t *reader_set_palette(image_reader *reader, uint32_t entries, uint32_t columns, uint32_t bits);

/* That of a picture whose `size` bytes of samples start at `offset`. */
picture_extent extent_of_body(const io_source *source, uint64_t offset, uint64_t size);

/* Fails unless the file has `size` bytes of samples from `offset`, and warns of any more. */
bool reader_expect_body(const image_reader *reader, uint64_t offset, uint64_t size);

/* Takes the samples from a layout that lies inside the file, in place if possible. */
void reader_use_flat(image_reader *reader, flat_layout layout);

/* Appends the rows as they are, but for their byte order. */
void writer_use_flat(image_writer *writer, bool big_endian);

/* For a format that will write only the indices of any palette. */
void writer_lose_palette(const image_writer *writer);

/* What formats made for the screen cannot hold: floats, signed or deep samples, and colours but grey and RGB. */
const char *unfit_for_display(const dwt_image *image);

/* A place in a textual header. */
typedef struct text_cursor {
    const uint8_t *at, *end;
} text_cursor;

text_cursor text_of(const io_source *source, size_t offset);

/* Skips white space, and comments from # to the end of the line. */
void text_skip_space(text_cursor *text);

/* The rest of the line, without its end. */
text_cursor text_take_line(text_cursor *text);

/* These skip space first. */
bool text_take(text_cursor *text, const char *word);
bool text_number(text_cursor *text, uint32_t *value);

/* Ends a header that `body_size` bytes follow, and gives their offset. */
uint64_t text_end_header(text_cursor *text, const io_source *source, uint64_t body_size);

#endif
