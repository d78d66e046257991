#include "kernels/cpu/ht/coder.h"
#include "kernels/cpu/ht/reference.h"

/* The largest block has refinement passes, which cost more than the plane that they take from the cleanup pass. */
_Static_assert(DWT_HT_MAGSGN_ROOM(DWT_HT_MAX_SAMPLES, DWT_MAX_PLANES - 1) + DWT_HT_VLC_ROOM(DWT_HT_MAX_QUADS) +
                       DWT_HT_MEL_ROOM(DWT_HT_MAX_QUADS) + DWT_HT_REFINEMENT_ROOM(DWT_HT_MAX_SAMPLES) <=
                   DWT_HT_BLOCK_ROOM,
               "every block must fit");

static void reference_decode_list(dwt_listed_block *blocks, size_t count, dwt_scratch scratch)
{
    for (size_t i = 0; i < count; i++)
        blocks[i].is_valid = dwt_ht_reference_decode(&blocks[i].code, &blocks[i].samples, scratch);
}

void dwt_ht_coder_init(dwt_ht_coder *coder, dwt_isa isa)
{
    *coder = (dwt_ht_coder){dwt_ht_reference_encode, dwt_ht_reference_decode, reference_decode_list};
    if (isa >= DWT_ISA_PORTABLE)
        *coder = dwt_ht_coder_portable;
#ifdef __x86_64__
    if (isa >= DWT_ISA_AVX2)
        *coder = dwt_ht_coder_avx2;
    if (isa >= DWT_ISA_AVX512)
        *coder = dwt_ht_coder_avx512;
#endif
}
