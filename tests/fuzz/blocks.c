/* Both block decoders, on buffers of the exact size. The fastest must agree with plain C. */
#include <stdlib.h>
#include <string.h>

#include "kernels/common/quantiser.h"
#include "kernels/cpu/classic/classic.h"
#include "kernels/cpu/ht/ht.h"
#include "kernels/cpu/wide/wide.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"

enum {
    MOST_SIDE = 1024,
    MOST_SAMPLES = 4096,
    MOST_NARROW_PLANES = 13,
    LISTED = 9,
};

static dwt_block_samples samples_for(const fuzzed_block *header)
{
    const uint32_t width = header->width % MOST_SIDE + 1;
    const uint32_t nominal_width = DWT_MAX(1u << dwt_bit_length(width - 1), 4u);
    dwt_block_samples samples = {
        .pitch = width,
        .width = width,
        .height = header->height % (MOST_SAMPLES / nominal_width) + 1,
        .type = (dwt_coefficient_type)(header->type % 3),
        .orientation = (dwt_orientation)(header->orientation % 4),
        .style = header->style % 64,
    };
    samples.planes = header->planes % ((samples.type == DWT_COEFFICIENT_I16 ? MOST_NARROW_PLANES : DWT_MAX_PLANES) + 1);
    samples.roi_shift = header->roi_shift % (samples.planes + 1);
    samples.step = samples.type == DWT_COEFFICIENT_F32 ? 0.37f : 0;
    return samples;
}

static bool decode(dwt_isa isa, bool is_ht, const dwt_block_code *code, const dwt_block_samples *samples)
{
    dwt_ht_coder ht;
    dwt_classic_coder classic;
    dwt_ht_coder_init(&ht, isa);
    dwt_classic_coder_init(&classic, isa);
    return (is_ht ? ht.decode : classic.decode)(code, samples, test_scratch());
}

/* The HT decoder takes another path for a list. Each block of this one is smaller than the last. */
static void check_ht_list(const dwt_block_code *code, dwt_block_samples samples)
{
    const size_t room = samples.pitch * samples.height * dwt_coefficient_size(samples.type);
    dwt_listed_block plain[LISTED], fast[LISTED];
    for (size_t i = 0; i < LISTED; i++) {
        plain[i] = fast[i] = (dwt_listed_block){.code = *code, .samples = samples};
        plain[i].samples.coefficients = calloc(1, room);
        fast[i].samples.coefficients = calloc(1, room);
        if (!plain[i].samples.coefficients || !fast[i].samples.coefficients)
            abort();
        samples.width -= samples.width / 8;
        samples.height -= samples.height / 4;
    }
    dwt_ht_coder coder;
    dwt_ht_coder_init(&coder, DWT_ISA_C);
    coder.decode_list(plain, LISTED, test_scratch());
    dwt_ht_coder_init(&coder, dwt_best_isa());
    coder.decode_list(fast, LISTED, test_scratch());
    for (size_t i = 0; i < LISTED; i++) {
        if (plain[i].is_valid != fast[i].is_valid ||
            (plain[i].is_valid && memcmp(plain[i].samples.coefficients, fast[i].samples.coefficients, room) != 0))
            abort();
        free(plain[i].samples.coefficients);
        free(fast[i].samples.coefficients);
    }
}

/* The wide decoder must agree with plain C wherever that applies, and then takes the bytes as the deepest of blocks. */
static void check_wide(dwt_block_code code, dwt_block_samples samples)
{
    const size_t count = samples.pitch * samples.height;
    int32_t *plain = samples.coefficients = calloc(count, sizeof *plain);
    dwt_wide_block block = {
        calloc(count, sizeof(dwt_wide)), samples.pitch, samples.width, samples.height, samples.planes,
        samples.style & DWT_STYLE_CAUSAL};
    if (!plain || !block.coefficients)
        abort();
    samples.type = DWT_COEFFICIENT_I32;
    samples.roi_shift = 0;
    const dwt_wide_kernels kernels = dwt_wide_kernels_for(dwt_best_isa());
    const bool valid = decode(DWT_ISA_C, true, &code, &samples);
    if (valid != kernels.decode(&code, &block, test_scratch()))
        abort();
    for (size_t i = 0; valid && samples.planes < DWT_MAX_PLANES && i < count; i++)
        if (plain[i] != block.coefficients[i].integer)
            abort();
    code.missing_planes += DWT_MAX_WIDE_PLANES - block.planes;
    block.planes = DWT_MAX_WIDE_PLANES;
    kernels.decode(&code, &block, test_scratch());
    free(plain);
    free(block.coefficients);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzzed_block header;
    if (size < sizeof header)
        return 0;
    memcpy(&header, bytes, sizeof header);
    const bool is_ht = header.is_ht & 1;
    uint32_t segment_lengths[UINT8_MAX];
    for (size_t i = 0; i < DWT_COUNT(segment_lengths); i++)
        segment_lengths[i] = header.segment_lengths[i % sizeof header.segment_lengths];
    dwt_block_code code = {bytes + sizeof header, (uint32_t)(size - sizeof header), .segment_lengths = segment_lengths,
                           .passes = header.passes % (is_ht ? 3 : UINT8_MAX) + 1,
                           .missing_planes = header.missing_planes};
    code.refinement_length = is_ht && code.passes > 1 ? header.refinement_length % (code.length + 1) : 0;

    dwt_block_samples plain = samples_for(&header);
    dwt_block_samples fast = plain;
    const size_t room = plain.pitch * plain.height * dwt_coefficient_size(plain.type);
    plain.coefficients = malloc(room);
    fast.coefficients = malloc(room);
    if (!plain.coefficients || !fast.coefficients)
        abort();
    const bool valid = decode(DWT_ISA_C, is_ht, &code, &plain);
    if (valid != decode(dwt_best_isa(), is_ht, &code, &fast) ||
        (valid && memcmp(plain.coefficients, fast.coefficients, room) != 0))
        abort();
    if (is_ht) {
        check_ht_list(&code, plain);
        check_wide(code, plain);
    }
    free(plain.coefficients);
    free(fast.coefficients);
    return 0;
}
