/*
 * Clients read a picture in small tiles or windows, mostly row by row. Decoding several at once fills the vector lanes
 * and the threads, and within one tile it saves decoding the blocks at their edges twice.
 */
#ifndef DWT_OPENJP2_READ_AHEAD_H
#define DWT_OPENJP2_READ_AHEAD_H

#include "lib/openjp2/decoder.h"

/* Notes that the client wants this window, and guesses from those before it what it will want next. */
grid_rect guess_what_follows(file_decoder *decoder, grid_rect window);

/*
 * Fills the planes, which need not be aligned if they have the types of a tile's data. `expected` holds their area, and
 * what follows that in it may be decoded too.
 */
bool fetch_window(file_decoder *decoder, const plane_set *window, grid_rect expected);

/* After a change in what a decode gives. */
void forget_read_ahead(read_ahead *ahead);

#endif
