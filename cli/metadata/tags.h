/* TIFF tags in memory. Exif and GeoJP2 are TIFF directories too, so one list serves every format. */
#ifndef DWT_CLI_TAGS_H
#define DWT_CLI_TAGS_H

#include "dwt/metadata.h"

#include <stdbool.h>
#include <stdint.h>
#include <tiff.h>

/* Those that libtiff does not name. */
enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIEPOINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_GEO_KEYS = 34735,
    TAG_GEO_TEXT = 34737,
    TAG_PHOTOSHOP_LAYERS = 37724,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NO_DATA = 42113,
    TAG_RPC = 50844,
};

/* Bits of a set of the things that a file may hold beside its samples. */
enum {
    KIND_PROFILE = 1 << 0,
    KIND_RESOLUTION = 1 << 1,
    KIND_ORIENTATION = 1 << 2,
    KIND_XMP = 1 << 3,
    KIND_IPTC = 1 << 4,
    KIND_DESCRIPTIVE = 1 << 5, /* any tag that is of no other kind */
    KIND_EXIF = 1 << 6,
    KIND_GPS = 1 << 7,
    KIND_SAMPLE_RANGE = 1 << 8,
    KIND_GEOREFERENCING = 1 << 9,
    KIND_RPC = 1 << 10,
    KIND_NO_DATA = 1 << 11,
    KIND_GDAL_METADATA = 1 << 12,
    KIND_LAYERS = 1 << 13,
    KIND_PNG_CHUNK = 1 << 14,
    KIND_BOX = 1 << 15,
    KIND_BAND_ROLES = 1 << 16, /* what a TIFF says of its samples, where no dwt_colour or dwt_alpha can */
    KIND_COMMENT = 1 << 17,
    /* These are only ever noted as lost. */
    KIND_INDICES = 1 << 18,
    KIND_PALETTE = 1 << 19,
    KIND_MAXIMUM = 1 << 20,
    KIND_COLOUR_SPACE = 1 << 21,
    KIND_FRAMES = 1 << 22,
    KIND_SIDECAR = 1 << 23,
    KIND_OPAQUE = 1 << 24,    /* it might show what a window leaves out */
    KIND_UNMOVABLE = 1 << 25, /* it means something only where it is */
    KIND_DAMAGED = 1 << 26,
    KIND_MEANING = 1 << 27,   /* of the components */
    KIND_STRUCTURE = 1 << 28, /* how one file stores its samples, which is no loss */

    KINDS_GEOGRAPHIC = KIND_GEOREFERENCING | KIND_RPC | KIND_NO_DATA | KIND_GDAL_METADATA,
    KINDS_DESCRIBING = KIND_ORIENTATION | KIND_DESCRIPTIVE | KIND_EXIF | KIND_GPS,
    KINDS_OF_TAGS = KIND_PNG_CHUNK - 1,
};

typedef enum tag_directory {
    DIRECTORY_MAIN,
    DIRECTORY_EXIF,
    DIRECTORY_GPS,
    DIRECTORY_INTEROPERABILITY,
    DIRECTORIES,
} tag_directory;

typedef struct tiff_tag {
    tag_directory directory;
    uint16_t number, type;
    size_t count;
    void *values; /* in the machine's byte order, and followed by a 0 byte */
} tiff_tag;

/* All zeros is an empty one. */
typedef struct tag_list {
    tiff_tag *tags;
    size_t count;
    uint64_t limit, used; /* of the bytes that are copied; a limit of 0: none */
    bool no_memory;       /* something is missing for want of it */
} tag_list;

/* Of one value; 0 for an unknown type. */
size_t tag_type_size(uint16_t type);
dwt_bytes tag_bytes(const tiff_tag *tag); /* none for NULL */
uint32_t tag_kind(const tiff_tag *tag);

/* NAN if the tag is NULL or has no such number. */
double tag_number(const tiff_tag *tag, size_t index);

/* Counts bytes that are about to be copied. False, with no_memory set, if they pass the limit. */
bool tags_make_room(tag_list *list, uint64_t size);

/* Copies the tag, in place of any of its number. Returns the copy's values, or NULL. */
void *tags_add(tag_list *list, tiff_tag tag);

/* These are for the main directory. A tag that is found is valid until the list next changes. */
void tags_set(tag_list *list, uint16_t number, uint16_t type, size_t count, const void *values);
tiff_tag *tags_find(const tag_list *list, uint16_t number);
const char *tags_text(const tag_list *list, uint16_t number);

uint32_t tags_kinds(const tag_list *list);
void tags_remove(tag_list *list, tag_directory directory, uint16_t number);
void tags_remove_kinds(tag_list *list, uint32_t kinds);
void tags_free(tag_list *list);

#endif
