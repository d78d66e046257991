/* A vector of the includer's `coefficient`. The plain build has one lane, so that its sums wrap as the others' do. */
#include <string.h>

#include "kernels/cpu/wavelet/lines.h"

#ifdef DWT_VECTOR_BYTES
typedef coefficient vector __attribute__((vector_size(DWT_VECTOR_BYTES)));
#else
typedef coefficient vector __attribute__((vector_size(sizeof(coefficient))));
#endif

enum {
    LANES = sizeof(vector) / sizeof(coefficient)
};

DWT_INLINE vector load(const coefficient *at)
{
    vector value;
    memcpy(&value, at, sizeof value);
    return value;
}

DWT_INLINE void store(coefficient *at, vector value)
{
    memcpy(at, &value, sizeof value);
}
