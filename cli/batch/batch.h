/* --output-dir: many files, shared among worker threads, GPUs and the ranks of a cluster job. */
#ifndef DWT_CLI_BATCH_H
#define DWT_CLI_BATCH_H

#include "cli/convert.h"

typedef struct batch_file {
    char *input, *output;
    uint64_t size;
    dev_t device;
    ino_t inode;
    unsigned depth;    /* how many folders lead from the operand to it; 0 if it is one */
    const char *rival; /* another input that would get one of its outputs; or NULL */
    bool is_wanted;    /* by this shard */
    /* The output, or else the first numbered one, as the run finds it. An inode of 0: it may be shared on purpose. */
    bool had_output;
    dev_t output_device;
    ino_t output_inode;
} batch_file;

typedef struct file_list {
    batch_file *files;
    size_t count, capacity;
    size_t failed;
} file_list;

exit_status convert_many(cli_settings *settings, const cli_converter *converter);

/*
 * Lists what this shard has to do, in the order of the outputs. Files that cannot be done are reported and
 * counted. False only if the list is incomplete.
 */
bool file_list_gather(file_list *list, const cli_settings *settings, const cli_converter *converter);
void file_list_free(file_list *list);

/* Takes the whole list in order. Notes which outputs exist, and the rivals of every file. False if memory runs out. */
bool find_rivals(file_list *list, const cli_settings *settings);

/* Makes the folders that lead to a file's output, each no more open than the input's. On failure errno says why. */
bool make_output_folders(const batch_file *file);

/* Removes what dead runs have left in the folders of the list's outputs. */
void sweep_output_folders(const file_list *list);

/* Settles --shard auto from the launcher's environment. */
exit_status find_rank(cli_settings *settings);

/* Settles the GPUs that this process will use; the list then has at least one. `probe` is any worker. */
bool choose_gpus(cli_settings *settings, cli_worker *probe);

#endif
