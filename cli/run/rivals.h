/* Inputs that would get the same output. */
#ifndef DWT_CLI_RUN_RIVALS_H
#define DWT_CLI_RUN_RIVALS_H

#include "cli/command.h"
#include "cli/run/batch_file.h"

/* Takes the whole list in order. Notes which outputs exist, and the rivals of every file. False if memory runs out. */
bool find_rivals(file_list *list, const cli_settings *settings);

#endif
