/* What a decoder tells of its codestream: the coding parameters, the places of the tile-parts, and both as text. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/openjp2/decoder.h"

/* The fields keep the values that COD and QCD have (T.800 A.6.1, A.6.4; T.814 A.4). */
enum {
    SCOD_PRECINCTS = 1,
    SCOD_SOP = 2,
    SCOD_EPH = 4,
    STYLE_HT = 0x40,
    STYLE_MIXED = 0xC0,
    STEPS_NONE = 0,
    STEPS_DERIVED = 1,
    STEPS_EXPOUNDED = 2,
    NO_PRECINCTS_LOG2 = 15,
};

static uint32_t band_count(const opj_tccp_info_t *coding)
{
    return coding->qntsty == STEPS_DERIVED ? 1 : 3 * coding->numresolutions - 2;
}

static opj_tccp_info_t describe_component(const dwt_header *header, uint32_t index)
{
    const dwt_component_info *component = dwt_info_component(header->info, index);
    const bool is_reversible = component->wavelet == DWT_WAVELET_53;
    const uint32_t coders[] = {[DWT_CODER_HT] = STYLE_HT, [DWT_CODER_MIXED] = STYLE_MIXED};
    opj_tccp_info_t coding = {
        .compno = index,
        .numresolutions = component->levels + 1,
        .cblkw = (uint32_t)__builtin_ctz(component->block.width),
        .cblkh = (uint32_t)__builtin_ctz(component->block.height),
        .cblksty = component->style | coders[component->coder],
        .qmfbid = is_reversible,
        .qntsty = component->derived_steps ? STEPS_DERIVED
                  : is_reversible          ? STEPS_NONE
                                           : STEPS_EXPOUNDED,
        .numgbits = component->guard_bits,
        .roishift = (int32_t)component->roi_shift,
    };
    for (uint32_t r = 0; r <= component->levels; r++) {
        coding.prcw[r] = (uint32_t)__builtin_ctz(component->precincts[component->levels - r].width);
        coding.prch[r] = (uint32_t)__builtin_ctz(component->precincts[component->levels - r].height);
        if (coding.prcw[r] != NO_PRECINCTS_LOG2 || coding.prch[r] != NO_PRECINCTS_LOG2)
            coding.csty = SCOD_PRECINCTS;
    }
    for (uint32_t band = 0; band < band_count(&coding); band++) {
        coding.stepsizes_mant[band] = header->steps[index][band].mantissa;
        coding.stepsizes_expn[band] = header->steps[index][band].exponent;
    }
    return coding;
}

opj_codestream_info_v2_t *opj_get_cstr_info(opj_codec_t *p_codec)
{
    const file_decoder *decoder = decoder_of(p_codec);
    if (!decoder || !decoder->header)
        return NULL;
    const dwt_info *info = decoder->header->info;
    opj_codestream_info_v2_t *result = malloc(sizeof *result);
    opj_tccp_info_t *components = calloc(info->components, sizeof *components);
    if (!result || !components) {
        free(result);
        free(components);
        return NULL;
    }
    for (uint32_t c = 0; c < info->components; c++)
        components[c] = describe_component(decoder->header, c);
    *result = (opj_codestream_info_v2_t){
        .tx0 = info->tile_x_offset,
        .ty0 = info->tile_y_offset,
        .tdx = info->tile.width,
        .tdy = info->tile.height,
        .tw = info->tiles_across,
        .th = info->tiles_down,
        .nbcomps = info->components,
        .m_default_tile_info = {.csty = components->csty | (info->markers & DWT_MARKERS_SOP ? SCOD_SOP : 0) |
                                        (info->markers & DWT_MARKERS_EPH ? SCOD_EPH : 0),
                                .prg = (OPJ_PROG_ORDER)info->order,
                                .numlayers = info->layers,
                                .mct = info->colour_transform,
                                .tccp_info = components},
    };
    return result;
}

void opj_destroy_cstr_info(opj_codestream_info_v2_t **cstr_info)
{
    if (!cstr_info || !*cstr_info)
        return;
    free((*cstr_info)->m_default_tile_info.tccp_info);
    free(*cstr_info);
    *cstr_info = NULL;
}

static bool list_tile_parts(const dwt_file *file, opj_tile_index_t *tiles)
{
    dwt_tile_part_info part;
    for (uint32_t i = 0; dwt_file_tile_part(file, i, &part); i++)
        tiles[part.tile].nb_tps++;
    for (uint32_t i = 0; dwt_file_tile_part(file, i, &part); i++) {
        opj_tile_index_t *tile = &tiles[part.tile];
        assert(tile->current_nb_tps < tile->nb_tps);
        if (!tile->tp_index && !(tile->tp_index = calloc(tile->nb_tps, sizeof *tile->tp_index)))
            return false;
        tile->tp_index[tile->current_nb_tps++] =
            (opj_tp_index_t){.start_pos = (OPJ_OFF_T)part.start, .end_pos = (OPJ_OFF_T)part.end};
    }
    return true;
}

/* It lists no markers, and tile-parts only once a decode has found them. */
opj_codestream_index_t *opj_get_cstr_index(opj_codec_t *p_codec)
{
    const file_decoder *decoder = decoder_of(p_codec);
    opj_codestream_index_t *index = decoder && decoder->header ? calloc(1, sizeof *index) : NULL;
    if (!index)
        return NULL;
    index->main_head_start = (OPJ_OFF_T)decoder->header->start;
    index->main_head_end = (OPJ_OFF_T)decoder->header->end;
    index->tile_index = calloc(tile_count(&decoder->grid), sizeof *index->tile_index);
    index->nb_of_tiles = index->tile_index ? (uint32_t)tile_count(&decoder->grid) : 0;
    for (uint32_t tile = 0; tile < index->nb_of_tiles; tile++)
        index->tile_index[tile].tileno = tile;
    if (!index->tile_index || !list_tile_parts(decoder->file, index->tile_index))
        opj_destroy_cstr_index(&index);
    return index;
}

void opj_destroy_cstr_index(opj_codestream_index_t **p_cstr_index)
{
    if (!p_cstr_index || !*p_cstr_index)
        return;
    for (uint32_t tile = 0; tile < (*p_cstr_index)->nb_of_tiles; tile++)
        free((*p_cstr_index)->tile_index[tile].tp_index);
    free((*p_cstr_index)->tile_index);
    free(*p_cstr_index);
    *p_cstr_index = NULL;
}

/* Scripts pick the fields out of this text, so they are spelt as they expect. */
static void dump_picture(const file_decoder *decoder, FILE *out)
{
    const dwt_info *info = decoder->header->info;
    const grid_rect area = decoder->grid.picture;
    fprintf(out, "Picture {\n\t x0=%u, y0=%u\n\t x1=%u, y1=%u\n\t numcomps=%u\n", area.x0, area.y0, area.x1, area.y1,
            info->components);
    for (uint32_t c = 0; c < info->components; c++) {
        const dwt_component_info *component = dwt_info_component(info, c);
        fprintf(out, "\t component %u {\n\t\t dx=%u, dy=%u\n\t\t prec=%u\n\t\t sgnd=%d\n\t }\n", c, component->dx,
                component->dy, component->bits, component->is_signed);
    }
    fputs("}\n", out);
}

static void dump_component(const opj_tccp_info_t *coding, FILE *out)
{
    fprintf(out, "\t component %u {\n\t\t csty=%#x\n\t\t numresolutions=%u\n\t\t cblkw=2^%u\n\t\t cblkh=2^%u\n",
            coding->compno, coding->csty, coding->numresolutions, coding->cblkw, coding->cblkh);
    fprintf(out, "\t\t cblksty=%#x\n\t\t qmfbid=%u\n\t\t preccintsize (w,h)=", coding->cblksty, coding->qmfbid);
    for (uint32_t r = 0; r < coding->numresolutions; r++)
        fprintf(out, "(%u,%u) ", coding->prcw[r], coding->prch[r]);
    fprintf(out, "\n\t\t qntsty=%u\n\t\t numgbits=%u\n\t\t stepsizes (m,e)=", coding->qntsty, coding->numgbits);
    for (uint32_t band = 0; band < band_count(coding); band++)
        fprintf(out, "(%u,%u) ", coding->stepsizes_mant[band], coding->stepsizes_expn[band]);
    fprintf(out, "\n\t\t roishift=%d\n\t }\n", coding->roishift);
}

static void dump_coding(const opj_codestream_info_v2_t *info, FILE *out)
{
    const opj_tile_info_v2_t *tile = &info->m_default_tile_info;
    fprintf(out, "Main header {\n\t tx0=%u, ty0=%u\n\t tdx=%u, tdy=%u\n\t tw=%u, th=%u\n", info->tx0, info->ty0,
            info->tdx, info->tdy, info->tw, info->th);
    fprintf(out, "\t csty=%#x\n\t prg=%#x\n\t numlayers=%u\n\t mct=%u\n", tile->csty, (unsigned)tile->prg,
            tile->numlayers, tile->mct);
    for (uint32_t c = 0; c < info->nbcomps; c++)
        dump_component(&tile->tccp_info[c], out);
    fputs("}\n", out);
}

void opj_dump_codec(opj_codec_t *p_codec, OPJ_INT32 info_flag, FILE *output_stream)
{
    const file_decoder *decoder = decoder_of(p_codec);
    opj_codestream_info_v2_t *info = output_stream ? opj_get_cstr_info(p_codec) : NULL;
    if (!info)
        return;
    if (info_flag & OPJ_IMG_INFO)
        dump_picture(decoder, output_stream);
    if (info_flag & OPJ_J2K_MH_INFO)
        dump_coding(info, output_stream);
    if (info_flag & OPJ_J2K_MH_IND)
        fprintf(output_stream, "The main header runs from byte %" PRIu64 " to %" PRIu64 "\n", decoder->header->start,
                decoder->header->end);
    if (info_flag & ~(OPJ_IMG_INFO | OPJ_J2K_MH_INFO | OPJ_J2K_MH_IND))
        fputs("Tile headers and boxes are not listed\n", output_stream);
    opj_destroy_cstr_info(&info);
}
