/* From the stretches of bytes that packets give to blocks, to block records whose bytes lie together. */
#ifndef DWT_FORMAT_PIECES_H
#define DWT_FORMAT_PIECES_H

#include "lib/format/list.h"
#include "lib/format/source.h"
#include "lib/plan/job.h"

typedef enum dwt_piece_kind {
    DWT_PIECE_CLASSIC,
    DWT_PIECE_CLEANUP, /* starts an HT set, which takes the place of any before it */
    DWT_PIECE_REFINEMENT,
} dwt_piece_kind;

/* What one length field of a packet header stands for. */
typedef struct dwt_piece {
    uint64_t offset; /* in its packet's body at first; from `base` once it is accepted */
    uint32_t block, length;
    uint8_t kind;
    uint8_t passes;         /* of the block or the HT set, with this piece's */
    uint8_t missing_planes; /* as in dwt_block, so it tells HT sets apart */
    uint8_t segment;        /* classic: the index of its codeword segment */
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
