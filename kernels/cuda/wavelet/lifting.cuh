/*
 * Lifting in registers, for both wavelets and both directions: int32_t values mean 5/3, and floats 9/7.
 *
 * A warp works on two rows at a time. Along a row, neighbours come from the next lane by shuffles. Down a column they
 * come from a window of the last few rows, so rows leave the window later than they enter it.
 *
 * A sample at an end of its line takes its inner neighbour twice. Whatever lies past the ends is never looked at, so
 * it need not be loaded, and a level that is fed by another has true edges.
 *
 * In a PLAIN turn the caller knows that rows are not ragged, and that the window is clear of the ends of the columns.
 */
#ifndef DWT_KERNELS_CUDA_WAVELET_LIFTING_CUH
#define DWT_KERNELS_CUDA_WAVELET_LIFTING_CUH

#include "kernels/common/lifting.h"
#include "kernels/cuda/wavelet/place.cuh"

/* Each step reaches one sample further. */
template <typename Value> constexpr int STEPS = DWT_53_REACH;
template <> inline constexpr int STEPS<float> = DWT_97_REACH;

/* A lane's part of two rows, of C components. */
template <typename Value, int C, int N> struct row_pair {
    Value at[C][2][N];
};

template <typename Value, int C, int N> struct row_window {
    Value at[C][STEPS<Value>][N];
};

template <bool INVERSE> DWT_DEVICE int32_t lifting_step(int step, int32_t x, int32_t a, int32_t b)
{
    if (INVERSE)
        return step == 0 ? x - DWT_53_UPDATE(a, b) : x + DWT_53_PREDICT(a, b);
    return step == 0 ? x - DWT_53_PREDICT(a, b) : x + DWT_53_UPDATE(a, b);
}

template <bool INVERSE> DWT_DEVICE float lifting_step(int step, float x, float a, float b)
{
    const float factors[] = {DWT_97_ALPHA, DWT_97_BETA, DWT_97_GAMMA, DWT_97_DELTA};
    return DWT_97_LIFT(x, INVERSE ? -factors[3 - step] : factors[step], a, b);
}

template <bool INVERSE> DWT_DEVICE int32_t scale(int32_t x, int)
{
    return x;
}

template <bool INVERSE> DWT_DEVICE float scale(float x, int parity)
{
    return x * (parity == INVERSE ? DWT_97_INVERSE_K : DWT_97_K);
}

template <bool INVERSE> DWT_DEVICE int32_t lift_alone(int32_t x, int parity)
{
    return !parity ? x : INVERSE ? x >> 1 : x + x;
}

template <bool INVERSE> DWT_DEVICE float lift_alone(float x, int parity)
{
    return !parity ? x : INVERSE ? x * 0.5f : x + x;
}

/* Whether an end of the line falls between two columns of one lane of this warp. */
template <int N> DWT_DEVICE bool is_ragged(range line)
{
    return (line.first > 0 && line.first % N != 0) || (line.last < DWT_WARP * N && (line.last + 1) % N != 0);
}

/* `line` counts from the lane's first column. */
template <bool INVERSE, bool RAGGED, typename Value, int N>
DWT_DEVICE void lift_row_step(Value (&v)[N], int step, range line)
{
    const int parity = (step + !INVERSE) % 2;
    const Value beside = parity ? __shfl_down_sync(DWT_ALL_LANES, v[0], 1) : __shfl_up_sync(DWT_ALL_LANES, v[N - 1], 1);
#pragma unroll
    for (int i = parity; i < N; i += 2) {
        const Value left = i > 0 ? v[(i + N - 1) % N] : beside;
        const Value right = i < N - 1 ? v[(i + 1) % N] : beside;
        const bool is_first = (RAGGED || i == 0) && i == line.first;
        const bool is_last = (RAGGED || i == N - 1) && i == line.last;
        v[i] = lifting_step<INVERSE>(step, v[i], is_first ? right : left, is_last ? left : right);
    }
}

/* Calls change(value, component, row, column) on each value, which it may alter. */
template <typename Value, int C, int N, typename Change>
DWT_DEVICE void each_value(row_pair<Value, C, N> &rows, Change change)
{
#pragma unroll
    for (int i = 0; i < C * 2 * N; i++)
        change(rows.at[i / (2 * N)][i / N % 2][i % N], i / (2 * N), i / N % 2, i % N);
}

/* Going back, components from DETAILED on have only their LL band, and the steps that would add zeros are left out. */
template <bool INVERSE, bool RAGGED, int DETAILED, typename Value, int C, int N>
DWT_DEVICE void lift_long_rows(row_pair<Value, C, N> &rows, range line)
{
    const auto scale_column = [](Value &value, int, int, int column) { value = scale<INVERSE>(value, column % 2); };
    const int corner = IMUL(lane_index(), N);
    if (INVERSE)
        each_value(rows, scale_column);
#pragma unroll
    for (int step = 0; step < STEPS<Value>; step++) {
#pragma unroll
        for (int i = 0; i < 2 * C; i++) {
            if (i / 2 < DETAILED || (i % 2 == 0 && step > 0))
                lift_row_step<INVERSE, RAGGED>(rows.at[i / 2][i % 2], step, {line.first - corner, line.last - corner});
        }
    }
    if (!INVERSE)
        each_value(rows, scale_column);
}

/* All lanes take part. The outer STEPS columns of the warp come out wrong, unless the line ends there. */
template <bool INVERSE, bool PLAIN, typename Value, int C, int N>
DWT_DEVICE void lift_rows(row_pair<Value, C, N> &rows, range line)
{
    if (PLAIN || __builtin_expect(!is_ragged<N>(line), 1))
        lift_long_rows<INVERSE, false, C>(rows, line);
    else if (line.first != line.last)
        lift_long_rows<INVERSE, true, C>(rows, line);
    else
        each_value(rows, [](Value &value, int, int, int column) { value = lift_alone<INVERSE>(value, column % 2); });
}

typedef enum column_part {
    COLUMN_MIDDLE,
    COLUMN_END,
    COLUMN_OF_ONE,
} column_part;

template <bool INVERSE, column_part PART, typename Value, int C, int N>
DWT_DEVICE void slide_column(row_window<Value, C, N> &window, row_pair<Value, C, N> &rows, int c, int x, int y,
                             range line)
{
    constexpr int S = STEPS<Value>;
    Value v[S + 2]; /* rows y - S - 1 to y */
#pragma unroll
    for (int i = 0; i < S; i++)
        v[i] = window.at[c][i][x];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const Value fresh = rows.at[c][i][x];
        v[S + i] = PART == COLUMN_OF_ONE ? lift_alone<INVERSE>(fresh, i == INVERSE)
                   : INVERSE             ? scale<INVERSE>(fresh, i)
                                         : fresh;
    }
#pragma unroll
    for (int step = 0; step < (PART == COLUMN_OF_ONE ? 0 : S); step++) {
        const int i = S - step;
        const bool is_first = PART == COLUMN_END && y - 1 - step == line.first;
        const bool is_last = PART == COLUMN_END && y - 1 - step == line.last;
        v[i] = lifting_step<INVERSE>(step, v[i], is_first ? v[i + 1] : v[i - 1], is_last ? v[i - 1] : v[i + 1]);
    }
#pragma unroll
    for (int i = 0; i < 2; i++)
        rows.at[c][i][x] = PART == COLUMN_OF_ONE || INVERSE ? v[1 + i] : scale<INVERSE>(v[1 + i], i);
#pragma unroll
    for (int i = 0; i < S; i++)
        window.at[c][i][x] = v[i + 2];
}

template <bool INVERSE, column_part PART, typename Value, int C, int N>
DWT_DEVICE void slide_columns(row_window<Value, C, N> &window, row_pair<Value, C, N> &rows, int y, range line)
{
#pragma unroll
    for (int i = 0; i < C * N; i++)
        slide_column<INVERSE, PART>(window, rows, i / N, i % N, y, line);
}

/* The y for which lift_columns() meets no end. */
template <int S> DWT_DEVICE range middle_of(range line)
{
    return {line.first + S + 1, line.last};
}

/*
 * Takes rows y - 1 and y, and gives rows y - STEPS and y - STEPS + 1 in their place. Going forward y is even, and
 * going back it is odd.
 */
template <bool INVERSE, bool PLAIN, typename Value, int C, int N>
DWT_DEVICE void lift_columns(row_window<Value, C, N> &window, row_pair<Value, C, N> &rows, int y, range line)
{
    if (PLAIN || __builtin_expect(holds(middle_of<STEPS<Value>>(line), y), 1))
        slide_columns<INVERSE, COLUMN_MIDDLE>(window, rows, y, line);
    else if (line.first != line.last)
        slide_columns<INVERSE, COLUMN_END>(window, rows, y, line);
    else
        slide_columns<INVERSE, COLUMN_OF_ONE>(window, rows, y, line);
}

#endif
