/* Stepping through the marker segments of a main or tile-part header (T.800 A.1). */
#ifndef DWT_FORMAT_MARKERS_SEGMENTS_H
#define DWT_FORMAT_MARKERS_SEGMENTS_H

#include "lib/base/list.h"
#include "lib/format/source.h"
#include "lib/format/syntax.h"

typedef struct dwt_segment {
    uint32_t marker;
    uint64_t offset;   /* of the marker */
    dwt_reader fields; /* what follows the length; lasts until the source is next used */
} dwt_segment;

/*
 * Reads the segment at *offset, which must end by `end`, and steps over it. Of SOT, SOD and EOC, which end a header,
 * only the marker is read. Those of Part 2 that change what the samples are get an error.
 */
dwt_status dwt_read_segment(dwt_source *source, uint64_t *offset, uint64_t end, dwt_segment *segment);

static inline bool dwt_ends_header(uint32_t marker)
{
    return marker == DWT_SOT || marker == DWT_SOD || marker == DWT_EOC;
}

/* Moves *offset on to the next SOC that a SIZ of the right length follows, or to `end`. */
dwt_status dwt_find_codestream(dwt_source *source, uint64_t *offset, uint64_t end);

/* PPM, PPT, PLT and TLM spread one long list over numbered segments. This is one of them, less its number. */
typedef struct dwt_marker_segment {
    uint64_t offset;
    uint16_t size;
    uint8_t number;
} dwt_marker_segment;

/* Keeps a list of dwt_marker_segment in the order of their numbers. */
dwt_status dwt_note_segment(dwt_source *source, dwt_list *segments, const dwt_segment *segment);

/* Appends their contents to a list of bytes. */
dwt_status dwt_join_segments(dwt_source *source, const dwt_list *segments, dwt_list *bytes);

#endif
