#include "lib/openjp2/window.h"

#include <stdlib.h>
#include <string.h>

#include "lib/openjp2/contexts.h"

enum {
    MARKER_SIZE = 2,
    PSOT_OFFSET = 6, /* T.800 A.4.2 */
    TPSOT_OFFSET = 10,
};

bool check_reduce(const file_decoder *decoder, uint32_t reduce)
{
    const dwt_info *info = decoder->header->info;
    for (uint32_t c = 0; c < info->components; c++)
        if (reduce > dwt_info_component(info, c)->levels)
            return codec_fail(&decoder->codec, "cannot reduce by %u levels: component %u has only %u", reduce, c,
                              dwt_info_component(info, c)->levels);
    return true;
}

/* OpenJPEG wants two bytes after a tile-part, whatever they are. One that states no length leaves it its last two. */
static bool ends_too_soon(file_decoder *decoder, const dwt_tile_part_info *part)
{
    uint32_t length = 0;
    return part->is_unfinished && decoder->source.input.size - part->end < MARKER_SIZE &&
           (!input_read(&decoder->source, part->start + PSOT_OFFSET, &length, sizeof length) || length);
}

/* Once is enough, where every tile of a cut file could give it. */
static void warn_of_loss(file_decoder *decoder)
{
    if (!decoder->has_warned)
        codec_say(&decoder->codec, MESSAGE_WARNING, "the codestream is cut or damaged; using what is there");
    decoder->has_warned = true;
}

static bool open_file(file_decoder *decoder)
{
    const borrowed_context borrowed = borrow_context(&decoder->codec, 0);
    if (!borrowed.context)
        return false;
    dwt_file_options options = DWT_FILE_DEFAULTS;
    options.may_be_cut = true;
    options.reads_on_caller = true; /* a callback may need a lock that the client's thread holds */
    dwt_status status = dwt_file_open(borrowed.context, &decoder->source.input, &options, &decoder->file);
    if (status == DWT_ERROR_CORRUPT && decoder->is_lenient) {
        warn_of_loss(decoder);
        options.partial = true;
        status = dwt_file_open(borrowed.context, &decoder->source.input, &options, &decoder->file);
    }
    const bool is_open = codec_check(&decoder->codec, borrowed.context, status);
    return_context(borrowed);
    return is_open;
}

/* A writer may leave tiles out. But if another tile starts twice, the missing one has only lost its number. */
static bool check_numbers(file_decoder *decoder, uint32_t tiles_found)
{
    uint32_t starts = 0;
    dwt_tile_part_info part;
    for (uint32_t i = 0; dwt_file_tile_part(decoder->file, i, &part); i++) {
        uint8_t number;
        starts += input_read(&decoder->source, part.start + TPSOT_OFFSET, &number, 1) && number == 0;
    }
    if (starts > tiles_found && decoder->is_lenient)
        warn_of_loss(decoder);
    return starts <= tiles_found || decoder->is_lenient ||
           codec_fail(&decoder->codec, "the codestream is damaged: one tile is missing, and another starts twice");
}

static bool find_tiles(file_decoder *decoder)
{
    if (!decoder->tiles && !(decoder->tiles = malloc(tile_count(&decoder->grid))))
        return codec_out_of_memory(&decoder->codec);
    if (!open_file(decoder))
        return false;
    memset(decoder->tiles, TILE_MISSING, tile_count(&decoder->grid));
    decoder->is_cut = true;
    uint32_t found = 0;
    dwt_tile_part_info part;
    for (uint32_t i = 0; dwt_file_tile_part(decoder->file, i, &part); i++) {
        found += decoder->tiles[part.tile] == TILE_MISSING;
        decoder->tiles[part.tile] = ends_too_soon(decoder, &part) ? TILE_CUT : TILE_PRESENT;
        decoder->is_cut = part.is_unfinished;
    }
    if (found == tile_count(&decoder->grid) || check_numbers(decoder, found))
        return true;
    dwt_file_close(decoder->file);
    decoder->file = NULL;
    return false;
}

bool begin_reading(file_decoder *decoder, opj_stream_t *stream)
{
    if (!decoder_has_header(decoder) || !check_reduce(decoder, decoder->reduce))
        return false;
    decoder->source.stream = (client_stream *)stream;
    if (!stream || !decoder->source.stream->read)
        return codec_fail(&decoder->codec, "the stream has no read function");
    return decoder->file || find_tiles(decoder);
}

dwt_plane *new_planes(const file_decoder *decoder)
{
    const uint32_t count = decoded_count(decoder);
    dwt_plane *planes = malloc(count * sizeof *planes);
    for (uint32_t c = 0; planes && c < count; c++) {
        const dwt_component_info *component = decoded_component(decoder, c);
        planes[c] = (dwt_plane){.dx = component->dx,
                                .dy = component->dy,
                                .type = dwt_sample_type_for(component->bits, component->is_signed)};
    }
    return planes;
}

bool check_tile(file_decoder *decoder, uint32_t tile)
{
    const tile_state state = decoder->tiles[tile];
    if (state == TILE_PRESENT || (state == TILE_MISSING && !decoder->is_cut))
        return true;
    if (!decoder->is_lenient)
        return codec_fail(&decoder->codec, "the codestream is cut %s tile %u", state == TILE_CUT ? "in" : "before",
                          tile);
    warn_of_loss(decoder);
    return true;
}

/* Without `is_asked_for` the decode is strict and silent. */
static bool run_decode(file_decoder *decoder, const plane_set *window, bool is_asked_for)
{
    const dwt_image image = image_of_planes(window);
    if (!image.width || !image.height)
        return true;
    const grid_rect area = window->area, picture = decoder->grid.picture;
    dwt_input input = DWT_INPUT_DEFAULTS;
    input.file = decoder->file;
    dwt_decode_options options = DWT_DECODE_DEFAULTS;
    options.render = DWT_RENDER_COMPONENTS;
    options.region = (dwt_region){area.x0 - picture.x0, area.y0 - picture.y0, area.x1 - area.x0, area.y1 - area.y0};
    options.reduce = window->reduce;
    options.layers = decoder->layers;
    options.component_count = decoder->component_count;
    options.components = decoder->components;
    options.keeps_colour_transform = decoder->component_count;
    options.partial = is_asked_for && decoder->is_lenient;
    /* OpenJPEG knows nothing of what libdwt notes in a file. */
    options.ignores_maximum = true;
    options.no_data.rule = DWT_NO_DATA_BLEND;

    const borrowed_context borrowed = borrow_context(&decoder->codec, (uint64_t)image.width * image.height);
    if (!borrowed.context)
        return false;
    const dwt_status status = dwt_decode(borrowed.context, &input, &options, &image);
    dwt_result result = DWT_RESULT_DEFAULTS;
    if (is_asked_for && codec_check(&decoder->codec, borrowed.context, status) && options.partial &&
        dwt_context_result(borrowed.context, 0, &result) == DWT_OK && (result.lacks_data || result.damaged_blocks))
        warn_of_loss(decoder);
    return_context(borrowed);
    return status == DWT_OK;
}

static bool has_all_tiles(const file_decoder *decoder, grid_rect area)
{
    const grid_rect tiles = tiles_in(&decoder->grid, area);
    const uint32_t across = tiles_across(&decoder->grid);
    for (uint32_t row = tiles.y0; row < tiles.y1; row++)
        for (uint32_t column = tiles.x0; column < tiles.x1; column++)
            if (decoder->tiles[row * across + column] != TILE_PRESENT)
                return false;
    return true;
}

/* A missing tile is 0 in OpenJPEG, and would be mid-grey in libdwt. `part` has room for the window's planes. */
static bool decode_tile_by_tile(file_decoder *decoder, const plane_set *window, plane_set *part)
{
    const grid_rect tiles = tiles_in(&decoder->grid, window->area);
    for (uint32_t row = tiles.y0; row < tiles.y1; row++) {
        for (uint32_t column = tiles.x0; column < tiles.x1; column++) {
            const uint32_t tile = row * tiles_across(&decoder->grid) + column;
            if (!check_tile(decoder, tile))
                return false;
            part->area = rect_overlap(window->area, rect_of_tile(&decoder->grid, tile));
            for (uint32_t c = 0; c < window->count; c++) {
                part->planes[c] = plane_part(window, c, part->area);
                if (decoder->tiles[tile] == TILE_MISSING)
                    plane_clear(part->planes[c]);
            }
            if (decoder->tiles[tile] != TILE_MISSING && !run_decode(decoder, part, true))
                return false;
        }
    }
    return true;
}

bool decode_window(file_decoder *decoder, const plane_set *window)
{
    if (has_all_tiles(decoder, window->area))
        return run_decode(decoder, window, true);
    plane_set part = *window;
    part.planes = new_planes(decoder);
    const bool is_done =
        part.planes ? decode_tile_by_tile(decoder, window, &part) : codec_out_of_memory(&decoder->codec);
    free(part.planes);
    return is_done;
}

bool try_window(file_decoder *decoder, const plane_set *window)
{
    return has_all_tiles(decoder, window->area) && run_decode(decoder, window, false);
}
