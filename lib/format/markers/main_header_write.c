/* The main header (T.800 A.5 to A.7, T.814 A.3). COD and QCD state the first component, COC and QCC any that differ. */
#include "lib/format/markers/main_header_write.h"
#include "kernels/common/quantiser.h"
#include "lib/format/boxes/boxes.h"
#include "lib/format/markers/comments.h"
#include "lib/format/markers/nonlinearity.h"
#include "lib/plan/steps.h"

enum {
    CCAP_IRREVERSIBLE = 1 << 5,
    CCAP_TILES_DIFFER = 1 << 11,
    CCAP_REGIONS = 1 << 12,
    CCAP_SOME_CLASSIC = 1 << 15,
    TLM_WIDE_FIELDS = 0x60, /* tiles in 16 bits, lengths in 32 */
    MOST_FIELDS_SIZE = 1 + 2 * DWT_MAX_BANDS,
};

typedef void put_fields(dwt_writer *out, const dwt_component_coding *coding);

static bool uses_ht(const dwt_file_spec *spec)
{
    for (uint32_t c = 0; c < spec->frame.component_count; c++)
        if (spec->coding.components[c].coder != DWT_CODER_CLASSIC)
            return true;
    return false;
}

static void put_siz(dwt_writer *out, const dwt_file_spec *spec)
{
    const dwt_frame *frame = &spec->frame;
    const uint32_t grid[] = {frame->area.x1,    frame->area.y1,     frame->area.x0, frame->area.y0,
                             frame->tile_width, frame->tile_height, frame->tile_x0, frame->tile_y0};
    const size_t segment = dwt_begin_segment(out, DWT_SIZ);
    dwt_put(out, (uses_ht(spec) ? DWT_RSIZ_HAS_CAP : spec->rsiz) | (dwt_count_floats(frame) ? DWT_RSIZ_HAS_NLT : 0), 2);
    for (unsigned i = 0; i < DWT_COUNT(grid); i++)
        dwt_put(out, grid[i], 4);
    dwt_put(out, frame->component_count, 2);
    for (uint32_t c = 0; c < frame->component_count; c++) {
        dwt_put(out, dwt_depth_field(frame->components[c]), 1);
        dwt_put(out, frame->components[c].dx, 1);
        dwt_put(out, frame->components[c].dy, 1);
    }
    dwt_end_segment(out, segment);
}

static void put_cap(dwt_writer *out, const dwt_file_spec *spec)
{
    uint32_t flags = spec->tiles_differ ? CCAP_TILES_DIFFER | CCAP_IRREVERSIBLE | CCAP_REGIONS : 0;
    unsigned bound = spec->tiles_differ ? DWT_MAX_PLANES : 8;
    for (uint32_t c = 0; c < spec->frame.component_count; c++) {
        const dwt_component_coding *coding = &spec->coding.components[c];
        flags |= (coding->wavelet == DWT_WAVELET_97 ? CCAP_IRREVERSIBLE : 0) | (coding->roi_shift ? CCAP_REGIONS : 0) |
                 (coding->coder == DWT_CODER_CLASSIC ? CCAP_SOME_CLASSIC : 0);
        for (uint32_t band = 0; band <= 3u * coding->levels; band++) {
            const unsigned planes = dwt_band_planes(coding, band);
            bound = DWT_MAX(bound, planes);
        }
    }
    const size_t segment = dwt_begin_segment(out, DWT_CAP);
    dwt_put(out, DWT_PCAP_HT, 4);
    dwt_put(out, flags | (bound <= 27 ? bound - 8 : 19 + DIVANDRND(bound - 27, 4)), 2);
    dwt_end_segment(out, segment);
}

static void put_cpf(dwt_writer *out, const dwt_file_spec *spec)
{
    const size_t segment = dwt_begin_segment(out, DWT_CPF);
    dwt_put(out, spec->rsiz + 1, 2);
    dwt_end_segment(out, segment);
}

static bool has_precincts(const dwt_component_coding *coding)
{
    for (unsigned r = 0; r <= coding->levels; r++)
        if (coding->precinct_width_log2[r] != DWT_NO_PRECINCTS_LOG2 ||
            coding->precinct_height_log2[r] != DWT_NO_PRECINCTS_LOG2)
            return true;
    return false;
}

/* SPcod and SPcoc. */
static void put_structure(dwt_writer *out, const dwt_component_coding *coding)
{
    dwt_put(out, coding->levels, 1);
    dwt_put(out, coding->block_width_log2 - 2u, 1);
    dwt_put(out, coding->block_height_log2 - 2u, 1);
    dwt_put(out, coding->style | (coding->coder == DWT_CODER_CLASSIC ? 0 : DWT_BLOCK_STYLE_HT), 1);
    dwt_put(out, coding->wavelet == DWT_WAVELET_53, 1);
    if (has_precincts(coding))
        for (unsigned r = 0; r <= coding->levels; r++)
            dwt_put(out, coding->precinct_height_log2[r] << 4 | coding->precinct_width_log2[r], 1);
}

static void put_coc_fields(dwt_writer *out, const dwt_component_coding *coding)
{
    dwt_put(out, has_precincts(coding), 1);
    put_structure(out, coding);
}

static void put_cod(dwt_writer *out, const dwt_tile_coding *coding)
{
    const size_t segment = dwt_begin_segment(out, DWT_COD);
    dwt_put(out, has_precincts(coding->components) | coding->sop * DWT_SCOD_SOP | coding->eph * DWT_SCOD_EPH, 1);
    dwt_put(out, coding->order, 1);
    dwt_put(out, coding->layers, 2);
    dwt_put(out, coding->colour_transform, 1);
    put_structure(out, coding->components);
    dwt_end_segment(out, segment);
}

static void put_steps(dwt_writer *out, const dwt_component_coding *coding)
{
    const unsigned style = coding->derived_steps               ? DWT_STEPS_DERIVED
                           : coding->wavelet == DWT_WAVELET_53 ? DWT_STEPS_NONE
                                                               : DWT_STEPS_EXPOUNDED;
    dwt_put(out, coding->guard_bits << 5 | style, 1);
    for (unsigned band = 0; band <= (coding->derived_steps ? 0 : 3u * coding->levels); band++) {
        const dwt_step step = coding->steps[band];
        if (style == DWT_STEPS_NONE)
            dwt_put(out, step.exponent << 3, 1);
        else
            dwt_put(out, step.exponent << 11 | step.mantissa, 2);
    }
}

static size_t begin_component_segment(dwt_writer *out, uint32_t marker, const dwt_file_spec *spec, uint32_t component)
{
    const size_t segment = dwt_begin_segment(out, marker);
    dwt_put(out, component, dwt_component_field_size(spec->frame.component_count));
    return segment;
}

/* A segment for each component whose fields come out differently from the first one's. */
static void put_exceptions(dwt_writer *out, uint32_t marker, const dwt_file_spec *spec, const dwt_tile_coding *coding,
                           put_fields *put)
{
    uint8_t bytes[2][MOST_FIELDS_SIZE];
    dwt_writer usual = {bytes[0], 0};
    put(&usual, &coding->components[0]);
    for (uint32_t c = 1; c < spec->frame.component_count; c++) {
        dwt_writer own = {bytes[1], 0};
        put(&own, &coding->components[c]);
        if (own.size == usual.size && memcmp(own.bytes, usual.bytes, own.size) == 0)
            continue;
        const size_t segment = begin_component_segment(out, marker, spec, c);
        put(out, &coding->components[c]);
        dwt_end_segment(out, segment);
    }
}

static void put_regions(dwt_writer *out, const dwt_file_spec *spec, const dwt_tile_coding *coding)
{
    for (uint32_t c = 0; c < spec->frame.component_count; c++) {
        if (!coding->components[c].roi_shift && !spec->coding.components[c].roi_shift)
            continue;
        const size_t segment = begin_component_segment(out, DWT_RGN, spec, c);
        dwt_put(out, coding->components[c].roi_shift, 2); /* after a style of 0 */
        dwt_end_segment(out, segment);
    }
}

static void put_poc(dwt_writer *out, const dwt_file_spec *spec, const dwt_tile_coding *coding)
{
    const unsigned component_size = dwt_component_field_size(spec->frame.component_count);
    const size_t segment = dwt_begin_segment(out, DWT_POC);
    for (uint32_t i = 0; i < coding->progression_count; i++) {
        const dwt_progression *progression = &coding->progressions[i];
        dwt_put(out, progression->resolution_start, 1);
        dwt_put(out, progression->component_start, component_size);
        dwt_put(out, progression->layer_end, 2);
        dwt_put(out, progression->resolution_end, 1);
        dwt_put(out, progression->component_end, component_size);
        dwt_put(out, progression->order, 1);
    }
    dwt_end_segment(out, segment);
}

void dwt_put_coding(dwt_writer *out, const dwt_file_spec *spec, const dwt_tile_coding *coding)
{
    put_cod(out, coding);
    put_exceptions(out, DWT_COC, spec, coding, put_coc_fields);
    const size_t segment = dwt_begin_segment(out, DWT_QCD);
    put_steps(out, coding->components);
    dwt_end_segment(out, segment);
    put_exceptions(out, DWT_QCC, spec, coding, put_steps);
    put_regions(out, spec, coding);
    if (coding->progression_count)
        put_poc(out, spec, coding);
}

static void put_tlm(dwt_writer *out, const dwt_file_spec *spec)
{
    const uint32_t per_tile = dwt_parts_per_tile(spec);
    const uint32_t count = spec->frame.tiles_across * spec->frame.tiles_down * per_tile;
    for (uint32_t first = 0; first < count; first += DWT_TLM_ENTRIES) {
        const size_t segment = dwt_begin_segment(out, DWT_TLM);
        dwt_put(out, first / DWT_TLM_ENTRIES, 1);
        dwt_put(out, TLM_WIDE_FIELDS, 1);
        for (uint32_t part = first; part < DWT_MIN(count, first + DWT_TLM_ENTRIES); part++) {
            dwt_put(out, part / per_tile, 2);
            dwt_put(out, out->bytes ? (uint32_t)spec->part_lengths[part] : 0, 4);
        }
        dwt_end_segment(out, segment);
    }
}

static size_t put_head(dwt_writer out, const dwt_file_spec *spec, uint64_t file_size)
{
    if (spec->container == DWT_CONTAINER_BOXES)
        dwt_write_boxes(&out, spec, file_size);
    dwt_put(&out, DWT_SOC, 2);
    put_siz(&out, spec);
    if (uses_ht(spec))
        put_cap(&out, spec);
    if (uses_ht(spec) && spec->rsiz)
        put_cpf(&out, spec);
    dwt_put_coding(&out, spec, &spec->coding);
    dwt_put_nlt(&out, &spec->frame);
    dwt_put_bytes(&out, spec->carried_segments.data, spec->carried_segments.size);
    dwt_put_comments(&out, spec);
    if (spec->tlm)
        put_tlm(&out, spec);
    return out.size;
}

size_t dwt_head_size(const dwt_file_spec *spec)
{
    return spec->head_share ? spec->head_share : put_head((dwt_writer){NULL, 0}, spec, 0);
}

void dwt_write_head(const dwt_file_spec *spec, uint64_t file_size, uint8_t *head)
{
    put_head((dwt_writer){head, 0}, spec, file_size);
}

void dwt_write_tail(uint8_t tail[DWT_TAIL_SIZE])
{
    dwt_put(&(dwt_writer){tail, 0}, DWT_EOC, DWT_TAIL_SIZE);
}
