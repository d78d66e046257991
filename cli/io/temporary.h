/*
 * The hidden file in which an output is written. Each has a name that no other process will ever use, so a run can
 * only give its target what it wrote itself, with or without working locks.
 */
#ifndef DWT_CLI_IO_TEMPORARY_H
#define DWT_CLI_IO_TEMPORARY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>
#include <sys/types.h>

/* Why a name that was free when a folder run began is not to be touched. */
#define TAKEN_MEANWHILE                                                                                                \
    "another run has just written it, or another input whose name this file system takes for the same"

typedef struct temporary_file {
    char *path, *target;
    bool may_replace;            /* a file that has the target's name by the time that this is complete */
    bool is_synced;              /* its bytes are on the disk */
    struct temporary_file *next; /* of the same conversion */
    LIST_ENTRY(temporary_file) link;
} temporary_file;

/* Call before any thread starts. From then on, a signal that ends the process first removes all temporary files. */
void temporaries_watch_signals(void);

/* Creates one beside the target, open to read and write. NULL on failure, and errno says why. */
temporary_file *temporary_create(const char *target, mode_t mode, int *descriptor);

/*
 * Gives each file of a chain its target's name, in order, and frees them. A signal comes before all or after all. After
 * a failure the rest are removed, and the message, for the caller to free, says why; otherwise it is NULL.
 */
bool temporaries_rename(temporary_file *first, char **message);

void temporaries_remove(temporary_file *first);

/* Removes what dead processes have left in a folder, looking at no more than `most_entries` of it. */
void temporaries_sweep(const char *folder, size_t most_entries);

#endif
