/* Reading one packet's header (T.800 B.10, T.814 B.3), and listing the contributions of its body that are wanted. */
#ifndef DWT_FORMAT_PACKETS_PACKET_READ_H
#define DWT_FORMAT_PACKETS_PACKET_READ_H

#include "lib/format/packets/contributions.h"
#include "lib/format/packets/progression.h"

/* All zeros but for `contributions` and `arena` is one that is ready for a tile's first packet. */
typedef struct dwt_packet_reader {
    dwt_list *contributions;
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
