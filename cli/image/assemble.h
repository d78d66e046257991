/* From the samples that a file stores to its picture: indices become colours, and a mask becomes a last component. */
#ifndef DWT_CLI_IMAGE_ASSEMBLE_H
#define DWT_CLI_IMAGE_ASSEMBLE_H

#include "cli/image/image.h"

/* Sets the reader's picture from its image, its palette and its mask. */
bool reader_plan_assembly(image_reader *reader);

/* Makes a row of the picture from reader->line and reader->mask_line. */
bool reader_assemble_row(const image_reader *reader, uint8_t *row);

#endif
