/* The CxtVLC code tables of the HT cleanup pass (T.814 annex C), from which every coder lays out its own. Host only. */
#ifndef DWT_KERNELS_HT_CXTVLC_H
#define DWT_KERNELS_HT_CXTVLC_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DWT_HT_CONTEXTS = 8,
    DWT_HT_LONGEST_CODEWORD = 7,
};

/* A quad's samples are numbered by column, and each pattern has sample n in bit n. */
typedef struct dwt_ht_codeword {
    unsigned context : 3;
    unsigned rho : 4;   /* the significant samples */
    unsigned u_off : 1; /* a U-VLC follows */
    unsigned e_k : 4;   /* the samples whose top bit MagSgn leaves out */
    unsigned e_1 : 4;   /* those of them where it is 1 */
    unsigned bits : 7;  /* bit 0 comes first */
    unsigned length : 3;
} dwt_ht_codeword;

/* The first index is 1 in a block's first row of quads and 0 elsewhere; the second is the context. */
typedef struct dwt_ht_codebook {
    /* By the stream's next seven bits. */
    dwt_ht_codeword by_bits[2][DWT_HT_CONTEXTS][1 << DWT_HT_LONGEST_CODEWORD];
    /*
     * By rho, then by `top`: the samples that have the quad's greatest exponent if u > 0, and otherwise none. All
     * zeros where there is no codeword: for rho = 0 in context 0, and if `top` is not within rho.
     */
    dwt_ht_codeword by_pattern[2][DWT_HT_CONTEXTS][16][16];
} dwt_ht_codebook;

/* Built by the first call. Any thread may call. */
const dwt_ht_codebook *dwt_ht_get_codebook(void);

#ifdef __cplusplus
}
#endif

#endif
