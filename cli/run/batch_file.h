/* The inputs of a folder run, each with its output. */
#ifndef DWT_CLI_RUN_BATCH_FILE_H
#define DWT_CLI_RUN_BATCH_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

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

#endif
