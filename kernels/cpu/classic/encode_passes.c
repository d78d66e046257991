/*
 * The classic encoder's passes. Modelling lists a whole pass's symbols first, so the MQ coder is a loop of its own
 * whose only branch is for a finished byte.
 */
#include "kernels/cpu/classic/encode_passes.h"

#include <string.h>

#include "kernels/common/classic/tables.h"
#include "kernels/cpu/classic/encode_model.h"

/*
 * ENCODE (T.800 C.2.2), with CODEMPS and CODELPS as one path. Masks stand for conditions here, since a compiler would
 * turn some of those into branches.
 */
__attribute__((noinline)) void DWT_ISA_NAME(dwt_code_symbols)(dwt_mq_encoder *mq, const uint8_t *symbols, size_t count)
{
    dwt_mq_writer writer = mq->writer;
    uint32_t width = mq->width;
    for (const uint8_t *symbol = symbols; symbol < symbols + count; symbol++) {
        uint32_t *context = &mq->contexts[*symbol / 2];
        const uint32_t word = *context, qe = word & 0xFFFF, upper = width - qe;
        const uint32_t is_lps = (*symbol ^ dwt_mq_mps(word)) & 1;
        const dwt_mq_successors successors = dwt_mq_successors_of(&dwt_classic_lookup, word);
        const uint32_t successor = is_lps ? successors.after_lps : successors.after_mps;
        const uint32_t takes_upper = ((upper < qe) ^ is_lps) - 1;
        const uint32_t part = dwt_blend(takes_upper, upper, qe), shift = (uint32_t)__builtin_clz(part) - 16;
        *context = part < DWT_MQ_WHOLE ? successor : word;
        width = part << shift;
        dwt_write_step(&writer, qe & takes_upper, shift);
    }
    mq->writer = writer;
    mq->width = width;
}

static void write_raw_symbols(dwt_mq_encoder *mq, const uint8_t *symbols, size_t count)
{
    dwt_mq_writer writer = mq->writer;
    for (size_t i = 0; i < count; i++)
        dwt_write_step(&writer, (symbols[i] & 1u) * (DWT_MQ_WHOLE / 2), 1);
    mq->writer = writer;
}

static void code_pass(dwt_mq_encoder *mq, dwt_block_model *model, unsigned pass, bool is_last)
{
    const unsigned style = model->samples->style;
    const dwt_pass_kind kind = dwt_kind_of_pass(pass);
    const bool is_raw = dwt_pass_is_raw(style, pass);
    if (pass == 0 || kind == DWT_PASS_SIGNIFICANCE)
        DWT_ISA_NAME(dwt_model_plane)(model, is_raw);
    if (pass == 0 || (style & DWT_STYLE_RESET))
        memcpy(mq->contexts, dwt_classic_lookup.initial_contexts, sizeof mq->contexts);

    uint8_t symbols[DWT_MOST_PASS_SYMBOLS];
    const size_t count = DWT_ISA_NAME(dwt_list_symbols)(model, kind, symbols);
    if (is_raw)
        write_raw_symbols(mq, symbols, count);
    else
        DWT_ISA_NAME(dwt_code_symbols)(mq, symbols, count);
    if (is_last || dwt_pass_ends_segment(style, pass)) {
        dwt_end_segment(&mq->writer, mq->width, style, pass);
        mq->width = DWT_MQ_WHOLE;
    }
}

void DWT_ISA_NAME(dwt_classic_encode)(const dwt_block_samples *samples, dwt_classic_output *output, dwt_scratch scratch)
{
    dwt_block_model *model = DWT_TAKE(scratch, dwt_block_model, 1);
    const unsigned planes = DWT_ISA_NAME(dwt_model_block)(model, samples, output->wants_gains);
    const unsigned passes = dwt_passes_of_planes(planes);
    dwt_mq_encoder mq = {.writer = dwt_start_writing(output->room, 0), .width = DWT_MQ_WHOLE};
    dwt_pass_mark marks[DWT_MAX_WRITTEN_PASSES];
    for (unsigned pass = 0; pass < passes; pass++) {
        code_pass(&mq, model, pass, pass + 1 == passes);
        marks[pass] = dwt_mark_pass(&mq.writer, mq.width);
        if (output->wants_gains)
            output->gains[pass] = DWT_ISA_NAME(dwt_gain_of_pass)(model, dwt_kind_of_pass(pass));
    }
    for (unsigned pass = 0; output->wants_lengths && pass < passes; pass++)
        output->lengths[pass] = dwt_truncation_length(output->room, marks, samples->style, pass, passes);
    output->length = mq.writer.start;
    output->dropped_passes = 0;
    output->passes = (uint8_t)passes;
    output->missing_planes = (uint8_t)(samples->planes - planes);
}
