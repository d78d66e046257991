/* Metadata to and from the library's form, which is that of JP2 and JPH files. */
#ifndef DWT_CLI_BOXES_H
#define DWT_CLI_BOXES_H

#include "cli/metadata/metadata.h"
#include "dwt/decode.h"

/* Leaves out the comments in which an encoder signs its work, since they speak only of that codestream. */
void metadata_from_boxes(image_metadata *metadata, const dwt_metadata *boxed);

/* Adds what only the file's headers tell: a colour space by its numbers, and the no-data value that libdwt noted. */
void metadata_from_info(image_metadata *metadata, const dwt_info *info);

/* The result points into `metadata`, and has bytes of its own for boxes_free(). */
dwt_metadata metadata_to_boxes(image_metadata *metadata);
void boxes_free(dwt_metadata *boxed);

/* Enough to tell whether a file that is read back has the same metadata. */
typedef struct boxes_digest {
    uint64_t size, checksum;
    double x_resolution, y_resolution;
} boxes_digest;

boxes_digest digest_of_boxes(const dwt_metadata *boxed);
bool digests_agree(boxes_digest a, boxes_digest b);

#endif
