/* From the contributions that packets make to code-blocks, to block records whose bytes lie together. */
#ifndef DWT_FORMAT_PACKETS_CONTRIBUTIONS_H
#define DWT_FORMAT_PACKETS_CONTRIBUTIONS_H

#include "lib/base/list.h"
#include "lib/format/format.h"
#include "lib/format/source.h"

/* A code-block's contribution to a packet (T.800 B.10), or the part of it that one length field stands for. */
typedef struct dwt_contribution {
    /*
     * A record of these bytes alone, but for `passes`, which counts the earlier ones of the block or HT set too.
     * Its offset is in the packet's body at first, and from `base` once it is accepted. first_detail numbers its
     * codeword segment from 1, and missing_planes tells HT sets apart.
     */
    dwt_block part;
    uint32_t block;
    bool continues; /* if not, it takes the place of whatever the block had */
} dwt_contribution;

typedef struct dwt_contributions {
    dwt_job *job;
    const dwt_parsed_file *file;
    dwt_list list; /* of dwt_contribution; those of one block are in the order of their passes */
    size_t accepted;
    uint64_t base; /* an offset in the file that none starts before */
    uint64_t span; /* from there to the end of the last */
    uint64_t bytes;
    bool scattered; /* some block's contributions do not touch */
} dwt_contributions;

/* Adds the newest to their blocks' records, as far as they lie within `size` bytes of the body at `offset`. */
void dwt_accept_contributions(dwt_contributions *contributions, uint64_t offset, uint64_t size);

/* Sets the job's coded bytes and segment lengths. */
dwt_status dwt_finish_contributions(dwt_contributions *contributions, dwt_source *source);

#endif
