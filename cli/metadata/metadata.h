/*
 * A picture's metadata on its way from one format to another. Whatever a TIFF can state is held as its tags, and the
 * rest as JP2 boxes. What has to be dropped on the way is noted, and named in one warning.
 */
#ifndef DWT_CLI_METADATA_H
#define DWT_CLI_METADATA_H

#include "cli/image/report.h"
#include "cli/metadata/tags.h"
#include "dwt/image.h"

enum {
    UUID_SIZE = 16
};

#define METRES_AN_INCH 0.0254

/* All zeros is an empty one. */
typedef struct image_metadata {
    tag_list tags; /* its no_memory stands for the whole */
    dwt_metadata_box *boxes;
    size_t box_count;
    uint32_t lost;        /* KIND_* */
    char lost_boxes[256]; /* their names, each after ", " */
} image_metadata;

typedef struct image_resolution {
    double x, y; /* 0: not stated */
    uint16_t unit;
} image_resolution;

typedef struct box_name {
    char text[96];
} box_name;

/* A PNG chunk that no tag can state travels in a "uuid" box: this identifier, its type, and its data. */
extern const char png_chunk_uuid[UUID_SIZE];

image_resolution metadata_resolution(const image_metadata *metadata);
void metadata_set_resolution(image_metadata *metadata, image_resolution resolution);
/* 0 where the unit is none, and so only the pixels' shape is known. */
double units_a_metre(uint16_t unit);

/* Adds a box whose contents are a copy of `head` and then of `body`, followed by a 0 byte. */
void metadata_add_box(image_metadata *metadata, const char type[4], dwt_bytes head, dwt_bytes body);
void metadata_remove_box(image_metadata *metadata, size_t index);
void metadata_lose_box(image_metadata *metadata, size_t index);
/* What follows the identifier, if this is a "uuid" box that has it; otherwise none. */
dwt_bytes box_under_uuid(const dwt_metadata_box *box, const char uuid[UUID_SIZE]);
bool is_gml_box(const dwt_metadata_box *box);
box_name name_of_box(const dwt_metadata_box *box);

/* Drops whatever is of these kinds, and notes the loss. */
void metadata_lose(image_metadata *metadata, uint32_t kinds);
/* Notes that indices have become colours, and drops what spoke of the indices. */
void metadata_lose_palette(image_metadata *metadata);

/* Whether there is a profile, and it is for another colour model than this. */
bool metadata_profile_misfits(const image_metadata *metadata, dwt_colour colour);

/* Warns of what a file with this extension goes without. Fails if memory has run out at any point. */
bool metadata_settle(const image_metadata *metadata, const char *extension, io_report *report);
void metadata_free(image_metadata *metadata);

#endif
