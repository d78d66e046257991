/* A file that is opened once and decoded many times: windows of a slide, or the frames of a data set. */
#ifndef DWT_FILE_H
#define DWT_FILE_H

#include "dwt/decode.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dwt_file_options {
    size_t struct_size;
    uint64_t max_index_memory; /* for what its packet headers say, about 40 bytes a block and layer; 0: 256 MiB */
    bool partial;              /* as in dwt_decode_options, for opening it and for every decode of it */
    /*
     * Keep a copy of the bytes on the context's GPU, so that none crosses the bus again. The input is not read again.
     * Of files joined end to end only the page's is copied; of a JPX, all of it. max_memory does not count the copy.
     */
    bool copy_to_device;
    /* Open a file that is cut or lacks tiles. A decode that is not partial then fails only if it needs what is lost. */
    bool may_be_cut;
    /* dwt_decode() calls read_at only on the thread that called it. A batch may still use others. */
    bool reads_on_caller;
} dwt_file_options;

// clang-format off
#define DWT_FILE_DEFAULTS {sizeof(dwt_file_options), 0, false, false, false, false}
// clang-format on

/*
 * Reads the headers and finds the tiles. NULL options mean the defaults. Put the file in dwt_input.file, and any call
 * that reads takes it; each packet header is then parsed only once.
 *
 * The file outlives the context, and any number of threads and contexts may use it at once. The input's bytes, callback
 * and pages must last until it is closed, and a callback must allow calls from several threads.
 */
DWT_API dwt_status dwt_file_open(dwt_context *context, const dwt_input *input, const dwt_file_options *options,
                                 dwt_file **file);

/* This struct will not grow. */
typedef struct dwt_tile_part_info {
    uint64_t start, end; /* its offsets from SOT on, as far as the file goes */
    uint32_t tile;
    bool is_unfinished; /* it is the last, and the codestream has no end marker */
} dwt_tile_part_info;

/* Describes a tile-part by its place in the file, from 0. False past the last. */
DWT_API bool dwt_file_tile_part(const dwt_file *file, uint32_t index, dwt_tile_part_info *part);

/* A decode that has begun goes on to its end, and needs the input's bytes until then. Accepts NULL. */
DWT_API void dwt_file_close(dwt_file *file);

#ifdef __cplusplus
}
#endif

#endif
