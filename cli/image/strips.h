/*
 * Compressing a picture's strips on several threads, and writing them in order. Where strips are cut depends on the
 * picture alone, so the file is the same however many threads there are and however the rows arrive.
 */
#ifndef DWT_CLI_IMAGE_STRIPS_H
#define DWT_CLI_IMAGE_STRIPS_H

#include "cli/image/image.h"

typedef struct image_strip {
    uint32_t index, top, height;
    uint8_t *rows;  /* a copy, which compressing may spoil */
    uint8_t *above; /* likewise the row before them, which is zeros at the picture's top; NULL unless asked for */

    uint8_t *bytes; /* what compressing gives */
    size_t size, capacity;
    uint32_t checksum; /* for the format */
    io_report report;  /* why compressing failed */
} image_strip;

typedef struct strip_coder {
    uint32_t strip_height;
    bool needs_row_above;
    size_t state_bytes; /* roughly what a thread needs to compress, beside the strip */
    /* Runs on any thread. `thread` is below the writer's `threads`, and no two calls have the same at once. */
    bool (*compress)(const image_writer *writer, image_strip *strip, uint32_t thread);
    /* Runs on the writer's own thread, from the top strip down. */
    bool (*write)(image_writer *writer, image_strip *strip);
} strip_coder;

/* The rows of a strip whose lines take so many bytes in the file. */
uint32_t strip_height_for(const dwt_image *image, size_t line_bytes);

/* Sends the writer's rows through the coder, and lowers its `threads` to those that have work and memory. */
bool writer_use_strips(image_writer *writer, strip_coder coder);

/* Ends the threads. Accepts NULL. */
void strip_queue_free(strip_queue *queue);

/* Where the next `size` of the strip's bytes may be put, or NULL after reporting that memory ran out. */
uint8_t *strip_make_room(image_strip *strip, size_t size);
bool strip_append(image_strip *strip, const void *bytes, size_t size);

#endif
