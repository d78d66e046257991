/* Reading one packet's header (T.800 B.10, T.814 B.3), and listing the pieces of its body that are wanted. */
#ifndef DWT_FORMAT_PACKET_READ_H
#define DWT_FORMAT_PACKET_READ_H

#include "lib/format/pieces.h"
#include "lib/format/progression.h"

/* All zeros but for `pieces` and `arena` is one that is ready for a tile's first packet. */
typedef struct dwt_packet_reader {
    dwt_list *pieces;
    dwt_arena *arena;
    dwt_list nodes;     /* the newest stock of tag tree nodes */
    uint64_t body_size; /* of the last packet */
    const char *fault;  /* why the last call gave DWT_ERROR_CORRUPT */
} dwt_packet_reader;

/*
 * Reads the header at *offset and steps over it. If that leads past `end`, the header was cut and the status means
 * nothing. Records no message, as the caller knows better where the packet is.
 */
dwt_status dwt_read_packet_header(dwt_packet_reader *reader, const dwt_packet *packet, bool wanted, dwt_source *source,
                                  uint64_t *offset, uint64_t end);

#endif
