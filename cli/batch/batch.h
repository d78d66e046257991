/* --output-dir: many files, shared among worker threads, GPUs and the ranks of a cluster job. */
#ifndef DWT_CLI_BATCH_H
#define DWT_CLI_BATCH_H

#include "cli/convert.h"

typedef struct batch_file {
    char *input, *output;
    uint64_t size;
    dev_t device;
    ino_t inode;
    bool exists; /* the output does, and is only to be verified */
} batch_file;

typedef struct file_list {
    batch_file *files;
    size_t count, capacity;
    size_t failed, skipped;
} file_list;

exit_status convert_many(cli_settings *settings, const cli_converter *converter);

/*
 * Lists what this shard has left to do, in the order of the outputs. Files that cannot be done are reported and
 * counted. False only if the list is incomplete.
 */
bool file_list_gather(file_list *list, const cli_settings *settings, const cli_converter *converter);
void file_list_free(file_list *list);

/* Settles --shard auto from the launcher's environment. */
exit_status find_rank(cli_settings *settings);

/* Settles the GPUs that this process will use; the list then has at least one. `probe` is any worker. */
bool choose_gpus(cli_settings *settings, cli_worker *probe);

#endif
