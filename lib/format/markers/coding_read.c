#include "lib/format/markers/coding_read.h"

struct dwt_own_segments {
    bool coc, qcc;
};

enum {
    CLASSIC_STYLES = 0x3F,
    LEVELS_NAME_DECOMPOSITION = 0x80,
    MOST_BLOCK_AREA_LOG2 = 12,
};

/* The segment being read, for its fields and for messages. */
typedef struct segment_reader {
    dwt_reader in;
    const char *name;
    uint64_t offset;
    dwt_diag *diag;
} segment_reader;

#define fail_segment(segment, format, ...)                                                                             \
    dwt_fail_at((segment)->diag, DWT_ERROR_CORRUPT, (segment)->offset, "%s at byte %" PRIu64 ": " format,              \
                (segment)->name, (segment)->offset, __VA_ARGS__)

static dwt_status refuse_extension(const segment_reader *segment, const char *what)
{
    return dwt_fail(segment->diag, DWT_ERROR_UNSUPPORTED, "Part 2 extensions are not supported: %s asks for %s",
                    segment->name, what);
}

static dwt_status check_length(const segment_reader *segment)
{
    return segment->in.overrun ? fail_segment(segment, "%s", "too short for its fields") : DWT_OK;
}

static dwt_status read_order(segment_reader *segment, dwt_order *order)
{
    const uint32_t value = dwt_get(&segment->in, 1);
    if (value > DWT_ORDER_CPRL)
        return fail_segment(segment, "unknown progression order %u", value);
    *order = (dwt_order)value;
    return DWT_OK;
}

static dwt_status set_block_style(const segment_reader *segment, uint32_t field, dwt_component_coding *coding)
{
    switch (field & ~CLASSIC_STYLES) {
    case 0:
        coding->coder = DWT_CODER_CLASSIC;
        coding->style = field;
        return DWT_OK;
    case DWT_BLOCK_STYLE_HT:
        coding->coder = DWT_CODER_HT;
        coding->style = field & DWT_STYLE_CAUSAL;
        return DWT_OK;
    case DWT_BLOCK_STYLE_HT | DWT_BLOCK_STYLE_MIXED:
        coding->coder = DWT_CODER_MIXED;
        coding->style = field & CLASSIC_STYLES & ~(DWT_STYLE_BYPASS | DWT_STYLE_TERMALL);
        return DWT_OK;
    default:
        return fail_segment(segment, "reserved code-block style 0x%02X", field);
    }
}

/* SPcod and SPcoc. */
static dwt_status read_structure(segment_reader *segment, bool has_precincts, dwt_component_coding *coding)
{
    const uint32_t levels = dwt_get(&segment->in, 1);
    const uint32_t width_log2 = dwt_get(&segment->in, 1) + 2;
    const uint32_t height_log2 = dwt_get(&segment->in, 1) + 2;
    const uint32_t style = dwt_get(&segment->in, 1);
    const uint32_t wavelet = dwt_get(&segment->in, 1);
    if (levels & LEVELS_NAME_DECOMPOSITION)
        return refuse_extension(segment, "an arbitrary decomposition");
    if (wavelet > 1)
        return refuse_extension(segment, "an arbitrary wavelet");
    if (levels > DWT_MAX_LEVELS)
        return fail_segment(segment, "%u decomposition levels, at most %d allowed", levels, DWT_MAX_LEVELS);
    if (width_log2 + height_log2 > MOST_BLOCK_AREA_LOG2)
        return fail_segment(segment, "code-blocks of 2^%u by 2^%u, at most 4096 samples allowed", width_log2,
                            height_log2);
    coding->levels = levels;
    coding->block_width_log2 = width_log2;
    coding->block_height_log2 = height_log2;
    coding->wavelet = wavelet ? DWT_WAVELET_53 : DWT_WAVELET_97;
    for (uint32_t r = 0; r <= levels; r++) {
        const uint32_t sizes = has_precincts ? dwt_get(&segment->in, 1) : DWT_NO_PRECINCTS_LOG2 * 0x11;
        DWT_TRY(check_length(segment));
        coding->precinct_width_log2[r] = sizes & 15;
        coding->precinct_height_log2[r] = sizes >> 4;
        if (r > 0 && (!coding->precinct_width_log2[r] || !coding->precinct_height_log2[r]))
            return fail_segment(segment, "precincts of one sample's width or height in resolution %u", r);
    }
    return set_block_style(segment, style, coding);
}

static void copy_structure(dwt_component_coding *to, const dwt_component_coding *from)
{
    to->coder = from->coder;
    to->wavelet = from->wavelet;
    to->levels = from->levels;
    to->block_width_log2 = from->block_width_log2;
    to->block_height_log2 = from->block_height_log2;
    to->style = from->style;
    memcpy(to->precinct_width_log2, from->precinct_width_log2, sizeof to->precinct_width_log2);
    memcpy(to->precinct_height_log2, from->precinct_height_log2, sizeof to->precinct_height_log2);
}

static dwt_status read_steps(segment_reader *segment, dwt_component_coding *coding, uint8_t *count)
{
    const uint32_t field = dwt_get(&segment->in, 1);
    const uint32_t style = field & 0x1F;
    if (style > DWT_STEPS_EXPOUNDED)
        return refuse_extension(segment, "another kind of quantisation, such as trellis coding");
    coding->guard_bits = field >> 5;
    coding->derived_steps = style == DWT_STEPS_DERIVED;
    const unsigned size = style == DWT_STEPS_NONE ? 1 : 2;
    *count = DWT_MIN(segment->in.left / size, (size_t)DWT_MAX_BANDS);
    if (*count == 0)
        return fail_segment(segment, "%s", "no step size");
    for (unsigned band = 0; band < *count; band++) {
        const uint32_t step = size == 1 ? (dwt_get(&segment->in, 1) & 0xF8) << 8 : dwt_get(&segment->in, 2);
        coding->steps[band] = (dwt_step){.exponent = step >> 11, .mantissa = step & 0x7FF};
    }
    if (!coding->derived_steps)
        return DWT_OK;
    /* T.800 E-5. It does not depend on the number of levels, which a later segment may yet change. */
    *count = DWT_MAX_BANDS;
    for (int band = 1; band < DWT_MAX_BANDS; band++) {
        const int exponent = coding->steps[0].exponent - (band - 1) / 3;
        coding->steps[band] = (dwt_step){.exponent = DWT_MAX(exponent, 0), .mantissa = coding->steps[0].mantissa};
    }
    return DWT_OK;
}

static void copy_steps(dwt_component_coding *to, const dwt_component_coding *from)
{
    to->guard_bits = from->guard_bits;
    to->derived_steps = from->derived_steps;
    memcpy(to->steps, from->steps, sizeof to->steps);
}

static dwt_status read_cod(dwt_coding_reader *reader, segment_reader *segment)
{
    dwt_tile_coding *coding = reader->result.coding;
    const uint32_t flags = dwt_get(&segment->in, 1);
    DWT_TRY(read_order(segment, &coding->order));
    coding->layers = dwt_get(&segment->in, 2);
    const uint32_t transform = dwt_get(&segment->in, 1);
    DWT_TRY(check_length(segment));
    if (flags & ~(DWT_SCOD_PRECINCTS | DWT_SCOD_SOP | DWT_SCOD_EPH))
        return refuse_extension(segment, "shifted code-blocks or overlapping tiles");
    if (transform > 1)
        return refuse_extension(segment, "a multiple-component transform");
    if (coding->layers == 0)
        return fail_segment(segment, "%s", "no quality layer");
    coding->sop = flags & DWT_SCOD_SOP;
    coding->eph = flags & DWT_SCOD_EPH;
    coding->colour_transform = transform;
    reader->has_cod = true;
    return read_structure(segment, flags & DWT_SCOD_PRECINCTS, &reader->common);
}

static dwt_status read_qcd(dwt_coding_reader *reader, segment_reader *segment)
{
    reader->has_qcd = true;
    return read_steps(segment, &reader->common, &reader->common_step_count);
}

static dwt_status read_component_index(const dwt_coding_reader *reader, segment_reader *segment, uint32_t *index)
{
    *index = dwt_get(&segment->in, dwt_component_field_size(reader->frame->component_count));
    if (*index >= reader->frame->component_count)
        return fail_segment(segment, "there is no component %u", *index);
    return DWT_OK;
}

static dwt_status read_coc(dwt_coding_reader *reader, segment_reader *segment)
{
    uint32_t c;
    DWT_TRY(read_component_index(reader, segment, &c));
    reader->own[c].coc = true;
    const bool has_precincts = dwt_get(&segment->in, 1) & DWT_SCOD_PRECINCTS;
    return read_structure(segment, has_precincts, &reader->result.coding->components[c]);
}

static dwt_status read_qcc(dwt_coding_reader *reader, segment_reader *segment)
{
    uint32_t c;
    DWT_TRY(read_component_index(reader, segment, &c));
    reader->own[c].qcc = true;
    return read_steps(segment, &reader->result.coding->components[c], &reader->result.step_counts[c]);
}

static dwt_status read_rgn(dwt_coding_reader *reader, segment_reader *segment)
{
    uint32_t c;
    DWT_TRY(read_component_index(reader, segment, &c));
    if (dwt_get(&segment->in, 1) != 0)
        return refuse_extension(segment, "a shaped region of interest");
    reader->result.coding->components[c].roi_shift = dwt_get(&segment->in, 1);
    return check_length(segment);
}

static dwt_status read_poc(dwt_coding_reader *reader, segment_reader *segment)
{
    const unsigned component_size = dwt_component_field_size(reader->frame->component_count);
    while (segment->in.left) {
        dwt_progression *progression = dwt_list_append(&reader->progressions, sizeof *progression, reader->arena);
        if (!progression)
            return dwt_out_of_memory(reader->diag);
        progression->resolution_start = dwt_get(&segment->in, 1);
        progression->component_start = dwt_get(&segment->in, component_size);
        progression->layer_end = dwt_get(&segment->in, 2);
        progression->resolution_end = dwt_get(&segment->in, 1);
        const uint32_t component_end = dwt_get(&segment->in, component_size);
        progression->component_end = component_end ? component_end : reader->frame->component_count;
        DWT_TRY(read_order(segment, &progression->order));
    }
    return check_length(segment);
}

dwt_status dwt_coding_start(dwt_coding_reader *reader, const dwt_frame *frame, const dwt_stated_coding *inherited,
                            dwt_arena *arena, dwt_diag *diag)
{
    const size_t count = frame->component_count;
    *reader = (dwt_coding_reader){
        .frame = frame,
        .arena = arena,
        .diag = diag,
        .result = {dwt_arena_take_zeroed(arena, 1, sizeof(dwt_tile_coding)), dwt_arena_take_zeroed(arena, count, 1)},
        .own = dwt_arena_take_zeroed(arena, count, sizeof *reader->own),
        .inherits = inherited,
    };
    dwt_component_coding *components = dwt_arena_take_zeroed(arena, count, sizeof *components);
    if (!reader->result.coding || !reader->result.step_counts || !reader->own || !components)
        return dwt_out_of_memory(diag);
    if (inherited) {
        *reader->result.coding = *inherited->coding;
        memcpy(components, inherited->coding->components, count * sizeof *components);
        memcpy(reader->result.step_counts, inherited->step_counts, count);
    }
    reader->result.coding->components = components;
    return DWT_OK;
}

dwt_status dwt_coding_read(dwt_coding_reader *reader, const dwt_segment *segment)
{
    static const struct {
        uint32_t marker;
        const char *name;
        dwt_status (*read)(dwt_coding_reader *, segment_reader *);
    } kinds[] = {{DWT_COD, "COD", read_cod}, {DWT_COC, "COC", read_coc}, {DWT_QCD, "QCD", read_qcd},
                 {DWT_QCC, "QCC", read_qcc}, {DWT_RGN, "RGN", read_rgn}, {DWT_POC, "POC", read_poc}};
    for (unsigned i = 0; i < DWT_COUNT(kinds); i++)
        if (kinds[i].marker == segment->marker)
            return kinds[i].read(reader,
                                 &(segment_reader){segment->fields, kinds[i].name, segment->offset, reader->diag});
    return DWT_OK;
}

static dwt_status check_colour_transform(const dwt_coding_reader *reader)
{
    dwt_tile_coding *coding = reader->result.coding;
    const dwt_sampling *sampling = reader->frame->components;
    if (reader->frame->component_count < 3) {
        dwt_warn(reader->diag, "COD asks for a colour transform of fewer than three components; it is left out");
        coding->colour_transform = false;
        return DWT_OK;
    }
    for (unsigned c = 1; c < 3; c++)
        if (sampling[c].dx != sampling[0].dx || sampling[c].dy != sampling[0].dy ||
            coding->components[c].wavelet != coding->components[0].wavelet)
            return dwt_fail(reader->diag, DWT_ERROR_CORRUPT,
                            "COD asks for a colour transform of components that differ in size or wavelet");
    return DWT_OK;
}

dwt_status dwt_coding_finish(dwt_coding_reader *reader)
{
    dwt_tile_coding *coding = reader->result.coding;
    if (!reader->inherits && !(reader->has_cod && reader->has_qcd))
        return dwt_fail(reader->diag, DWT_ERROR_CORRUPT, "the main header has no %s", reader->has_cod ? "QCD" : "COD");
    for (uint32_t c = 0; c < reader->frame->component_count; c++) {
        dwt_component_coding *component = &coding->components[c];
        uint8_t *step_count = &reader->result.step_counts[c];
        if (reader->has_cod && !reader->own[c].coc)
            copy_structure(component, &reader->common);
        if (reader->has_qcd && !reader->own[c].qcc) {
            copy_steps(component, &reader->common);
            *step_count = reader->common_step_count;
        }
        if (*step_count <= 3 * component->levels)
            return dwt_fail(reader->diag, DWT_ERROR_CORRUPT, "component %u has %u sub-bands but only %u step sizes", c,
                            3u * component->levels + 1, *step_count);
    }
    if (reader->progressions.count) {
        coding->progressions = reader->progressions.items;
        coding->progression_count = (uint32_t)DWT_MIN(reader->progressions.count, UINT32_MAX);
    }
    return coding->colour_transform ? check_colour_transform(reader) : DWT_OK;
}
