/* Decoding one rectangle of the picture, with OpenJPEG's rules for a file that is cut. */
#ifndef DWT_OPENJP2_WINDOW_H
#define DWT_OPENJP2_WINDOW_H

#include "lib/openjp2/decoder.h"

/* Whether every component has the levels that are to be dropped. */
bool check_reduce(const file_decoder *decoder, uint32_t reduce);

/* Starts a call that may read: takes its stream, and finds the tiles if that is still to do. */
bool begin_reading(file_decoder *decoder, opj_stream_t *stream);

/* The decoder's components, in the types of a tile's data and without size or samples. For free(). */
dwt_plane *new_planes(const file_decoder *decoder);

/* Fails in strict mode, and otherwise warns, if the file has been cut in or before this tile. */
bool check_tile(file_decoder *decoder, uint32_t tile);

/* The planes must be aligned. */
bool decode_window(file_decoder *decoder, const plane_set *window);

/* The same without a message, for a window that was not asked for. It succeeds only if nothing is missing. */
bool try_window(file_decoder *decoder, const plane_set *window);

#endif
