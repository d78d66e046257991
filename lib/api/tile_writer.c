/* The entry points of dwt/tile_writer.h. */
#include "lib/encode/tile_writer.h"

#include <stdlib.h>

#include "lib/api/context.h"

static dwt_status open_writer(dwt_runtime *runtime, const dwt_image *picture, const dwt_encode_options *options,
                              const dwt_tile_writer_options *writer_options, dwt_tile_writer **result)
{
    if (!result)
        return dwt_invalid(&runtime->diag, "the place for the writer is NULL");
    *result = NULL;
    dwt_tile_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return dwt_out_of_memory(&runtime->diag);
    writer->arena.limit = runtime->memory_limit;
    const dwt_status status = dwt_start_tile_writer(writer, runtime, picture, options, writer_options);
    if (status == DWT_OK) {
        *result = writer;
        return DWT_OK;
    }
    dwt_blame_limit(&writer->arena, &runtime->diag);
    dwt_tile_writer_free(writer);
    return status;
}

dwt_status dwt_tile_writer_open(dwt_context *context, const dwt_image *picture, const dwt_encode_options *options,
                                const dwt_tile_writer_options *writer_options, dwt_tile_writer **writer)
{
    return DWT_CALL(context, open_writer(&context->runtime, picture, options, writer_options, writer));
}

dwt_status dwt_tile_writer_add(dwt_context *context, dwt_tile_writer *writer, const dwt_image *tiles, size_t count)
{
    return DWT_CALL(context, !count              ? DWT_OK
                             : !writer || !tiles ? dwt_invalid(&context->runtime.diag, "the writer or tiles are NULL")
                                                 : dwt_add_tiles(writer, &context->scheduler, tiles, count));
}

void dwt_tile_writer_free(dwt_tile_writer *writer)
{
    if (writer)
        dwt_arena_release(&writer->arena);
    free(writer);
}
