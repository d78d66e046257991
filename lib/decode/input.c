#include "lib/decode/input.h"

#include "lib/base/sized.h"
#include "lib/decode/file.h"
#include "lib/format/boxes/page_boxes.h"
#include "lib/schedule/image.h"

/* An empty one if the caller's is not valid, which is reported when it is opened. */
static dwt_input peek_at(const dwt_input *callers)
{
    dwt_input input = DWT_INPUT_DEFAULTS;
    dwt_diag ignored;
    ignored.status = DWT_OK;
    return dwt_copy_in(&input, callers, "dwt_input", &ignored) == DWT_OK ? input : (dwt_input)DWT_INPUT_DEFAULTS;
}

dwt_file *dwt_file_of_input(const dwt_input *callers)
{
    return peek_at(callers).file;
}

void dwt_add_input_to_workload(const dwt_input *callers, dwt_workload *work)
{
    const dwt_input input = peek_at(callers);
    const bool is_bare = !input.file && input.data && input.memory == DWT_MEMORY_DEVICE;
    work->reads_device |= is_bare;
    work->on_device |= is_bare || (input.file && input.file->parsed.device_bytes);
}

dwt_status dwt_await_input(dwt_worker *first, const dwt_input *callers)
{
    dwt_workload work = {0};
    dwt_add_input_to_workload(callers, &work);
    if (!work.reads_device)
        return DWT_OK;
    DWT_TRY(dwt_select_backend(first, &work));
    return dwt_await_stream(first);
}

dwt_status dwt_copy_in_input(dwt_worker *worker, dwt_input *input, const dwt_input *callers,
                             const uint8_t **device_bytes, dwt_arena *arena, dwt_diag *diag)
{
    *device_bytes = NULL;
    *input = (dwt_input)DWT_INPUT_DEFAULTS;
    DWT_TRY(dwt_copy_in(input, callers, "dwt_input", diag));
    if (input->file)
        return DWT_OK;
    if (input->size && !input->data && !input->read_at)
        return dwt_invalid(diag, "the input has neither data nor read_at");
    if (input->pages ? input->pages->file_size != input->size : input->page > 0)
        return dwt_invalid(diag, "a page needs what dwt_pages_find() gave for the same file");
    if (input->pages && input->page >= input->pages->list.count)
        return dwt_invalid(diag, "there is no page %u: they run from 0 to %zu", input->page,
                           input->pages->list.count - 1);
    DWT_TRY(dwt_check_memory_kind(input->memory, diag));
    if (input->memory == DWT_MEMORY_HOST || !input->data)
        return DWT_OK;
    DWT_TRY(dwt_check_device_memory(worker, input->data, diag));
    dwt_device_bytes *bytes = dwt_arena_take(arena, 1, sizeof *bytes);
    if (!bytes)
        return dwt_out_of_memory(diag);
    *bytes = (dwt_device_bytes){worker->runtime->backend, worker->runtime->options.device, (uint8_t *)input->data, 0};
    *device_bytes = input->data;
    dwt_read_from_device(input, bytes);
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
    if (options->keeps_colour_transform && render != DWT_RENDER_COMPONENTS)
        return dwt_invalid(diag, "keeps_colour_transform needs DWT_RENDER_COMPONENTS");
    if (options->bits && options->bits != 8 && options->bits != 16)
        return dwt_invalid(diag, "%u bits: only 8 or 16 can be asked for", options->bits);
    if (options->bits && render != DWT_RENDER_PICTURE && render != DWT_RENDER_AS_CODED)
        return dwt_invalid(diag, "bits needs DWT_RENDER_PICTURE or DWT_RENDER_AS_CODED");
    return DWT_OK;
}

dwt_status dwt_open_input(dwt_worker *worker, dwt_parsed_file *file, dwt_decode_options *options,
                          const dwt_input *input, const dwt_decode_options *callers, dwt_arena *arena, dwt_diag *diag)
{
    dwt_input source;
    const uint8_t *device_bytes;
    DWT_TRY(dwt_copy_in_input(worker, &source, input, &device_bytes, arena, diag));
    *options = (dwt_decode_options)DWT_DECODE_DEFAULTS;
    if (callers)
        DWT_TRY(dwt_copy_in(options, callers, "dwt_decode_options", diag));
    DWT_TRY(check_options(options, diag));
    if (source.file) {
        *file = source.file->parsed;
        options->partial |= file->partial;
        file->partial = options->partial;
        /* The CPU, or another GPU, gets the bytes through the host. */
        const dwt_runtime *runtime = worker->runtime;
        if (runtime->backend->memory != DWT_MEMORY_DEVICE || runtime->options.device != source.file->device)
            file->device_bytes = NULL;
    } else {
        DWT_TRY(dwt_open_file(file, &source, options->partial, arena, diag));
        file->device_bytes = device_bytes;
    }
    if (options->ignores_maximum)
        file->notes.maximum = 0;
    dwt_assume_colour(&file->picture, options->assume_colour);
    return DWT_OK;
}
