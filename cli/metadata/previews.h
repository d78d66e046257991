/* Copies of the whole picture inside its metadata, which must not leave with a window of it. */
#ifndef DWT_CLI_PREVIEWS_H
#define DWT_CLI_PREVIEWS_H

#include "cli/metadata/metadata.h"

/* Removes thumbnails, and whatever is opaque and large enough to hide one. */
void metadata_remove_previews(image_metadata *metadata);

#endif
