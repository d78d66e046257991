/* GMLJP2, the other way in which JP2 files are georeferenced. */
#ifndef DWT_CLI_GML_H
#define DWT_CLI_GML_H

#include "cli/metadata/metadata.h"

/* Adds GeoTIFF tags if the box states one grid, on an EPSG system whose order of axes is known. */
void metadata_read_gml(image_metadata *metadata, const dwt_metadata_box *box);

#endif
