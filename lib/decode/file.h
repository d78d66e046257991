/* An open file: the parsed headers that every decode of it starts from. */
#ifndef DWT_DECODE_FILE_H
#define DWT_DECODE_FILE_H

#include <stdatomic.h>

#include "dwt/file.h"
#include "lib/decode/device_bytes.h"

struct dwt_file {
    atomic_size_t users; /* the caller, and each decode in flight */
    dwt_arena arena;
    dwt_parsed_file parsed; /* never changed once it is open: a decode works on a copy */
    uint32_t device;        /* that has parsed.device_bytes */
    dwt_device_bytes copy;  /* the file's own; all zeros if it has none */
};

/* Both accept NULL. The last release frees it. */
void dwt_retain_file(dwt_file *file);
void dwt_release_file(dwt_file *file);

#endif
