#include "kernels/common/classic/tables.h"

#include <pthread.h>
#include <string.h>

dwt_classic_tables dwt_classic_lookup;

static void fill_raw_entries(dwt_classic_tables *tables)
{
    const uint32_t halving = dwt_mq_pack(DWT_RAW_STATE, 1, 0x4000);
    tables->successors[dwt_mq_estimate(DWT_RAW_STATE, 1)] = (dwt_mq_successors){halving, halving};
    tables->initial_contexts[DWT_CONTEXT_RAW] = halving;
    memset(tables->zero_contexts[DWT_RAW_BAND], DWT_CONTEXT_RAW, DWT_NEIGHBOURHOOD_INDICES);
    memset(tables->sign_contexts[true], 2 * DWT_CONTEXT_RAW, DWT_NEIGHBOURHOOD_INDICES);
}

static void fill_tables(void)
{
    dwt_classic_tables *tables = &dwt_classic_lookup;
    for (unsigned number = 0; number < DWT_MQ_STATES; number++) {
        const dwt_mq_state state = dwt_mq_state_at(number);
        for (unsigned mps = 0; mps < 2; mps++)
            tables->successors[dwt_mq_estimate(number, mps)] = (dwt_mq_successors){
                dwt_mq_word(state.after_mps, mps), dwt_mq_word(state.after_lps, mps ^ state.inverts_mps)};
    }
    for (unsigned context = 0; context < DWT_CONTEXTS; context++)
        tables->initial_contexts[context] = dwt_mq_word(dwt_mq_initial_state(context), 0);
    for (unsigned index = 0; index < DWT_NEIGHBOURHOOD_INDICES; index++) {
        tables->sign_contexts[false][index] = (uint8_t)dwt_sign_context_at(index);
        for (unsigned band = DWT_BAND_LL; band <= DWT_BAND_HH; band++)
            tables->zero_contexts[band][index] = (uint8_t)dwt_zero_context_at((dwt_orientation)band, index);
    }
    fill_raw_entries(tables);
}

void dwt_classic_prepare_lookup(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}
