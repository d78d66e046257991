/*
 * The lifting steps of T.800 annex F. They are macros so that scalars and vectors of any width share them, and their
 * order of operations is what makes every back end's floats equal. Integer sums wrap: host code is built with -fwrapv.
 *
 * A forward level lifts columns and then rows; an inverse level rows and then columns. Samples at even coordinates
 * become the low band. A line of one sample is not lifted or scaled: it stays as it is at an even coordinate, and is
 * doubled (halved, on the way back) at an odd one.
 */
#ifndef DWT_KERNELS_LIFTING_H
#define DWT_KERNELS_LIFTING_H

/* Forward: odd -= PREDICT(its even neighbours), then even += UPDATE(its odd neighbours). */
#define DWT_53_PREDICT(a, b) (((a) + (b)) >> 1)
#define DWT_53_UPDATE(a, b) (((a) + (b) + 2) >> 2)

/*
 * Forward: lift odd by ALPHA, even by BETA, odd by GAMMA, even by DELTA; then even *= INVERSE_K and odd *= K.
 * Inverse: even *= K and odd *= INVERSE_K; then the four steps backwards, with their factors negated.
 */
#define DWT_97_LIFT(x, factor, a, b) ((x) + (factor) * ((a) + (b)))
#define DWT_97_ALPHA (-1.586134342059924f)
#define DWT_97_BETA (-0.052980118572961f)
#define DWT_97_GAMMA 0.882911075530934f
#define DWT_97_DELTA 0.443506852043971f
#define DWT_97_K 1.230174104914001f
#define DWT_97_INVERSE_K 0.812893066115961f

/* How far a level reaches to each side, in samples of the line that it lifts. */
#define DWT_53_REACH 2
#define DWT_97_REACH 4

#endif
