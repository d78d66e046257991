/* What the headers of one tile's tile-parts say, taken together. */
#ifndef DWT_FORMAT_MARKERS_TILE_HEADERS_H
#define DWT_FORMAT_MARKERS_TILE_HEADERS_H

#include "lib/format/markers/tile_index.h"

/* The packets of one tile-part. */
typedef struct dwt_part_body {
    uint64_t start, end;
    dwt_reader lengths; /* the entries of PLT, if they were asked for and add up to the body */
} dwt_part_body;

typedef struct dwt_tile_headers {
    const dwt_tile_coding *coding;
    dwt_list bodies; /* of dwt_part_body */
    dwt_list packed; /* the bytes of the packet headers, if `is_packed` */
    bool is_packed;
    bool is_in_sequence; /* the parts are numbered 0, 1, 2 and so on, so none is missing from among them */
} dwt_tile_headers;

/* After a failure, `headers` describes the tile-parts before the bad one. */
dwt_status dwt_read_tile_headers(const dwt_parsed_file *file, uint32_t tile, bool wants_lengths, dwt_source *source,
                                 dwt_tile_headers *headers);

/* Whether a partial decode may go on after this failure. */
static inline bool dwt_is_loss(dwt_status status)
{
    return status == DWT_ERROR_CORRUPT || status == DWT_ERROR_TRUNCATED;
}

/* The next entry of PLT. */
static inline uint64_t dwt_get_packet_length(dwt_reader *lengths)
{
    uint64_t length = 0;
    uint32_t byte;
    do {
        byte = dwt_get(lengths, 1);
        length = DWT_MIN(length, UINT32_MAX) << 7 | (byte & 0x7F);
    } while (byte & 0x80);
    return length;
}

#endif
