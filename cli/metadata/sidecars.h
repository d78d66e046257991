/* The files in which map programs keep metadata beside a picture: a world file, NAME.prj and GDAL's NAME.aux.xml. */
#ifndef DWT_CLI_SIDECARS_H
#define DWT_CLI_SIDECARS_H

#include "cli/metadata/metadata.h"

typedef struct sidecar {
    char *path; /* NULL: none is needed */
    text_builder text;
} sidecar;

enum {
    SIDECARS = 2
};

/*
 * Adds what lies beside this input. As in GDAL, an .aux.xml outranks the picture's own, and that outranks the others.
 */
bool sidecars_read(image_metadata *metadata, const char *path, io_report *report);

/* Whether a file of this name belongs to a picture beside it. */
bool is_sidecar_name(const char *path);

/*
 * For an output that has no place for georeferencing. If some came from beside the input, this moves all that it can
 * out of the metadata, into the files that should lie beside `path`.
 */
void sidecars_make(sidecar files[SIDECARS], image_metadata *metadata, const char *path, uint32_t bands);
void sidecars_free(sidecar files[SIDECARS]);

#endif
