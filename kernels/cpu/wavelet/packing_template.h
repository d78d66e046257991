/* Packing is plain C with constant strides, for which the compiler finds each instruction set's shuffles. */

/* Pixels and lines never overlap, which `restrict` cannot say of an array of pointers. */
#ifdef __clang__
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

#define SAMPLE_BITS 8
#include "kernels/cpu/wavelet/samples_template.h"
#define SAMPLE_BITS 16
#include "kernels/cpu/wavelet/samples_template.h"
#define SAMPLE_BITS 32
#include "kernels/cpu/wavelet/samples_template.h"
#ifdef __AVX2__
#include "kernels/cpu/wavelet/bytes_template.h"
#endif

static bool unpack(const dwt_packing *packing, const uint8_t *pixels, void *const *lines, size_t count)
{
    if (packing->sample_bytes == 1)
        return unpack_8(packing, pixels, lines, count);
    return packing->sample_bytes == 2 ? unpack_16(packing, pixels, lines, count)
                                      : unpack_32(packing, pixels, lines, count);
}

static void pack(const dwt_packing *packing, uint8_t *pixels, void *const *lines, size_t count)
{
#ifdef __AVX2__
    if (has_byte_runs(packing, count)) {
        pack_bytes(packing, pixels, lines, count);
        return;
    }
#endif
    if (packing->sample_bytes == 1)
        pack_8(packing, pixels, lines, count);
    else if (packing->sample_bytes == 2)
        pack_16(packing, pixels, lines, count);
    else
        pack_32(packing, pixels, lines, count);
}
