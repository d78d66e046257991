/*
 * A picture's metadata on its way from one format to another. Whatever a TIFF can state is held as its tags, and the
 * rest as JP2 boxes. What has to be dropped on the way is noted, and named in one warning.
 */
#ifndef DWT_CLI_METADATA_H
#define DWT_CLI_METADATA_H

#include "cli/io/report.h"
#include "cli/metadata/tags.h"
#include "dwt/coding.h"
#include "dwt/image.h"

#include <stdio.h>

enum {
    UUID_SIZE = 16
};

#define METRES_AN_INCH 0.0254

/* All zeros is an empty one. */
typedef struct image_metadata {
    tag_list tags; /* its no_memory stands for the whole */
    dwt_metadata_box *boxes;
    size_t box_count;
    dwt_comment *comments; /* each followed by a 0 byte */
    size_t comment_count;
    uint64_t inflated;      /* bytes of PNG's compressed chunks, so far */
    uint32_t from_sidecars; /* KIND_* */
    uint32_t lost;          /* KIND_* */
    char lost_boxes[256];   /* their names, each after ", " */
} image_metadata;

typedef struct image_resolution {
    double x, y; /* 0: not stated */
    uint16_t unit;
} image_resolution;

typedef struct box_name {
    char text[96];
} box_name;

/* Text that is printed into memory. Its bytes are for the caller to free once it has ended. */
typedef struct text_builder {
    FILE *stream;
    char *bytes;
    size_t size;
} text_builder;

/* These fail only for want of memory, which they note in the tags. The builder must not move. */
bool text_begin(text_builder *text, tag_list *tags);
bool text_end(text_builder *text, tag_list *tags);

/*
 * KIND_BAND_ROLES travels in a "uuid" box: this identifier, the photometric interpretation in two bytes, and a byte for
 * each component, which is 0 for a colour and otherwise 1 more than its entry in ExtraSamples.
 */
extern const char band_roles_uuid[UUID_SIZE];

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

void metadata_add_comment(image_metadata *metadata, dwt_comment comment);
/* Takes out the comments as lines of text, for the caller to free; NULL if there are none. Binary ones are lost. */
char *metadata_take_comments(image_metadata *metadata);

/* The no-data value, under this rule. It is unstated if there is none that an integer sample could have. */
dwt_no_data metadata_no_data(const image_metadata *metadata, dwt_no_data_rule rule);
void metadata_set_no_data(image_metadata *metadata, int32_t value);

/* Drops whatever is of these kinds, and notes the loss. */
void metadata_lose(image_metadata *metadata, uint32_t kinds);
/* Notes that indices have become colours, and drops what spoke of the indices. */
void metadata_lose_indices(image_metadata *metadata);

/* Whether there is a profile, and it is for another colour model than this. */
bool metadata_profile_misfits(const image_metadata *metadata, dwt_colour colour);

/* Fails if memory or its limit has run out at any point. */
bool metadata_check(const image_metadata *metadata, io_report *report);
/* Warns of what a file with this extension goes without. Fails as that does. */
bool metadata_settle(const image_metadata *metadata, const char *extension, io_report *report);
void metadata_free(image_metadata *metadata);

#endif
