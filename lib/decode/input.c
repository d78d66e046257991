#include "lib/decode/input.h"

#include "lib/base/sized.h"
#include "lib/format/boxes/page_boxes.h"

dwt_status dwt_copy_in_input(dwt_input *input, const dwt_input *callers, dwt_diag *diag)
{
    *input = (dwt_input)DWT_INPUT_DEFAULTS;
    DWT_TRY(dwt_copy_in(input, callers, "dwt_input", diag));
    if (input->size && !input->data && !input->read_at)
        return dwt_invalid(diag, "the input has neither data nor read_at");
    if (input->pages ? input->pages->file_size != input->size : input->page > 0)
        return dwt_invalid(diag, "a page needs what dwt_pages_find() gave for the same file");
    if (input->pages && input->page >= input->pages->list.count)
        return dwt_invalid(diag, "there is no page %u: they run from 0 to %zu", input->page,
                           input->pages->list.count - 1);
    return DWT_OK;
}

static dwt_status check_options(const dwt_decode_options *options, dwt_diag *diag)
{
    const dwt_render render = options->render;
    if ((unsigned)render > DWT_RENDER_AS_CODED)
        return dwt_invalid(diag, "%d is not a valid render", (int)render);
    if (options->component_count && (!options->components || options->component_count > DWT_MAX_COMPONENTS))
        return dwt_invalid(diag, "the list of components is NULL, or longer than %d", DWT_MAX_COMPONENTS);
    if ((unsigned)options->no_data.rule > DWT_NO_DATA_BLEND)
        return dwt_invalid(diag, "%d is not a valid rule for no-data", (int)options->no_data.rule);
    if (options->assume_colour && options->assume_colour != DWT_COLOUR_RGB && options->assume_colour != DWT_COLOUR_YCC)
        return dwt_invalid(diag, "only RGB or YCC can be assumed");
    if ((unsigned)options->colour > DWT_COLOUR_RGB)
        return dwt_invalid(diag, "colours are converted only to grey or RGB");
    if ((options->colour || options->straighten_alpha) && render != DWT_RENDER_PICTURE)
        return dwt_invalid(diag, "colour and straighten_alpha need DWT_RENDER_PICTURE");
    if (options->bits && options->bits != 8 && options->bits != 16)
        return dwt_invalid(diag, "%u bits: only 8 or 16 can be asked for", options->bits);
    if (options->bits && render != DWT_RENDER_PICTURE && render != DWT_RENDER_AS_CODED)
        return dwt_invalid(diag, "bits needs DWT_RENDER_PICTURE or DWT_RENDER_AS_CODED");
    return DWT_OK;
}

dwt_status dwt_open_input(dwt_parsed_file *file, dwt_decode_options *options, const dwt_input *input,
                          const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag)
{
    dwt_input source;
    DWT_TRY(dwt_copy_in_input(&source, input, diag));
    *options = (dwt_decode_options)DWT_DECODE_DEFAULTS;
    if (callers)
        DWT_TRY(dwt_copy_in(options, callers, "dwt_decode_options", diag));
    DWT_TRY(check_options(options, diag));
    DWT_TRY(dwt_open_file(file, &source, options->partial, arena, diag));
    dwt_assume_colour(&file->picture, options->assume_colour);
    return DWT_OK;
}
