/* Which of the MQ coder's contexts codes each decision (T.800 D.3). Fast coders build their tables from these rules. */
#ifndef DWT_KERNELS_CLASSIC_CONTEXTS_H
#define DWT_KERNELS_CLASSIC_CONTEXTS_H

#include "dwt/coding.h"
#include "kernels/common/portable.h"

enum {
    DWT_CONTEXT_SIGN = 9,    /* the first of five; the nine below code significance */
    DWT_CONTEXT_REFINE = 14, /* a sample's first refinement, with no significant neighbour */
    DWT_CONTEXT_REFINE_CROWDED = 15,
    DWT_CONTEXT_REFINE_AGAIN = 16,
    DWT_CONTEXT_RUN = 17,
    DWT_CONTEXT_UNIFORM = 18,
    DWT_CONTEXTS = 19,
    DWT_CONTEXT_RAW = DWT_CONTEXTS, /* not of the standard: see tables.h */

    DWT_SEGMENTATION_SYMBOL = 0xA, /* four decisions, high bit first */
};

/* Table D.1, from the numbers of significant neighbours. */
DWT_INLINE unsigned dwt_zero_context(dwt_orientation band, unsigned horizontal, unsigned vertical, unsigned diagonal)
{
    if (band == DWT_BAND_HH) {
        const unsigned straight = horizontal + vertical;
        if (diagonal >= 2)
            return diagonal > 2 ? 8 : 6 + (straight > 0);
        return 3 * diagonal + DWT_MIN(straight, 2);
    }
    const unsigned along = band == DWT_BAND_HL ? vertical : horizontal;
    const unsigned across = band == DWT_BAND_HL ? horizontal : vertical;
    if (along)
        return along == 2 ? 8 : across ? 7 : 5 + (diagonal > 0);
    return across ? 2 + across : DWT_MIN(diagonal, 2);
}

/*
 * Tables D.2 and D.3, from the sums of two neighbours that count +1 (positive), -1 (negative) or 0 (insignificant).
 * Returns twice the context, plus 1 if the decision is the inverse of the sign.
 */
DWT_INLINE unsigned dwt_sign_context(int horizontal, int vertical)
{
    const int lean = 3 * ((horizontal > 0) - (horizontal < 0)) + (vertical > 0) - (vertical < 0);
    return lean < 0 ? 2 * (unsigned)(DWT_CONTEXT_SIGN - lean) + 1 : 2 * (unsigned)(DWT_CONTEXT_SIGN + lean);
}

#endif
