/*
 * Remembers what a file's packet headers say, so that a later window parses none of them again. Tiles are indexed as
 * they are used, each under its own lock, and past a limit of memory those not lately used are forgotten.
 *
 * It is only a cache. A tile that is damaged, too large, or of a rare kind is left to the plain reader.
 */
#ifndef DWT_FORMAT_PACKETS_PACKET_INDEX_H
#define DWT_FORMAT_PACKETS_PACKET_INDEX_H

#include "lib/format/format.h"
#include "lib/format/source.h"

/* For a file of so many tiles. NULL if memory runs out. */
dwt_packet_index *dwt_packet_index_new(uint32_t tiles, uint64_t most_bytes);
/* Accepts NULL. */
void dwt_packet_index_free(dwt_packet_index *index);

/* As dwt_read_tile(), from file->packets. Unless *was_indexed, the job is still to be read. */
dwt_status dwt_select_from_index(const dwt_parsed_file *file, uint32_t tile, const dwt_selection *selection,
                                 uint32_t layers, dwt_job *job, dwt_source *source, bool *was_indexed);

#endif
