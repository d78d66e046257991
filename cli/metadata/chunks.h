/*
 * Metadata to and from PNG's ancillary chunks. libpng drops or alters profiles that it dislikes, and finds the chunks
 * after the samples only by decoding them, so they are handled here.
 */
#ifndef DWT_CLI_CHUNKS_H
#define DWT_CLI_CHUNKS_H

#include "cli/image/source.h"
#include "cli/metadata/metadata.h"

enum {
    KINDS_OF_PNG = KIND_PROFILE | KIND_RESOLUTION | KIND_XMP | KIND_IPTC | KINDS_DESCRIBING | KIND_PNG_CHUNK
};

typedef struct png_chunk {
    char type[5];
    dwt_bytes data;
} png_chunk;

/* Its type is "" if the box is not a chunk's. */
png_chunk chunk_in_box(const dwt_metadata_box *box);

/* The text of a tEXt, zTXt or iTXt chunk in UTF-8, followed by a 0, for the caller to free; NULL data otherwise. */
dwt_bytes chunk_text(const png_chunk *chunk);

bool metadata_from_png(image_metadata *metadata, const io_source *source, io_report *report);

/* Turns tags into chunks, so that the boxes are then all that a PNG of this image holds beside its samples. */
void metadata_to_chunks(image_metadata *metadata, const dwt_image *image, bool rescaled);

#endif
