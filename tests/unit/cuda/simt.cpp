/* The stand-in for CUDA itself: what the tests of kernels take on trust. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"

#include <check.h>
#include <cuda_pipeline.h>

extern "C" {
#include "tests/simt/device_test.h"
}

enum {
    THREADS = 96,
    BLOCKS = 3,
};

static uint32_t results[BLOCKS][THREADS];

static dwt_status launch(dwt_cuda_workspace *workspace, void (*kernel)(uint32_t *), size_t shared, uint32_t *out)
{
    LAUNCH(&workspace->queue, kernel, BLOCKS, THREADS, shared, out);
    return DWT_OK;
}

static void run(void (*kernel)(uint32_t *), size_t shared = 0)
{
    dwt_cuda_workspace *workspace = fresh_workspace();
    uint32_t *out = (uint32_t *)filled_on_device(workspace, 0, sizeof results);
    ck_assert_queued(workspace, launch(workspace, kernel, shared, out));
    copy_from_device(workspace, results, out, sizeof results);
}

static __device__ uint32_t &own(uint32_t *out)
{
    return out[blockIdx.x * THREADS + threadIdx.x];
}

static __global__ void scan_halves(uint32_t *out)
{
    own(out) = dwt_warp_scan<16>(threadIdx.x) + (dwt_warp_max(threadIdx.x) << 16);
}

START_TEST(scans_stay_in_their_group)
{
    run(scan_halves);
    for (uint32_t thread = 0, sum = 0; thread < THREADS; thread++) {
        sum = thread % 16 ? sum + thread : thread;
        ck_assert_uint_eq(results[BLOCKS - 1][thread], sum + ((thread | 31) << 16));
    }
}
END_TEST

static __global__ void vote_apart(uint32_t *out)
{
    if (dwt_lane() >= 24)
        return;
    const unsigned mask = dwt_lane() % 2 ? 0xAAAAAAAA : 0x55555555;
    for (unsigned round = 0; round <= dwt_lane() % 2; round++)
        own(out) = __ballot_sync(mask, dwt_lane() >= 4);
    own(out) += __syncthreads_count(1) << 24;
}

START_TEST(masks_part_a_warp_and_exited_lanes_do_not_count)
{
    run(vote_apart);
    for (uint32_t thread = 0; thread < THREADS; thread++)
        ck_assert_uint_eq(results[1][thread], thread % 32 >= 24 ? 0 : (72 << 24) + (0x555550 << thread % 2));
}
END_TEST

static __global__ void reverse_in_shared(uint32_t *out)
{
    uint32_t *shared = (uint32_t *)dwt_dynamic_shared();
    own(out) = threadIdx.x;
    __pipeline_memcpy_async(&shared[threadIdx.x], &own(out), sizeof *out);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    const bool came_early = shared[threadIdx.x] == threadIdx.x;
    __pipeline_wait_prior(0);
    __syncthreads();
    own(out) = came_early ? 0 : shared[THREADS - 1 - threadIdx.x];
}

START_TEST(asynchronous_copies_arrive_at_their_wait)
{
    run(reverse_in_shared, 60 << 10);
    for (uint32_t thread = 0; thread < THREADS; thread++)
        ck_assert_uint_eq(results[0][thread], THREADS - 1 - thread);
}
END_TEST

START_TEST(work_waits_for_the_stream)
{
    dwt_cuda_workspace *workspace = fresh_workspace();
    uint32_t *out = (uint32_t *)dwt_cuda_take_pinned(workspace, 1, sizeof results);
    out[1] = 0;
    ck_assert_queued(workspace, launch(workspace, scan_halves, 0, out));
    ck_assert_uint_eq(out[1], 0);
    ck_assert_queued(workspace, dwt_cuda_wait(workspace));
    ck_assert_uint_ne(out[1], 0);
}
END_TEST

START_TEST(a_refused_launch_names_its_place)
{
    dwt_cuda_workspace *workspace = fresh_workspace();
    ck_assert_int_eq(launch(workspace, scan_halves, 1 << 20, NULL), DWT_ERROR_DEVICE);
    ck_assert_ptr_nonnull(strstr(workspace->queue.diag->message, "simt.cpp:"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, scans_stay_in_their_group);
    tcase_add_test(tests, masks_part_a_warp_and_exited_lanes_do_not_count);
    tcase_add_test(tests, asynchronous_copies_arrive_at_their_wait);
    tcase_add_test(tests, work_waits_for_the_stream);
    tcase_add_test(tests, a_refused_launch_names_its_place);
}
