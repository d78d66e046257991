#include "lib/format/markers/nonlinearity.h"

#include "lib/format/boxes/boxes.h"

enum {
    ALL_COMPONENTS = 0xFFFF, /* that have no segment of their own */
    TYPE_NONE = 0,
    TYPE_SIGN_AND_MAGNITUDE = 3,
};

/* The codestream never says "float", but that is what writers mean by type 3. It changes no unsigned sample. */
static dwt_status apply_type(dwt_frame *frame, uint32_t component, uint32_t depth, uint32_t type, dwt_diag *diag)
{
    dwt_sampling *sampling = &frame->components[component];
    sampling->is_float = type == TYPE_SIGN_AND_MAGNITUDE && sampling->is_signed;
    if (sampling->is_float && depth != dwt_depth_field(*sampling))
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED, "NLT changes the depth of component %u, which is not supported",
                        component);
    if (sampling->is_float && sampling->bits != 16 && sampling->bits != 32)
        return dwt_fail(diag, DWT_ERROR_UNSUPPORTED,
                        "component %u has floating-point samples (NLT) of %u bits; only 16 and 32 are supported",
                        component, sampling->bits);
    return DWT_OK;
}

dwt_status dwt_read_nlt(dwt_nlt_reader *reader, dwt_frame *frame, dwt_reader in, const dwt_source *source)
{
    const uint32_t component = dwt_get(&in, 2);
    const uint32_t depth = dwt_get(&in, 1);
    const uint32_t type = dwt_get(&in, 1);
    if (in.overrun)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "NLT: the segment is too short");
    if (type != TYPE_NONE && type != TYPE_SIGN_AND_MAGNITUDE)
        return dwt_fail(source->diag, DWT_ERROR_UNSUPPORTED,
                        "Part 2 extensions are not supported: the file uses a non-linear transform (NLT) of type %u",
                        type);
    if (component != ALL_COMPONENTS && component >= frame->component_count)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "NLT: there is no component %u", component);
    if (!reader->has_own &&
        !(reader->has_own = dwt_arena_take_zeroed(source->arena, frame->component_count, sizeof(bool))))
        return dwt_out_of_memory(source->diag);
    if (component != ALL_COMPONENTS) {
        reader->has_own[component] = true;
        return apply_type(frame, component, depth, type, source->diag);
    }
    if (reader->has_default)
        return dwt_fail(source->diag, DWT_ERROR_CORRUPT, "NLT: two segments are for all components");
    reader->has_default = true;
    reader->depth = depth;
    reader->type = type;
    return DWT_OK;
}

dwt_status dwt_finish_nlt(const dwt_nlt_reader *reader, dwt_frame *frame, dwt_diag *diag)
{
    for (uint32_t c = 0; reader->has_default && c < frame->component_count; c++)
        if (!reader->has_own[c])
            DWT_TRY(apply_type(frame, c, reader->depth, reader->type, diag));
    return DWT_OK;
}

static void put_segment(dwt_writer *out, uint32_t component, dwt_sampling sampling)
{
    const size_t segment = dwt_begin_segment(out, DWT_NLT);
    dwt_put(out, component, 2);
    dwt_put(out, dwt_depth_field(sampling), 1);
    dwt_put(out, TYPE_SIGN_AND_MAGNITUDE, 1);
    dwt_end_segment(out, segment);
}

void dwt_put_nlt(dwt_writer *out, const dwt_frame *frame)
{
    const dwt_sampling *components = frame->components;
    bool are_alike = true;
    for (uint32_t c = 0; c < frame->component_count; c++)
        are_alike &= components[c].is_float && components[c].bits == components->bits;
    for (uint32_t c = 0; c < (are_alike ? 1 : frame->component_count); c++)
        if (components[c].is_float)
            put_segment(out, are_alike ? ALL_COMPONENTS : c, components[c]);
}
