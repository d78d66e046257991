/* An input file, mapped whole. Only the pages that are touched cost anything. A pipe is spooled first. */
#ifndef DWT_CLI_IO_SOURCE_H
#define DWT_CLI_IO_SOURCE_H

#include "cli/io/report.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct io_source {
    int descriptor;
    const uint8_t *bytes;
    size_t size;     /* never 0 */
    uint64_t origin; /* of the bytes in the file: not 0 for a part of it */
    struct stat identity;
} io_source;

/* "-" is standard input. After a failure there is nothing to close. */
bool source_open(io_source *source, const char *path, io_report *report);
/* The same for a descriptor, which the source then owns. */
bool source_adopt(io_source *source, int descriptor, io_report *report);
void source_close(io_source *source);

/* A view of the bytes from `start` to `end`, which lasts as long as the source and is not to be closed. */
io_source source_part(const io_source *source, uint64_t start, uint64_t end);

/* Fails if the file has been written to since it was opened, since what was read may be of neither version. */
bool source_check_unchanged(const io_source *source, io_report *report);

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
