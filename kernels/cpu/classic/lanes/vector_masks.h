/* Part of vector.h, for processors without mask registers: a mask has all ones in its lanes. */
#ifndef DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_MASKS_H
#define DWT_KERNELS_CPU_CLASSIC_LANES_VECTOR_MASKS_H

typedef bytes mask;

DWT_INLINE mask equal(bytes a, bytes b)
{
    return (mask)(a == b);
}

DWT_INLINE mask has(bytes value, uint8_t bit)
{
    return equal(value & all(bit), all(bit));
}

/* Of signed bytes. */
DWT_INLINE mask greater(bytes a, bytes b)
{
    return (mask)((signed_bytes)a > (signed_bytes)b);
}

/* For values under 128. */
DWT_INLINE mask nonzero(bytes value)
{
    return greater(value, all(0));
}

DWT_INLINE mask negative_among(mask among, bytes value)
{
    return greater(all(0), value) & among;
}

DWT_INLINE mask either(mask a, mask b)
{
    return a | b;
}

DWT_INLINE bytes only(mask where, bytes value)
{
    return where & value;
}

DWT_INLINE bytes add_where(mask where, bytes value, bytes addend)
{
    return value + (where & addend);
}

#endif
