/*
 * Tags as files hold them. libtiff hands over only the tags that it has been told of, and converts their types, so
 * metadata is read and written here.
 */
#ifndef DWT_CLI_DIRECTORY_H
#define DWT_CLI_DIRECTORY_H

#include "cli/metadata/tags.h"

/* The offset of the first directory of a TIFF or BigTIFF structure; 0 if it is not one. */
uint64_t directory_first(dwt_bytes file);

/* Whether the file ends before its first directory does, or before any value of that. */
bool directory_is_cut(dwt_bytes file);

/* Adds the tags of these kinds from a directory and from its Exif and GPS ones. Returns the kinds passed over. */
uint32_t directory_read(tag_list *list, dwt_bytes file, uint64_t offset, uint32_t kinds);

/*
 * The tags of these kinds, as a directory that will stand at the even `offset` of a file.
 * The caller frees the bytes. There are none if there is no such tag, or no memory.
 */
dwt_bytes directory_write(tag_list *list, uint32_t kinds, uint64_t offset, bool bigtiff, bool big_endian);

/* The same in the machine's byte order after a TIFF header, which is how Exif and GeoJP2 begin. */
dwt_bytes directory_write_file(tag_list *list, uint32_t kinds);

#endif
