/* A place among a tile's packets (T.800 B.9), which may run over several tile-parts. */
#ifndef DWT_FORMAT_PACKETS_PACKET_STREAM_H
#define DWT_FORMAT_PACKETS_PACKET_STREAM_H

#include "lib/format/markers/tile_headers.h"
#include "lib/format/packets/packet_read.h"

typedef struct dwt_packet_stream {
    const dwt_parsed_file *file;
    uint32_t tile;
    bool has_eph;
    dwt_source *source;
    dwt_packet_reader packets;
    uint64_t packet_number;

    dwt_part_body *part, *last_part;
    uint64_t offset, packet_start;

    dwt_source *packed; /* the headers, if they are not in front of their bodies */
    uint64_t packed_offset;
} dwt_packet_stream;

/* Returns whether the tile has more packets. With packed headers, an empty packet takes no byte of a tile-part. */
static inline bool dwt_find_next_packet(dwt_packet_stream *stream)
{
    while (stream->offset == stream->part->end && stream->part < stream->last_part)
        stream->offset = (++stream->part)->start;
    return stream->offset < stream->part->end || (stream->packed && stream->packed_offset < stream->packed->end);
}

/* Reads all that comes before the packet's body, and leaves the offset there. The body may not fit the tile-part. */
dwt_status dwt_read_packet_start(dwt_packet_stream *stream, const dwt_packet *packet, bool wanted);

/* These say where the packet is. The second is for one that needs more bytes than its tile-part has left. */
dwt_status dwt_fail_packet(const dwt_packet_stream *stream, const dwt_packet *packet, dwt_status status,
                           const char *fault);
dwt_status dwt_fail_overrun(const dwt_packet_stream *stream, const dwt_packet *packet);

/*
 * A header can be read only after those of the precinct's earlier layers. So PLT lets packets be skipped only if every
 * tile-part has it.
 */
bool dwt_can_skip_packets(const dwt_tile_headers *headers);

#endif
