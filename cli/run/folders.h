/* The folders that a run writes into. */
#ifndef DWT_CLI_RUN_FOLDERS_H
#define DWT_CLI_RUN_FOLDERS_H

#include "cli/run/batch_file.h"

/* Makes the folders that lead to a file's output, each no more open than the input's. On failure errno says why. */
bool make_output_folders(const batch_file *file);

/* Removes what dead runs have left in the folders of the list's outputs. */
void sweep_output_folders(const file_list *list);

#endif
