#include "tests/simt/device_test.h"

#include <stdio.h>

static dwt_cuda_workspace *shared_workspace;
static dwt_pool *pool;
static dwt_diag diag;

dwt_cuda_workspace *fresh_workspace(void)
{
    dwt_diag_clear(&diag);
    if (!shared_workspace) {
        pool = dwt_pool_create(2);
        const dwt_workspace_options options = {.pool = pool};
        ck_assert_msg(dwt_cuda_open(&options, &shared_workspace, &diag) == DWT_OK, "%s", diag.message);
    }
    shared_workspace->queue.diag = &diag;
    ck_assert_queued(shared_workspace, dwt_cuda_wait(shared_workspace));
    dwt_cuda_recycle(shared_workspace);
    return shared_workspace;
}

void *copy_to_device(dwt_cuda_workspace *workspace, const void *host, size_t size)
{
    void *device = dwt_cuda_take_device(workspace, size, 1);
    ck_assert_ptr_nonnull(device);
    ck_assert_cuda(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, workspace->queue.stream));
    return device;
}

void *filled_on_device(dwt_cuda_workspace *workspace, int byte, size_t size)
{
    void *device = dwt_cuda_take_device(workspace, size, 1);
    ck_assert_ptr_nonnull(device);
    ck_assert_cuda(cudaMemsetAsync(device, byte, size, workspace->queue.stream));
    return device;
}

void copy_from_device(dwt_cuda_workspace *workspace, void *host, const void *device, size_t size)
{
    ck_assert_cuda(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, workspace->queue.stream));
    ck_assert_queued(workspace, dwt_cuda_wait(workspace));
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
    if (shared_workspace) {
        dwt_cuda_close(shared_workspace);
        dwt_pool_destroy(pool);
    }
    return status;
}
