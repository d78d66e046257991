/* File names. Those that are returned without `const` are for the caller to free, and NULL if memory ran out. */
#ifndef DWT_CLI_IO_PATHS_H
#define DWT_CLI_IO_PATHS_H

#include <stdbool.h>
#include <stdint.h>

const char *path_name(const char *path);

/* The folder that holds it: "." if it names none. */
char *path_folder(const char *path);

/* Where it leads, even if nothing is there. On failure errno says why. */
char *path_behind_links(const char *path);

/* After the last dot of the name; "" if there is none. */
const char *path_extension(const char *path);

/* NAME_number.EXT, but "-" stays as it is. */
char *path_numbered(const char *path, uint32_t number);

/* With another extension. */
char *path_retyped(const char *path, const char *extension);

/* `relative` under `folder`, with another extension. */
char *path_under(const char *folder, const char *relative, const char *extension);

#endif
