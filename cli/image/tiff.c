/* TIFF, as one of the formats. */
#include "cli/image/tiff_file.h"

static bool recognise(const io_source *source)
{
    return source_starts_with(source, "II*\0", 4) || source_starts_with(source, "MM\0*", 4) ||
           source_starts_with(source, "II+\0", 4) || source_starts_with(source, "MM\0+", 4);
}

const image_format format_tiff = {.name = "TIFF",
                                  .recognise = recognise,
                                  .measure = tiff_measure,
                                  .open_reader = tiff_open_reader,
                                  .turn_page = tiff_turn_page,
                                  .read_metadata = tiff_read_metadata,
                                  .close_reader = tiff_close_reader,
                                  .holds = KINDS_OF_TAGS | KIND_BAND_ROLES | KIND_COMMENT | KIND_PALETTE | KIND_MAXIMUM,
                                  .access = SINK_ANY_ORDER,
                                  .open_writer = tiff_open_writer,
                                  .close_writer = tiff_close_writer};
