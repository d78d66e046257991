/* The boxes and markers that carry a file's metadata. */
#ifndef DWT_FORMAT_METADATA_H
#define DWT_FORMAT_METADATA_H

#include "lib/format/bytes.h"
#include "lib/format/format.h"
#include "lib/format/syntax.h"

/* Checks what a caller wants written. */
dwt_status dwt_check_metadata(const dwt_metadata *metadata, dwt_diag *diag);

/* Whether plain JP2 can state this profile for this colour (T.800 I.3.2). */
bool dwt_is_restricted_profile(dwt_bytes profile, dwt_colour colour);

/* Whether the spec's colour or profile makes the file JPX. */
bool dwt_needs_jpx(const dwt_file_spec *spec);

/* NLT belongs to Part 2, which JP2 does not allow. */
static inline bool dwt_has_classic_floats(const dwt_file_spec *spec)
{
    return spec->coding.components->coder == DWT_CODER_CLASSIC && dwt_count_floats(&spec->frame);
}

static inline bool dwt_has_long_palette(const dwt_file_spec *spec)
{
    return spec->palette && spec->palette->entries > DWT_MOST_PCLR_ENTRIES;
}

/* The six fields of a capture or display resolution box. */
void dwt_put_resolution(dwt_writer *out, const dwt_metadata *metadata);

/* The boxes that follow the header box. */
void dwt_put_metadata_boxes(dwt_writer *out, const dwt_metadata *metadata);

/* Everything is copied to the arena. Leaves struct_size as it is. Tile-parts' comments need the tiles indexed. */
dwt_status dwt_read_file_metadata(const dwt_parsed_file *file, dwt_metadata *metadata, dwt_arena *arena,
                                  dwt_diag *diag);

/*
 * Gives a spec the file's own boxes and comments as they stand, or with `strip` only those that the picture needs.
 * `replacement` is NULL, or as in dwt_transcode_options.
 */
dwt_status dwt_carry_over(const dwt_parsed_file *file, bool strip, const dwt_metadata *replacement, dwt_file_spec *spec,
                          dwt_arena *arena, dwt_diag *diag);

/* Shared by reading and writing: the identifiers of the uuid boxes that dwt_metadata has fields for. */
typedef struct dwt_known_uuid {
    const char *identifier;
    size_t field; /* the offset of its dwt_bytes */
} dwt_known_uuid;

enum {
    DWT_KNOWN_UUIDS = 3,
    DWT_MOST_METADATA_BYTES = 1 << 30,
};

extern const dwt_known_uuid dwt_known_uuids[DWT_KNOWN_UUIDS];

static inline bool dwt_is_resolution(double value)
{
    return value >= 1e-100 && value <= 1e100;
}

static inline uint32_t dwt_type_of(const dwt_metadata_box *box)
{
    return dwt_get(&(dwt_reader){.next = (const uint8_t *)box->type, .left = sizeof box->type}, 4);
}

/* A box that lays out the file or its picture, and so is no metadata. */
bool dwt_is_structural_box(uint32_t type);

#endif
