#include "kernels/cpu/classic/lanes/tables.h"

#include <pthread.h>
#include <stdalign.h>

dwt_lane_states dwt_lane_encoder_states, dwt_lane_decoder_states;
dwt_pick_tables dwt_lane_picks;

#define EIGHT_TIMES(i) (i), (i), (i), (i), (i), (i), (i), (i)
#define ROW(i)                                                                                                         \
    {                                                                                                                  \
        EIGHT_TIMES(i), EIGHT_TIMES(i), EIGHT_TIMES(i), EIGHT_TIMES(i), EIGHT_TIMES(i), EIGHT_TIMES(i),                \
            EIGHT_TIMES(i), EIGHT_TIMES(i)                                                                             \
    }
#define ROWS_4(i) ROW(i), ROW((i) + 1), ROW((i) + 2), ROW((i) + 3)
#define ROWS_16(i) ROWS_4(i), ROWS_4((i) + 4), ROWS_4((i) + 8), ROWS_4((i) + 12)
#define ROWS_64(i) ROWS_16(i), ROWS_16((i) + 16), ROWS_16((i) + 32), ROWS_16((i) + 48)

alignas(64) const uint8_t dwt_lane_constants[256][64] = {ROWS_64(0), ROWS_64(64), ROWS_64(128), ROWS_64(192)};

static void set_state(dwt_lane_states *states, unsigned index, dwt_mq_state state)
{
    const unsigned number = dwt_lane_number_of(index);
    states->qe_low[number] = (uint8_t)state.qe;
    states->qe_high[number] = (uint8_t)(state.qe >> 8);
    states->qe_shift[number] = (uint8_t)(16 - dwt_bit_length(state.qe));
    states->mps_move[number] = (uint8_t)(dwt_lane_number_of(state.after_mps) - number - 1);
    states->lps_move[number] =
        (uint8_t)(dwt_lane_number_of(state.after_lps) - number - 1 + DWT_LANE_MPS * state.inverts_mps);
}

static void fill_states(void)
{
    for (unsigned index = 0; index < DWT_MQ_STATES; index++)
        set_state(&dwt_lane_encoder_states, index, dwt_mq_state_at(index));
    const uint8_t fixed = DWT_MQ_STATES - 1;
    dwt_lane_decoder_states = dwt_lane_encoder_states;
    set_state(&dwt_lane_decoder_states, fixed, (dwt_mq_state){0x4000, fixed, fixed, 0});
}

static void fill_picks(void)
{
    for (unsigned flags = 0; flags < 256; flags++) {
        uint8_t *symbols = dwt_lane_picks.symbols[flags], *with_signs = dwt_lane_picks.with_signs[flags];
        for (unsigned i = 0; i < 8; i++) {
            if (flags >> i & 1)
                symbols[dwt_lane_picks.counts[flags]++] = (uint8_t)(2 * i);
            if (flags >> (i / 2 + i % 2 * 4) & 1)
                *with_signs++ = (uint8_t)i;
        }
    }
}

static void fill_tables(void)
{
    fill_states();
    fill_picks();
}

void dwt_prepare_lane_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}
