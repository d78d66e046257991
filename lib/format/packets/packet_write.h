/* Writing one packet's header (T.800 B.10, T.814 B.3), and listing the block bytes that make its body. */
#ifndef DWT_FORMAT_PACKETS_PACKET_WRITE_H
#define DWT_FORMAT_PACKETS_PACKET_WRITE_H

#include "lib/base/list.h"
#include "lib/format/bytes.h"
#include "lib/format/packets/progression.h"
#include "lib/plan/job.h"

typedef struct dwt_packet_writer {
    dwt_job *job;        /* its assembly takes the runs */
    dwt_writer literals; /* takes the headers */
    dwt_list spare;      /* bytes for the tag trees of a precinct with one layer */
    uint64_t body_size;  /* of the last packet */
} dwt_packet_writer;

/* The most header bytes that one of the component's blocks can cause, over all layers. */
uint64_t dwt_block_header_bound(const dwt_tile_component *component, uint32_t layers);

/* Returns false if memory runs out. */
bool dwt_write_packet_header(dwt_packet_writer *writer, const dwt_packet *packet);

#endif
