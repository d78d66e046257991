#include "kernels/cpu/ht/plain.h"

static void decode_two_plain(const dwt_block_code codes[2], const dwt_block_samples samples[2], bool valid[2])
{
    for (int i = 0; i < 2; i++)
        valid[i] = dwt_ht_decode_plain(&codes[i], &samples[i]);
}

void dwt_ht_coder_init(dwt_ht_coder *coder, dwt_isa isa)
{
    (void)isa;
    *coder = (dwt_ht_coder){dwt_ht_encode_plain, dwt_ht_decode_plain, decode_two_plain};
}
