/*
 * Clients read a picture in small tiles or windows, mostly row by row. Decoding several at once fills the vector lanes
 * and the threads, and within one tile it saves decoding the blocks at their edges twice.
 */
#ifndef DWT_OPENJP2_READ_AHEAD_H
#define DWT_OPENJP2_READ_AHEAD_H

#include "lib/openjp2/decoder.h"

/* The area to decode for a window that is sure to be followed by the rest of `expected`, row by row. */
grid_rect area_in_rows(const file_decoder *decoder, const plane_set *window, grid_rect expected);

/* The same by a guess from the windows before it, to which this one is added. */
grid_rect area_by_guess(file_decoder *decoder, const plane_set *window);

/*
 * Fills the planes from what is kept, or else by decoding `area`, which holds theirs. They need not be aligned if they
 * have the types of a tile's data.
 */
bool fetch_window(file_decoder *decoder, const plane_set *window, grid_rect area);

/* After a change in what a decode gives. */
void forget_read_ahead(read_ahead *ahead);

#endif
