/* CUDA's arithmetic on the halves or bytes of a word, and its three-operand minima and maxima. */
#ifndef DWT_SIMT_PACKED_H
#define DWT_SIMT_PACKED_H

#include "tests/simt/intrinsics.h"

namespace simt
{

template <typename Part, typename Operation> unsigned each_part(unsigned x, unsigned y, Operation operation)
{
    constexpr unsigned bits = 8 * sizeof(Part);
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += bits)
        result |= (operation((Part)(x >> shift), (Part)(y >> shift)) & ((1u << bits) - 1)) << shift;
    return result;
}

template <typename Byte> unsigned dot_product(unsigned x, unsigned y, unsigned sum)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (Byte)(x >> shift) * (Byte)(y >> shift);
    return sum;
}

} // namespace simt

#define SIMT_PACKED(name, Part, ...)                                                                                   \
    SIMT_FUNCTION(unsigned, name(unsigned x, unsigned y),                                                              \
                  simt::each_part<Part>(x, y, [](int a, int b) { return __VA_ARGS__; }))
#define SIMT_UNSIGNED(name, ...) SIMT_PACKED(name##2, uint16_t, __VA_ARGS__) SIMT_PACKED(name##4, uint8_t, __VA_ARGS__)
#define SIMT_SIGNED(name, ...) SIMT_PACKED(name##2, int16_t, __VA_ARGS__) SIMT_PACKED(name##4, int8_t, __VA_ARGS__)
#define SIMT_EITHER(name, ...) SIMT_UNSIGNED(name##u, __VA_ARGS__) SIMT_SIGNED(name##s, __VA_ARGS__)

SIMT_UNSIGNED(__vadd, a + b)
SIMT_UNSIGNED(__vsub, a - b)
SIMT_UNSIGNED(__vsubus, max(a - b, 0))
SIMT_UNSIGNED(__vhaddu, (a + b) >> 1)
SIMT_UNSIGNED(__vavgu, (a + b + 1) >> 1)
SIMT_UNSIGNED(__vcmpeq, -(a == b))
SIMT_UNSIGNED(__vcmpne, -(a != b))
SIMT_UNSIGNED(__vseteq, +(a == b))
SIMT_UNSIGNED(__vsetne, +(a != b))
SIMT_EITHER(__vmin, min(a, b))
SIMT_EITHER(__vmax, max(a, b))
SIMT_EITHER(__vabsdiff, abs(a - b))
SIMT_EITHER(__vcmpgt, -(a > b))
SIMT_EITHER(__vcmpge, -(a >= b))
SIMT_EITHER(__vcmplt, -(a < b))
SIMT_EITHER(__vcmple, -(a <= b))
SIMT_EITHER(__vsetgt, +(a > b))
SIMT_EITHER(__vsetge, +(a >= b))
SIMT_EITHER(__vsetlt, +(a < b))
SIMT_EITHER(__vsetle, +(a <= b))
SIMT_FUNCTION(unsigned, __vabs2(unsigned x), __vabsdiffs2(x, 0))
SIMT_FUNCTION(unsigned, __vneg2(unsigned x), __vsub2(0, x))

SIMT_FUNCTION(unsigned, __dp4a(unsigned x, unsigned y, unsigned sum), simt::dot_product<uint8_t>(x, y, sum))
SIMT_FUNCTION(int, __dp4a(int x, int y, int sum), (int)simt::dot_product<int8_t>(x, y, sum))

#define SIMT_THREE_WAY(way)                                                                                            \
    SIMT_FUNCTION(int, __vi##way##3_s32(int a, int b, int c), way(way(a, b), c))                                       \
    SIMT_FUNCTION(unsigned, __vi##way##3_u32(unsigned a, unsigned b, unsigned c), way(way(a, b), c))                   \
    SIMT_FUNCTION(unsigned, __vi##way##3_s16x2(unsigned a, unsigned b, unsigned c),                                    \
                  __v##way##s2(__v##way##s2(a, b), c))                                                                 \
    SIMT_FUNCTION(unsigned, __vi##way##3_u16x2(unsigned a, unsigned b, unsigned c),                                    \
                  __v##way##u2(__v##way##u2(a, b), c))                                                                 \
    SIMT_FUNCTION(int, __viadd##way##_s32(int a, int b, int c), way(a + b, c))                                         \
    SIMT_FUNCTION(unsigned, __viadd##way##_u32(unsigned a, unsigned b, unsigned c), way(a + b, c))                     \
    SIMT_FUNCTION(unsigned, __viadd##way##_s16x2(unsigned a, unsigned b, unsigned c), __v##way##s2(__vadd2(a, b), c))  \
    SIMT_FUNCTION(unsigned, __viadd##way##_u16x2(unsigned a, unsigned b, unsigned c), __v##way##u2(__vadd2(a, b), c))  \
    SIMT_FUNCTION(int, __vi##way##_s32_relu(int a, int b), max(way(a, b), 0))                                          \
    SIMT_FUNCTION(unsigned, __vi##way##_s16x2_relu(unsigned a, unsigned b), __vmaxs2(__v##way##s2(a, b), 0))           \
    SIMT_FUNCTION(int, __viadd##way##_s32_relu(int a, int b, int c), __vi##way##_s32_relu(a + b, c))                   \
    SIMT_FUNCTION(unsigned, __viadd##way##_s16x2_relu(unsigned a, unsigned b, unsigned c),                             \
                  __vi##way##_s16x2_relu(__vadd2(a, b), c))

SIMT_THREE_WAY(min)
SIMT_THREE_WAY(max)

#endif
