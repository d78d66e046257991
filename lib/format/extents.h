/* Fetching many small parts of a file in few reads. */
#ifndef DWT_FORMAT_EXTENTS_H
#define DWT_FORMAT_EXTENTS_H

#include "lib/format/source.h"
#include "lib/plan/job.h"

/*
 * Copies each extent to its place in `target`, and reorders them. Neighbours share a read. If `most_reads` is not 0,
 * the smallest gaps are read too until that many are enough, as far as no gap is larger than 4 MiB.
 */
dwt_status dwt_read_extents(dwt_source *source, dwt_byte_extent *extents, size_t count, uint32_t most_reads,
                            uint8_t *target);

#endif
