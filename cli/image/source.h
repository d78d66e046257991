/* An input file, mapped whole. Only the pages that are touched cost anything. A pipe is spooled first. */
#ifndef DWT_CLI_SOURCE_H
#define DWT_CLI_SOURCE_H

#include "cli/image/report.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct io_source {
    int descriptor;
    const uint8_t *bytes;
    size_t size; /* never 0 */
    struct stat identity;
} io_source;

/* "-" is standard input. After a failure there is nothing to close. */
bool source_open(io_source *source, const char *path, io_report *report);
/* The same for a descriptor, which the source then owns. */
bool source_adopt(io_source *source, int descriptor, io_report *report);
void source_close(io_source *source);

/* Takes the pages touched so far out of the process; they come back if touched again. */
void source_forget_pages(const io_source *source);

/* Copies without touching the mapping, which is cheaper than faulting it in and keeps the process small. */
bool source_read(const io_source *source, uint64_t offset, void *bytes, size_t size, io_report *report);

bool source_starts_with(const io_source *source, const char *magic, size_t size);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
