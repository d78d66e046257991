/* From the stretches of bytes that packets give to blocks, to block records whose bytes lie together. */
#ifndef DWT_FORMAT_PIECES_H
#define DWT_FORMAT_PIECES_H

#include "lib/format/list.h"
#include "lib/format/source.h"
#include "lib/plan/job.h"

/* What one length field of a packet header stands for. */
typedef struct dwt_piece {
    /*
     * A record of these bytes alone, but for `passes`, which counts the earlier ones of the block or HT set too.
     * Its offset is in the packet's body at first, and from `base` once it is accepted. first_detail numbers its
     * codeword segment from 1, and missing_planes tells HT sets apart.
     */
    dwt_block part;
    uint32_t block;
    bool continues; /* if not, it takes the place of whatever the block had */
} dwt_piece;

typedef struct dwt_pieces {
    dwt_job *job;
    dwt_list list; /* of dwt_piece, in the file's order */
    size_t accepted;
    uint64_t base; /* the offset in the file of the tile's first packet */
    uint64_t bytes;
    bool scattered; /* some block's pieces do not touch */
} dwt_pieces;

/* Adds the newest pieces to their blocks' records, as far as they lie within `size` bytes of the body at `offset`. */
void dwt_accept_pieces(dwt_pieces *pieces, uint64_t offset, uint64_t size);

/* Sets the job's coded bytes and segment lengths. */
dwt_status dwt_finish_pieces(dwt_pieces *pieces, dwt_source *source);

#endif
