#include "tests/simt/device_test.h"

#include <stdio.h>

#define ck_assert_cuda(call) ck_assert_int_eq((call), cudaSuccess)

static dwt_cuda_session *shared_session;
static dwt_pool *pool;
static dwt_diag diag;

dwt_cuda_session *fresh_session(void)
{
    dwt_diag_clear(&diag);
    if (!shared_session) {
        pool = dwt_pool_create(2);
        const dwt_session_options options = {.pool = pool};
        ck_assert_msg(dwt_cuda_open(&options, &shared_session, &diag) == DWT_OK, "%s", diag.message);
    }
    shared_session->queue.diag = &diag;
    ck_assert_queued(shared_session, dwt_cuda_wait(shared_session));
    dwt_cuda_recycle(shared_session);
    return shared_session;
}

void *copy_to_device(dwt_cuda_session *session, const void *host, size_t size)
{
    void *device = dwt_cuda_take_device(session, size, 1);
    ck_assert_ptr_nonnull(device);
    ck_assert_cuda(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, session->queue.stream));
    return device;
}

void *filled_on_device(dwt_cuda_session *session, int byte, size_t size)
{
    void *device = dwt_cuda_take_device(session, size, 1);
    ck_assert_ptr_nonnull(device);
    ck_assert_cuda(cudaMemsetAsync(device, byte, size, session->queue.stream));
    return device;
}

void copy_from_device(dwt_cuda_session *session, void *host, const void *device, size_t size)
{
    ck_assert_cuda(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, session->queue.stream));
    ck_assert_queued(session, dwt_cuda_wait(session));
}

int main(int argc, char **argv)
{
    int devices;
    const cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess) {
        printf("No GPU: %s\n", cudaGetErrorString(error));
        return TEST_SKIPPED;
    }
    const int status = run_tests(argc ? argv[0] : "tests");
    if (shared_session) {
        dwt_cuda_close(shared_session);
        dwt_pool_destroy(pool);
    }
    return status;
}
