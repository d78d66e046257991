#include "kernels/cpu/classic/classic.h"

#include "kernels/common/classic/tables.h"
#include "kernels/cpu/classic/decode.h"
#include "kernels/cpu/classic/lanes/tables.h"

/* The costs are from a Zen 4 and a Xeon. NEON's is a guess: that of 16 lanes on the former. */
static const dwt_lane_build builds[] = {
#if defined __x86_64__
    {"avx2", DWT_ISA_AVX2, false, 1, &dwt_lane_decoder_avx2, &dwt_lane_encoder_avx2},
    {"avx512", DWT_ISA_AVX512, false, 0.9f, &dwt_lane_decoder_avx512, &dwt_lane_encoder_avx512},
    {"vbmi_32", DWT_ISA_AVX512, true, 0.8f, &dwt_lane_decoder_vbmi_32, &dwt_lane_encoder_vbmi_32},
    {"vbmi_64", DWT_ISA_AVX512, true, 1.05f, &dwt_lane_decoder_vbmi_64, &dwt_lane_encoder_vbmi_64},
#elif defined __AARCH64EL__
    {"neon", DWT_ISA_PORTABLE, false, 0.85f, &dwt_lane_decoder_neon, &dwt_lane_encoder_neon},
#endif
    {0},
};

const dwt_lane_build *dwt_lane_build_at(unsigned index, dwt_isa isa)
{
    dwt_prepare_lane_tables();
    const dwt_lane_build *build = &builds[DWT_MIN(index, DWT_COUNT(builds) - 1)];
    return build->name && build->isa <= isa && (!build->needs_vbmi || dwt_has_vbmi()) ? build : NULL;
}

void dwt_classic_coder_init(dwt_classic_coder *coder, dwt_isa isa)
{
    dwt_classic_prepare_lookup();
    *coder = (dwt_classic_coder){.decode = dwt_classic_decode_portable};
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        coder->decode = isa == DWT_ISA_AVX2 ? dwt_classic_decode_avx2 : dwt_classic_decode_avx512;
#endif
    for (unsigned i = 0; dwt_lane_build_at(i, isa); i++) {
        coder->wide = dwt_lane_build_at(i, isa);
        if (!coder->narrow || coder->wide->decoder->lanes == coder->narrow->decoder->lanes)
            coder->narrow = coder->wide;
    }
}
