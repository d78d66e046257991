/* What a tile-part's header shares with the main one. */
#ifndef DWT_FORMAT_MARKERS_MAIN_HEADER_WRITE_H
#define DWT_FORMAT_MARKERS_MAIN_HEADER_WRITE_H

#include "lib/format/bytes.h"
#include "lib/format/format.h"

/* COD, QCD and whatever else states a coding in full: the spec's own, or a tile's that overrides it. */
void dwt_put_coding(dwt_writer *out, const dwt_file_spec *spec, const dwt_tile_coding *coding);

#endif
