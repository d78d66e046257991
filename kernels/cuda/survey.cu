/*
 * Each picture has a row of the grid, and a thread takes a square at a time. A thread block counts in shared memory,
 * and adds its part to the whole once.
 */
#include "kernels/cuda/survey.h"

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tasks.cuh"

enum {
    SURVEY_THREADS = 256,
    BLOCKS_A_MULTIPROCESSOR = 2,
    SQUARE_SAMPLES = DWT_SURVEY_SIDE * DWT_SURVEY_SIDE,
    COUNTS = DWT_SURVEY_SCALES * DWT_SURVEY_BINS,
};

typedef struct alignas(16) square_row {
    float values[DWT_SURVEY_SIDE];
} square_row;

DWT_DEVICE void visit_square(dwt_survey_part *part, const dwt_cuda_surveyed_band *band, uint64_t visit)
{
    const dwt_rect area = band->area;
    const uint32_t row = (area.y0 >> band->height_log2) + (uint32_t)(visit / band->visits_a_row);
    const uint32_t first = area.x0 >> band->width_log2;
    const uint64_t column = (uint64_t)first + dwt_columns_to_surveyed(first, row, band->spacing) +
                            visit % band->visits_a_row * band->spacing;
    if (column << band->width_log2 >= area.x1)
        return;
    const uint32_t x0 = max((uint32_t)column << band->width_log2, area.x0), y0 = max(row << band->height_log2, area.y0);
    const uint32_t width = (uint32_t)DWT_MIN((column + 1) << band->width_log2, area.x1) - x0;
    const uint32_t height = (uint32_t)DWT_MIN(((uint64_t)row + 1) << band->height_log2, area.y1) - y0;

    const float *corner = band->corner + (size_t)(y0 - area.y0) * band->pitch + (x0 - area.x0);
    square_row rows[DWT_SURVEY_SIDE] = {};
    if (width == DWT_SURVEY_SIDE && height == DWT_SURVEY_SIDE) {
#pragma unroll
        for (unsigned y = 0; y < DWT_SURVEY_SIDE; y++)
            rows[y] = *(const square_row *)(corner + (size_t)y * band->pitch);
    } else {
#pragma unroll
        for (unsigned i = 0; i < SQUARE_SAMPLES; i++) {
            const unsigned x = i % DWT_SURVEY_SIDE, y = i / DWT_SURVEY_SIDE;
            if (x < width && y < height)
                rows[y].values[x] = corner[(size_t)y * band->pitch + x];
        }
    }
    uint32_t bins[SQUARE_SAMPLES];
#pragma unroll
    for (unsigned i = 0; i < SQUARE_SAMPLES; i++)
        bins[i] = dwt_survey_bin(rows[i / DWT_SURVEY_SIDE].values[i % DWT_SURVEY_SIDE], band->inverse_step);
    dwt_survey_square(part, bins, band->spacing);
}

static __global__ void __launch_bounds__(SURVEY_THREADS, BLOCKS_A_MULTIPROCESSOR)
    survey_bands(dwt_cuda_surveyed_picture *pictures, const dwt_cuda_surveyed_band *bands)
{
    dwt_cuda_surveyed_picture *picture = &pictures[blockIdx.y];
    const uint64_t visits = picture->visits;
    const uint32_t count = picture->band_count;
    bands += picture->first_band;
    __shared__ dwt_survey_part part;
    for (unsigned i = threadIdx.x; i < COUNTS; i += SURVEY_THREADS)
        part.counts[i / DWT_SURVEY_BINS][i % DWT_SURVEY_BINS] = 0;
    __syncthreads();
    for (uint64_t visit = blockIdx.x * SURVEY_THREADS + threadIdx.x; visit < visits;
         visit += (uint64_t)gridDim.x * SURVEY_THREADS) {
        const dwt_cuda_surveyed_band band = *dwt_task_at(bands, count, &dwt_cuda_surveyed_band::first_visit, visit);
        visit_square(&part, &band, visit - band.first_visit);
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < COUNTS; i += SURVEY_THREADS) {
        const unsigned scale = i / DWT_SURVEY_BINS, bin = i % DWT_SURVEY_BINS;
        if (part.counts[scale][bin])
            atomicAdd((unsigned long long *)&picture->survey.counts[scale][bin], part.counts[scale][bin]);
    }
}

dwt_status dwt_cuda_launch_survey(const dwt_cuda_queue *queue, dwt_cuda_surveyed_picture *pictures, uint32_t count,
                                  const dwt_cuda_surveyed_band *bands, uint64_t most_visits)
{
    const uint32_t resident = queue->limits->multiprocessors * BLOCKS_A_MULTIPROCESSOR;
    const dim3 grid((uint32_t)DWT_MIN(DIVANDRND(most_visits, (uint64_t)SURVEY_THREADS), resident), count);
    LAUNCH(queue, survey_bands, grid, SURVEY_THREADS, 0, pictures, bands);
    return DWT_OK;
}
