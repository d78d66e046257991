#include "lib/format/packets/packet_stream.h"

#include "lib/format/packets/packet_single_layer.h"

dwt_status dwt_fail_packet(const dwt_packet_stream *stream, const dwt_packet *packet, dwt_status status,
                           const char *fault)
{
    return dwt_fail_at(stream->source->diag, status, stream->packet_start,
                       "tile %u, packet %" PRIu64 " (component %u, resolution %u, layer %u) at byte %" PRIu64 ": %s",
                       stream->tile, stream->packet_number, packet->component, packet->resolution_index, packet->layer,
                       stream->packet_start, fault);
}

dwt_status dwt_fail_overrun(const dwt_packet_stream *stream, const dwt_packet *packet)
{
    if (stream->part->end == stream->file->input.size)
        return dwt_fail_packet(stream, packet, DWT_ERROR_TRUNCATED, "the file ends before the packet does");
    if (stream->packet_start == stream->part->end)
        return dwt_fail_packet(stream, packet, DWT_ERROR_TRUNCATED, "the tile's data ends before this packet");
    return dwt_fail_packet(stream, packet, DWT_ERROR_CORRUPT, "the packet is longer than its tile-part");
}

/*
 * SOP may come before any packet (T.800 A.8.1). The header is in the tile-part, or in PPM or PPT (A.7.4, A.7.5), and
 * EPH goes where the header does (A.8.2).
 */
dwt_status dwt_read_packet_start(dwt_packet_stream *stream, const dwt_packet *packet, bool wanted)
{
    if (stream->offset < stream->part->end && dwt_source_marker(stream->source, stream->offset) == DWT_SOP)
        stream->offset += DWT_SOP_SIZE;
    if (stream->offset > stream->part->end)
        return dwt_fail_overrun(stream, packet);
    dwt_source *source = stream->packed ? stream->packed : stream->source;
    uint64_t *offset = stream->packed ? &stream->packed_offset : &stream->offset;
    const uint64_t end = stream->packed ? stream->packed->end : stream->part->end;
    dwt_status status = DWT_OK;
    if (!wanted || !dwt_read_single_layer_header(&stream->packets, packet, source, offset))
        status = dwt_read_packet_header(&stream->packets, packet, wanted, source, offset, end);
    if (status == DWT_OK && stream->has_eph) {
        stream->packets.fault = "no EPH marker follows its header";
        status = dwt_source_marker(source, *offset) == DWT_EPH ? DWT_OK : DWT_ERROR_CORRUPT;
        *offset += DWT_MARKER_SIZE;
    }
    DWT_TRY(source->status);
    if (*offset > end)
        return stream->packed ? dwt_fail_packet(stream, packet, DWT_ERROR_TRUNCATED,
                                                "the packed headers end before this packet's does")
                              : dwt_fail_overrun(stream, packet);
    if (status == DWT_ERROR_CORRUPT)
        return dwt_fail_packet(stream, packet, status, stream->packets.fault);
    return status == DWT_OK ? DWT_OK : dwt_out_of_memory(stream->source->diag);
}

bool dwt_can_skip_packets(const dwt_tile_headers *headers)
{
    const dwt_part_body *bodies = headers->bodies.items;
    for (size_t i = 0; i < headers->bodies.count; i++)
        if (!bodies[i].lengths.left && bodies[i].start < bodies[i].end)
            return false;
    return !headers->is_packed;
}
