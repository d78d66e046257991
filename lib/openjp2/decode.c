/* A decoder from its creation to an image: the header, the choice of what to decode, and whole areas or tiles. */
#include <stdlib.h>
#include <string.h>

#include "lib/openjp2/channels.h"
#include "lib/openjp2/contexts.h"
#include "lib/openjp2/image.h"
#include "lib/openjp2/read_ahead.h"
#include "lib/openjp2/window.h"

enum {
    MOST_BITS = 31 /* samples are int32, signed or not */
};

static void close_file(codec_base *codec)
{
    file_decoder *decoder = (file_decoder *)codec;
    forget_read_ahead(&decoder->ahead);
    dwt_file_close(decoder->file);
    dwt_header_free(decoder->header);
    input_release(&decoder->source);
    free(decoder->tiles);
    free(decoder->components);
    decoder->header = NULL;
}

opj_codec_t *opj_create_decompress(OPJ_CODEC_FORMAT format)
{
    return codec_create(sizeof(file_decoder), format, true, close_file);
}

void opj_set_default_decoder_parameters(opj_dparameters_t *parameters)
{
    if (parameters)
        *parameters = (opj_dparameters_t){.decod_format = -1, .cod_format = -1};
}

OPJ_BOOL opj_setup_decoder(opj_codec_t *p_codec, opj_dparameters_t *parameters)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!decoder || !parameters)
        return OPJ_FALSE;
    if (decoder->layers != parameters->cp_layer)
        forget_read_ahead(&decoder->ahead);
    decoder->reduce = parameters->cp_reduce;
    decoder->layers = parameters->cp_layer;
    /* IIPImage calls this again after the header, with only the two fields above set. */
    if (!decoder->header)
        decoder->ignores_boxes = parameters->flags & OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;
    return OPJ_TRUE;
}

OPJ_BOOL opj_decoder_set_strict_mode(opj_codec_t *p_codec, OPJ_BOOL strict)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!decoder)
        return OPJ_FALSE;
    if (decoder->is_lenient != !strict)
        forget_read_ahead(&decoder->ahead);
    decoder->is_lenient = !strict;
    return OPJ_TRUE;
}

static bool read_main_header(file_decoder *decoder)
{
    const codec_base *codec = &decoder->codec;
    if (!input_open(&decoder->source))
        return codec_out_of_memory(codec);
    const borrowed_context borrowed = borrow_context(codec, 0);
    if (!borrowed.context)
        return false;
    const bool is_read = codec_check(codec, borrowed.context,
                                     dwt_header_read(borrowed.context, &decoder->source.input, &decoder->header));
    return_context(borrowed);
    if (!is_read)
        return false;

    const dwt_info *info = decoder->header->info;
    if ((info->container == DWT_CONTAINER_BOXES) != codec->has_boxes)
        return codec_fail(codec, "%s",
                          codec->has_boxes ? "a bare codestream was given to the codec for JP2 files"
                                           : "a JP2 file was given to the codec for bare codestreams");
    /* Some clients read that box themselves, and trust it. */
    const dwt_extent boxed = decoder->header->boxed_size;
    if (codec->has_boxes && (boxed.width != info->width || boxed.height != info->height))
        return codec_fail(codec, "the image header box is missing, or does not state the codestream's %ux%u",
                          info->width, info->height);
    for (uint32_t c = 0; c < info->components; c++)
        if (dwt_info_component(info, c)->bits > MOST_BITS || dwt_info_component(info, c)->is_float)
            return codec_fail(codec, "component %u has floats or more than %d bits, which an opj_image_t cannot hold",
                              c, MOST_BITS);
    decoder->area =
        (grid_rect){info->x_offset, info->y_offset, info->x_offset + info->width, info->y_offset + info->height};
    decoder->grid = (tile_grid){decoder->area, {info->tile_x_offset, info->tile_y_offset}, info->tile};
    return check_reduce(decoder, decoder->reduce);
}

/* Leaves the image with the components that a decode gives, without samples. */
static bool describe_components(const file_decoder *decoder, opj_image_t *image, grid_rect area)
{
    if (!image_reset_components(image, decoded_count(decoder)))
        return false;
    for (uint32_t c = 0; c < image->numcomps; c++) {
        const dwt_component_info *component = decoded_component(decoder, c);
        image->comps[c] = (opj_image_comp_t){
            .dx = component->dx, .dy = component->dy, .prec = component->bits, .sgnd = component->is_signed};
    }
    image_set_area(image, area, decoder->reduce);
    return true;
}

OPJ_BOOL opj_read_header(opj_stream_t *p_stream, opj_codec_t *p_codec, opj_image_t **p_image)
{
    file_decoder *decoder = decoder_of(p_codec);
    const client_stream *stream = (client_stream *)p_stream;
    if (!decoder || !p_image)
        return OPJ_FALSE;
    *p_image = NULL;
    if (!stream || !stream->read)
        return codec_fail(&decoder->codec, "the stream has no read function");
    if (decoder->header)
        return codec_fail(&decoder->codec, "this codec has read a header already");
    decoder->source.stream = stream;
    if (!read_main_header(decoder)) {
        close_file(&decoder->codec);
        return OPJ_FALSE;
    }
    decoder->codec.has_begun = true;
    opj_image_t *image = calloc(1, sizeof *image);
    if (!image || !describe_components(decoder, image, decoder->area) || !describe_colour(decoder->header, image)) {
        opj_image_destroy(image);
        return codec_out_of_memory(&decoder->codec);
    }
    *p_image = image;
    return OPJ_TRUE;
}

OPJ_BOOL opj_set_decoded_resolution_factor(opj_codec_t *p_codec, OPJ_UINT32 res_factor)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!decoder || (decoder->header && !check_reduce(decoder, res_factor)))
        return OPJ_FALSE;
    /* Before the header OpenJPEG reports a failure, yet keeps the factor. */
    decoder->reduce = res_factor;
    return decoder->header != NULL;
}

OPJ_BOOL opj_set_decoded_components(opj_codec_t *p_codec, OPJ_UINT32 numcomps, const OPJ_UINT32 *comps_indices,
                                    OPJ_BOOL apply_color_transforms)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!decoder_has_header(decoder) || (numcomps && !comps_indices))
        return OPJ_FALSE;
    if (apply_color_transforms)
        return codec_fail(&decoder->codec, "apply_color_transforms is not supported");
    bool is_listed[DWT_MAX_COMPONENTS] = {0};
    for (uint32_t i = 0; i < numcomps; i++) {
        const uint32_t c = comps_indices[i];
        if (c >= decoder->header->info->components || is_listed[c])
            return codec_fail(&decoder->codec, "component %u is listed twice, or is not among the file's %u", c,
                              decoder->header->info->components);
        is_listed[c] = true;
    }
    uint32_t *components = numcomps ? malloc(numcomps * sizeof *components) : NULL;
    if (numcomps && !components)
        return codec_out_of_memory(&decoder->codec);
    forget_read_ahead(&decoder->ahead);
    free(decoder->components);
    decoder->components = components ? memcpy(components, comps_indices, numcomps * sizeof *components) : NULL;
    decoder->component_count = numcomps;
    return OPJ_TRUE;
}

OPJ_BOOL opj_set_decode_area(opj_codec_t *p_codec, opj_image_t *p_image, OPJ_INT32 p_start_x, OPJ_INT32 p_start_y,
                             OPJ_INT32 p_end_x, OPJ_INT32 p_end_y)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!decoder_has_header(decoder) || !p_image || !check_reduce(decoder, decoder->reduce))
        return OPJ_FALSE;
    const grid_rect picture = decoder->grid.picture;
    grid_rect area = {(uint32_t)p_start_x, (uint32_t)p_start_y, (uint32_t)p_end_x, (uint32_t)p_end_y};
    if (!p_start_x && !p_start_y && !p_end_x && !p_end_y)
        area = picture;
    else if (p_start_x < 0 || p_start_y < 0 || p_end_x < MAX(p_start_x, 1) || p_end_y < MAX(p_start_y, 1) ||
             area.x0 > picture.x1 || area.y0 > picture.y1 || area.x1 < picture.x0 || area.y1 < picture.y0)
        return codec_fail(&decoder->codec, "the area from %d,%d to %d,%d is reversed, or outside the picture",
                          p_start_x, p_start_y, p_end_x, p_end_y);
    if (!rect_holds(picture, area))
        codec_say(&decoder->codec, MESSAGE_WARNING, "the area is clipped to the picture, from %u,%u to %u,%u",
                  picture.x0, picture.y0, picture.x1, picture.y1);
    decoder->area = rect_overlap(area, picture);
    decoder->next_tile = 0;
    decoder->has_announced_tile = false;
    image_set_area(p_image, decoder->area, decoder->reduce);
    return OPJ_TRUE;
}

static bool fill_components(file_decoder *decoder, opj_image_t *image, const plane_set *window)
{
    if (!window->planes || !describe_components(decoder, image, window->area))
        return codec_out_of_memory(&decoder->codec);
    for (uint32_t c = 0; c < window->count; c++) {
        if (!image_allocate_samples(&image->comps[c]))
            return codec_out_of_memory(&decoder->codec);
        image->comps[c].resno_decoded = decoded_component(decoder, c)->levels - window->reduce;
        window->planes[c].type = DWT_SAMPLE_S32;
        window->planes[c].data = image->comps[c].data;
    }
    planes_shape(window, false);
    if (!fetch_window(decoder, window, area_by_guess(decoder, window)))
        return false;
    return !decoder->codec.has_boxes || decoder->ignores_boxes || decoder->component_count ||
           apply_boxes(decoder, image);
}

static bool decode_into(file_decoder *decoder, opj_image_t *image, grid_rect area)
{
    const plane_set window = {area, decoder->reduce, decoded_count(decoder), new_planes(decoder)};
    const bool is_done = fill_components(decoder, image, &window);
    free(window.planes);
    /* Some clients look at the samples in place of the result. */
    for (uint32_t c = 0; !is_done && c < image->numcomps; c++) {
        opj_image_data_free(image->comps[c].data);
        image->comps[c].data = NULL;
    }
    return is_done;
}

OPJ_BOOL opj_decode(opj_codec_t *p_decompressor, opj_stream_t *p_stream, opj_image_t *p_image)
{
    file_decoder *decoder = decoder_of(p_decompressor);
    return p_image && begin_reading(decoder, p_stream) && decode_into(decoder, p_image, decoder->area);
}

OPJ_BOOL opj_get_decoded_tile(opj_codec_t *p_codec, opj_stream_t *p_stream, opj_image_t *p_image, OPJ_UINT32 tile_index)
{
    file_decoder *decoder = decoder_of(p_codec);
    if (!p_image || !begin_reading(decoder, p_stream))
        return OPJ_FALSE;
    if (tile_index >= tile_count(&decoder->grid))
        return codec_fail(&decoder->codec, "there is no tile %u: they run from 0 to %u", tile_index,
                          (uint32_t)tile_count(&decoder->grid) - 1);
    return decode_into(decoder, p_image, rect_of_tile(&decoder->grid, tile_index));
}

/* Whatever follows the codestream has been seen with the header. */
OPJ_BOOL opj_end_decompress(opj_codec_t *p_codec, opj_stream_t *p_stream)
{
    return decoder_of(p_codec) && p_stream;
}
