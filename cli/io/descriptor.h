/* Whole transfers on file descriptors. On failure errno says why. */
#ifndef DWT_CLI_IO_DESCRIPTOR_H
#define DWT_CLI_IO_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool write_all(int descriptor, const void *bytes, size_t size);
bool write_all_at(int descriptor, uint64_t offset, const void *bytes, size_t size);
bool read_all_at(int descriptor, uint64_t offset, void *bytes, size_t size);

/* From each one's present position to the end of `from`. */
bool copy_all(int from, int to);

/* A nameless file under $TMPDIR that stands in for a pipe, or -1. */
int open_spool(void);

#endif
