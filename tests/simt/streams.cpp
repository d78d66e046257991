/* The stand-in's streams, events and launches. A stream is a list of work that runs when something waits for it. */
#include <algorithm>
#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <memory>

#include "tests/simt/kernels.h"
#include "tests/simt/runtime.h"

using moment = std::chrono::steady_clock::time_point;

struct CUstream_st {
    int device;
    std::deque<std::function<void()>> work;
};

/* One recording of an event. */
struct mark {
    CUstream_st *stream;
    bool reached;
    moment time;
};

struct CUevent_st {
    int device;
    std::shared_ptr<mark> latest;
};

namespace
{

std::map<int, CUstream_st> default_streams;
std::list<CUstream_st> created_streams;
std::map<const void *, int> shared_allowances;

CUstream_st &resolve(cudaStream_t stream)
{
    const int device = simt::current_device();
    return stream ? *stream : default_streams.try_emplace(device, CUstream_st{device, {}}).first->second;
}

void run_next(CUstream_st &stream)
{
    const std::function<void()> work = std::move(stream.work.front());
    stream.work.pop_front();
    work();
}

void drain(CUstream_st &stream)
{
    while (!stream.work.empty())
        run_next(stream);
}

void reach(const std::shared_ptr<mark> &target)
{
    while (target && !target->reached)
        run_next(*target->stream);
}

bool fits(dim3 grid, dim3 block)
{
    const uint64_t threads = uint64_t{block.x} * block.y * block.z;
    return threads && threads <= simt::threads_per_block && block.z <= 64 && grid.x && grid.y && grid.z &&
           grid.x <= INT32_MAX && std::max(grid.y, grid.z) <= 65535;
}

} // namespace

cudaError_t simt::enqueue(cudaStream_t stream, std::function<void()> work)
{
    const auto lock = lock_runtime();
    if (resolve(stream).device != current_device())
        return fail(cudaErrorInvalidResourceHandle);
    resolve(stream).work.push_back(std::move(work));
    return cudaSuccess;
}

cudaError_t simt::launch(const void *kernel, kernel_call *call, dim3 grid, dim3 block, size_t shared,
                         cudaStream_t stream)
{
    const std::shared_ptr<kernel_call> owned(call);
    if (!fits(grid, block))
        return fail(cudaErrorInvalidConfiguration);
    if (shared > (size_t)shared_allowance(kernel))
        return fail(cudaErrorInvalidValue);
    return enqueue(stream, [=] { run_grid(*owned, grid, block, shared); });
}

int simt::shared_allowance(const void *kernel)
{
    const auto lock = lock_runtime();
    return shared_allowances.try_emplace(kernel, 48 << 10).first->second;
}

cudaError_t simt::allow_shared(const void *kernel, int size)
{
    const auto lock = lock_runtime();
    if (size > shared_per_block)
        return fail(cudaErrorInvalidValue);
    shared_allowances[kernel] = size;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    const auto lock = simt::lock_runtime();
    if (flags != cudaStreamNonBlocking)
        simt::fault("streams that wait for the default stream are not modelled");
    *stream = &created_streams.emplace_back(CUstream_st{simt::current_device(), {}});
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const auto lock = simt::lock_runtime();
    drain(*stream);
    created_streams.remove_if([=](const CUstream_st &created) { return &created == stream; });
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const auto lock = simt::lock_runtime();
    drain(resolve(stream));
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
    const auto lock = simt::lock_runtime();
    drain(resolve(nullptr));
    for (CUstream_st &stream : created_streams)
        if (stream.device == simt::current_device())
            drain(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    return simt::enqueue(stream, [target = event->latest] { reach(target); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned)
{
    *event = new CUevent_st{simt::current_device(), nullptr};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    const auto lock = simt::lock_runtime();
    if (event->device != resolve(stream).device)
        return simt::fail(cudaErrorInvalidResourceHandle);
    event->latest = std::make_shared<mark>(mark{&resolve(stream), false, {}});
    return simt::enqueue(stream, [recorded = event->latest] {
        recorded->reached = true;
        recorded->time = std::chrono::steady_clock::now();
    });
}

/* Each question lets the work move on by one step, so that a loop which only asks comes to an end. */
cudaError_t cudaEventQuery(cudaEvent_t event)
{
    const auto lock = simt::lock_runtime();
    if (!event->latest || event->latest->reached)
        return cudaSuccess;
    run_next(*event->latest->stream);
    return simt::fail(cudaErrorNotReady);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    const auto lock = simt::lock_runtime();
    reach(event->latest);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    const auto lock = simt::lock_runtime();
    if (!start->latest || !start->latest->reached || !end->latest || !end->latest->reached)
        return simt::fail(cudaErrorInvalidResourceHandle);
    *milliseconds = std::chrono::duration<float, std::milli>(end->latest->time - start->latest->time).count();
    return cudaSuccess;
}
