#include "kernels/cpu/classic/classic.h"

#include <pthread.h>

#include "kernels/cpu/classic/decode.h"
#include "kernels/cpu/classic/tables.h"

dwt_classic_tables dwt_classic_lookup;

static void fill_tables(void)
{
    dwt_classic_tables *tables = &dwt_classic_lookup;
    for (unsigned estimate = 0; estimate < DWT_MQ_ESTIMATES; estimate++) {
        tables->after_mps[estimate] = dwt_mq_successor(estimate, false);
        tables->after_lps[estimate] = dwt_mq_successor(estimate, true);
    }
    for (unsigned context = 0; context < DWT_CONTEXTS; context++)
        tables->initial_contexts[context] = dwt_mq_word(dwt_mq_initial_state(context), 0);
    for (unsigned index = 0; index < DWT_PATCH_INDICES; index++) {
        tables->sign_contexts[index] = (uint8_t)dwt_sign_context_at(index);
        for (unsigned band = DWT_BAND_LL; band <= DWT_BAND_HH; band++)
            tables->zero_contexts[band][index] = (uint8_t)dwt_zero_context_at((dwt_orientation)band, index);
    }
}

void dwt_classic_coder_init(dwt_classic_coder *coder, dwt_isa isa)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);

    coder->decode = dwt_classic_decode_portable;
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        coder->decode = isa == DWT_ISA_AVX2 ? dwt_classic_decode_avx2 : dwt_classic_decode_avx512;
#else
    (void)isa;
#endif
}
