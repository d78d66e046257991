/* Packing for containers of SAMPLE_BITS, whose arithmetic then stays as narrow as the samples. */
#define SIZED(name) DWT_ISA_JOIN(name, SAMPLE_BITS)
#define SAMPLE DWT_ISA_JOIN(JOIN_UINT(SAMPLE_BITS), t)
#define JOIN_UINT(bits) PASTE_UINT(bits)
#define PASTE_UINT(bits) uint##bits

/* A signed sample plus half its range is an unsigned one, and either fits if no bit is then set above its depth. */
DWT_INLINE bool SIZED(unpack_run)(const dwt_packing *packing, const SAMPLE *pixels, void *const *lines, size_t count,
                                  int channels, ptrdiff_t stride)
{
    const int32_t half = 1 << (packing->bits - 1);
    const SAMPLE bias = packing->is_signed ? half : 0, mask = 2 * half - 1;
    coefficient *targets[DWT_MOST_CHANNELS];
    for (int channel = 0; channel < channels; channel++)
        targets[channel] = lines[channel];
    SAMPLE seen = 0;
    INDEPENDENT_ITERATIONS
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        for (int channel = 0; channel < channels; channel++) {
            const SAMPLE sample = pixels[i * stride + channel] + bias;
            seen |= sample;
            targets[channel][i] = (coefficient)((int32_t)(sample & mask) - half);
        }
    }
    return seen <= mask;
}

DWT_INLINE void SIZED(pack_run)(const dwt_packing *packing, SAMPLE *pixels, void *const *lines, size_t count,
                                int channels, ptrdiff_t stride)
{
    const int32_t half = 1 << (packing->bits - 1), shift = dwt_level_shift(packing->bits, packing->is_signed);
    const coefficient *sources[DWT_MOST_CHANNELS];
    for (int channel = 0; channel < channels; channel++)
        sources[channel] = lines[channel];
    INDEPENDENT_ITERATIONS
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++) {
        for (int channel = 0; channel < channels; channel++)
            pixels[i * stride + channel] = (SAMPLE)(to_sample(sources[channel][i], half) + shift);
    }
}

static bool SIZED(unpack)(const dwt_packing *packing, const void *pixels, void *const *lines, size_t count)
{
    if (packing->channels == 3)
        return SIZED(unpack_run)(packing, pixels, lines, count, 3, 3);
    if (packing->channels == 4)
        return SIZED(unpack_run)(packing, pixels, lines, count, 4, 4);
    if (packing->stride == sizeof(SAMPLE))
        return SIZED(unpack_run)(packing, pixels, lines, count, 1, 1);
    return SIZED(unpack_run)(packing, pixels, lines, count, 1, packing->stride / (ptrdiff_t)sizeof(SAMPLE));
}

static void SIZED(pack)(const dwt_packing *packing, void *pixels, void *const *lines, size_t count)
{
    if (packing->channels == 3)
        SIZED(pack_run)(packing, pixels, lines, count, 3, 3);
    else if (packing->channels == 4)
        SIZED(pack_run)(packing, pixels, lines, count, 4, 4);
    else if (packing->stride == sizeof(SAMPLE))
        SIZED(pack_run)(packing, pixels, lines, count, 1, 1);
    else
        SIZED(pack_run)(packing, pixels, lines, count, 1, packing->stride / (ptrdiff_t)sizeof(SAMPLE));
}

#undef SAMPLE_BITS
