/*
 * Metadata to and from PNG's ancillary chunks. libpng drops or alters profiles that it dislikes, and finds the chunks
 * after the samples only by decoding them, so they are handled here.
 */
#ifndef DWT_CLI_CHUNKS_H
#define DWT_CLI_CHUNKS_H

#include "cli/io/source.h"
#include "cli/metadata/metadata.h"

enum {
    KINDS_OF_PNG =
        KIND_PROFILE | KIND_RESOLUTION | KIND_XMP | KIND_IPTC | KINDS_DESCRIBING | KIND_PNG_CHUNK | KIND_COMMENT,
    PNG_SIGNATURE_SIZE = 8,
    MAX_INFLATED_BYTES = 1 << 27, /* of all the chunks of one picture together */
};

typedef struct png_chunk {
    char type[5];
    dwt_bytes data;
} png_chunk;

/* Its type is "" if the box is not a chunk's. */
png_chunk chunk_in_box(const dwt_metadata_box *box);

/*
 * The text of a tEXt, zTXt or iTXt chunk in UTF-8, followed by a 0, for the caller to free. `inflated` counts towards
 * MAX_INFLATED_BYTES. There is no data for any other chunk, for a damaged one, or past that limit.
 */
dwt_bytes chunk_text(const png_chunk *chunk, uint64_t *inflated);

/* Adds a cICP chunk, for RGB in the full range with these code points of H.273. */
void metadata_add_code_points(image_metadata *metadata, uint8_t primaries, uint8_t transfer);

/* Takes the chunk at *offset of a PNG, and steps over it. False if the file does not hold all of one. */
bool next_chunk(const io_source *source, size_t *offset, png_chunk *chunk);

void metadata_from_png(image_metadata *metadata, const io_source *source);

/* Turns tags into chunks, so that the boxes are then all that a PNG of this image holds beside its samples. */
void metadata_to_chunks(image_metadata *metadata, const dwt_image *image, bool rescaled);

#endif
