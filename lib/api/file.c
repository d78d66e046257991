/* The entry points of dwt/file.h. */
#include "lib/decode/file.h"
#include "lib/api/context.h"
#include "lib/base/sized.h"
#include "lib/decode/file_open.h"
#include "lib/format/markers/tile_index.h"

static dwt_status open_file(dwt_context *context, const dwt_input *input, const dwt_file_options *callers_options,
                            dwt_file **file)
{
    dwt_diag *diag = &context->runtime.diag;
    dwt_file_options options = DWT_FILE_DEFAULTS;
    if (!file)
        return dwt_invalid(diag, "the place for the file is NULL");
    *file = NULL;
    if (callers_options)
        DWT_TRY(dwt_copy_in(&options, callers_options, "dwt_file_options", diag));
    return dwt_make_file(dwt_first_worker(context), input, &options, file, diag);
}

dwt_status dwt_file_open(dwt_context *context, const dwt_input *input, const dwt_file_options *options, dwt_file **file)
{
    return DWT_CALL(context, open_file(context, input, options, file));
}

bool dwt_file_tile_part(const dwt_file *file, uint32_t index, dwt_tile_part_info *part)
{
    if (!file || !part || index >= file->parsed.tile_parts)
        return false;
    const dwt_tile_part *found = dwt_tile_part_at(file->parsed.tiles, index + 1);
    *part = (dwt_tile_part_info){found->start, found->end, found->tile,
                                 file->parsed.is_cut && index + 1 == file->parsed.tile_parts};
    return true;
}

void dwt_file_close(dwt_file *file)
{
    dwt_release_file(file);
}
