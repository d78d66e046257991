/* Metadata, to and from the tuple that libdwt._metadata packs. */
#ifndef PYTHON_CORE_METADATA_H
#define PYTHON_CORE_METADATA_H

#include "python/core/core.h"

/* The result points into the tuple. Returns false with an exception. */
bool metadata_unpack(dwt_metadata *metadata, PyObject *packed);
void metadata_release(dwt_metadata *metadata);

/* The bytes that it adds to a file, roughly. */
size_t metadata_size(const dwt_metadata *metadata);

PyObject *metadata_pack(const dwt_metadata *metadata);

#endif
