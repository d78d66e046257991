/*
 * GDAL's metadata: named items of a data set and of its bands. It keeps them in a TIFF's tag, in a JP2's xml box, and
 * in NAME.aux.xml, each with its own form of XML. Here the tag is the one that is held.
 */
#ifndef DWT_CLI_GDAL_H
#define DWT_CLI_GDAL_H

#include "cli/metadata/metadata.h"
#include "cli/metadata/xml.h"
#include "dwt/decode.h"

bool gdal_is_box(const dwt_metadata_box *box);

/* Adds the items of such a box. Returns whether the tag now holds all that the box does. */
bool gdal_absorb_box(image_metadata *metadata, const dwt_metadata_box *box);

/* Adds GDAL's xml box for the data set's items, unless there is one. */
void gdal_add_box(image_metadata *metadata);

/* Adds what the root of an .aux.xml says. Returns the kinds that it had. */
uint32_t gdal_read_aux(image_metadata *metadata, const xml_element *root);

/* An .aux.xml for a picture of so many bands. Returns the kinds that it holds whole. */
uint32_t gdal_write_aux(FILE *stream, image_metadata *metadata, uint32_t bands);

/* Drops statistics that are no longer true, and lets each band's items follow it. */
void gdal_fit_part(image_metadata *metadata, const dwt_decode_options *options);

#endif
