#include "kernels/cpu/ht/plain.h"

void dwt_ht_coder_init(dwt_ht_coder *coder, dwt_isa isa)
{
    (void)isa;
    *coder = (dwt_ht_coder){dwt_ht_encode_plain, dwt_ht_decode_plain};
}
