/* COM segments (T.800 A.9.2): other people's comments, and the notes in which libdwt records what no box can. */
#ifndef DWT_FORMAT_MARKERS_COMMENTS_H
#define DWT_FORMAT_MARKERS_COMMENTS_H

#include "lib/format/format.h"
#include "lib/format/markers/segments.h"

/* Returns whether the fields of this COM segment are a note, and takes it if so. */
bool dwt_read_note(dwt_reader fields, dwt_notes *notes);

/* Copies the comments of the main header and, if the file's tiles are indexed, those of its tile-parts. */
dwt_status dwt_read_comments(const dwt_parsed_file *file, dwt_source *source, dwt_metadata *metadata);

/* The spec's notes and comments. Their size does not depend on whether the no-data value occurs. */
void dwt_put_comments(dwt_writer *out, const dwt_file_spec *spec);

#endif
