/*
 * The fast path for the usual packet: its precinct has no other layer, and each block has one length, which is to say
 * one HT cleanup pass or one classic segment. Such a packet leaves nothing behind, so these functions simply give up
 * on anything else, with no effect, and the general ones start again from its first bit.
 */
#ifndef DWT_FORMAT_PACKETS_PACKET_SINGLE_LAYER_H
#define DWT_FORMAT_PACKETS_PACKET_SINGLE_LAYER_H

#include "lib/format/packets/packet_read.h"
#include "lib/format/packets/packet_write.h"

/* Only for a packet whose blocks are all wanted. Steps over the header, but does not check where that ends. */
bool dwt_read_single_layer_header(dwt_packet_reader *reader, const dwt_packet *packet, dwt_source *source,
                                  uint64_t *offset);

bool dwt_write_single_layer_header(dwt_packet_writer *writer, const dwt_packet *packet);

#endif
