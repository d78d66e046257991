/* A PNG's IDAT chunks and its end. libpng would filter and deflate on one thread, so it writes only what comes before.
 */
#ifndef DWT_CLI_IMAGE_PNG_IDAT_H
#define DWT_CLI_IMAGE_PNG_IDAT_H

#include "cli/image/image.h"

/* The writer's state starts with this. */
typedef struct png_idat {
    uint32_t depth;
    uint16_t *scaled; /* what each value is written as, if any is not itself */
    uint32_t adler;   /* of the strips that are written */
} png_idat;

/* Call once the chunks before IDAT are written. The last row ends the file. */
bool png_idat_start(image_writer *writer);

#endif
