/* The tiles of the decode area one by one, in the order of their indices, as planar data without any palette. */
#include <stdlib.h>

#include "lib/openjp2/read_ahead.h"
#include "lib/openjp2/window.h"

static bool begin_tile(file_decoder *decoder, opj_stream_t *stream)
{
    return begin_reading(decoder, stream) &&
           (!decoder->component_count ||
            codec_fail(&decoder->codec, "opj_set_decoded_components() does not apply to the tile loop"));
}

/* False after the last. */
static bool tile_in_turn(const file_decoder *decoder, uint32_t *tile)
{
    const grid_rect tiles = tiles_in(&decoder->grid, decoder->area);
    const uint32_t across = tiles.x1 - tiles.x0;
    if (!across || decoder->next_tile >= rect_area(tiles))
        return false;
    *tile = (tiles.y0 + decoder->next_tile / across) * tiles_across(&decoder->grid) + tiles.x0 +
            decoder->next_tile % across;
    return true;
}

/* Its planes are for free(), also after a failure. */
static bool shape_tile(const file_decoder *decoder, uint32_t tile, plane_set *set, uint32_t *size)
{
    *set =
        (plane_set){rect_of_tile(&decoder->grid, tile), decoder->reduce, decoded_count(decoder), new_planes(decoder)};
    if (!set->planes)
        return codec_out_of_memory(&decoder->codec);
    const size_t bytes = planes_shape(set, false);
    *size = (uint32_t)bytes;
    return bytes < UINT32_MAX || codec_fail(&decoder->codec, "tile %u has more than the 4 GB that can be passed", tile);
}

OPJ_BOOL opj_read_tile_header(opj_codec_t *p_codec, opj_stream_t *p_stream, OPJ_UINT32 *p_tile_index,
                              OPJ_UINT32 *p_data_size, OPJ_INT32 *p_tile_x0, OPJ_INT32 *p_tile_y0, OPJ_INT32 *p_tile_x1,
                              OPJ_INT32 *p_tile_y1, OPJ_UINT32 *p_nb_comps, OPJ_BOOL *p_should_go_on)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!p_tile_index || !p_data_size || !p_should_go_on || !begin_tile(decoder, p_stream))
        return OPJ_FALSE;
    uint32_t tile = 0;
    for (; tile_in_turn(decoder, &tile) && decoder->tiles[tile] == TILE_MISSING; decoder->next_tile++)
        if (!check_tile(decoder, tile))
            return OPJ_FALSE;
    *p_should_go_on = tile_in_turn(decoder, &tile);
    if (!*p_should_go_on)
        return OPJ_TRUE;

    plane_set set;
    decoder->has_announced_tile = shape_tile(decoder, tile, &set, p_data_size);
    free(set.planes);
    *p_tile_index = tile;
    *p_tile_x0 = (int32_t)set.area.x0;
    *p_tile_y0 = (int32_t)set.area.y0;
    *p_tile_x1 = (int32_t)set.area.x1;
    *p_tile_y1 = (int32_t)set.area.y1;
    *p_nb_comps = set.count;
    return decoder->has_announced_tile;
}

OPJ_BOOL opj_decode_tile_data(opj_codec_t *p_codec, OPJ_UINT32 p_tile_index, OPJ_BYTE *p_data, OPJ_UINT32 p_data_size,
                              opj_stream_t *p_stream)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!begin_tile(decoder, p_stream))
        return OPJ_FALSE;
    uint32_t tile, size;
    if (!decoder->has_announced_tile || !tile_in_turn(decoder, &tile) || tile != p_tile_index)
        return codec_fail(&decoder->codec, "tile %u is not the one that opj_read_tile_header() gave", p_tile_index);

    plane_set set;
    bool is_done = shape_tile(decoder, tile, &set, &size);
    if (is_done && p_data && p_data_size < size)
        is_done = codec_fail(&decoder->codec, "tile %u needs %u bytes, not %u", tile, size, p_data_size);
    /* Without a buffer the tile is passed over. */
    if (is_done && p_data) {
        planes_place(&set, p_data, false);
        const grid_rect expected = rect_of_tiles(&decoder->grid, tiles_in(&decoder->grid, decoder->area));
        is_done = fetch_window(decoder, &set, area_in_rows(decoder, &set, expected));
    }
    free(set.planes);
    decoder->next_tile += is_done;
    decoder->has_announced_tile = !is_done;
    return is_done;
}
