/* Group and others get no more rights to an output than to its input, or to the file that it replaces. */
#ifndef DWT_CLI_IO_RIGHTS_H
#define DWT_CLI_IO_RIGHTS_H

#include "cli/io/source.h"

/* Call before any thread starts: the umask can be read only by changing it. */
void rights_start(void);

/* The mode to create a folder with, whose files are made from those of `model`. */
mode_t rights_of_folder(const struct stat *model);

/* The mode to create an output with. `replaced` may be NULL. */
mode_t rights_at_first(const io_source *input, const struct stat *replaced);

/* Gives the new file what it may have beyond that. A file system without modes is no failure. */
void rights_settle(int descriptor, const io_source *input, const char *target, const struct stat *replaced);

#endif
