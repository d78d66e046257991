/*
 * The scheduler. A warp keeps the processor while any of its lanes can run, and the last lane to reach a warp step
 * works out every lane's result. Threads are never in lock step, so code that leans on that fails here.
 */
#include "tests/simt/block.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "tests/simt/fibre.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace simt
{
namespace
{

constexpr unsigned most_threads = 1024;
constexpr int64_t undefined = 0x5A5A5A5A5A5A5A5A;

struct pending_copy {
    void *to;
    const void *from;
    size_t size, zeros, batch;
};

struct thread {
    fibre context;
    uint3 index;
    warp_step step;
    unsigned mask, source;
    int64_t value, result;
    size_t batches;
    std::vector<pending_copy> copies;
};

/* Sets of lanes. One that is live, but neither runnable nor meeting, waits for the block. */
struct warp {
    unsigned live, runnable, meeting;
};

thread threads[most_threads];
warp warps[most_threads / warpSize];
fibre host;
const kernel_call *kernel;
void *dynamic_shared;
unsigned current, warp_count, live_threads, at_barrier, votes, counted_votes;

unsigned lowest(unsigned lanes)
{
    return __builtin_ctz(lanes);
}

void resume(unsigned next)
{
    fibre &from = threads[current].context;
    if (next == current)
        return;
    current = next;
    threadIdx = threads[next].index;
    switch_fibre(from, threads[next].context);
}

/* Resumes the first runnable thread from `first` on, going round. */
void resume_from(unsigned first)
{
    unsigned candidates = ~0u << first % warpSize;
    for (unsigned step = 0; step <= warp_count; step++, candidates = ~0u) {
        const unsigned index = (first / warpSize + step) % warp_count;
        if (warps[index].runnable & candidates)
            return resume(index * warpSize + lowest(warps[index].runnable & candidates));
    }
    if (live_threads)
        fault("deadlock: threads wait at different barriers or warp steps, or with different masks");
    switch_fibre(threads[current].context, host);
}

void run_another()
{
    const unsigned base = current - lane();
    const unsigned runnable = warps[current / warpSize].runnable;
    if (runnable)
        resume(base + lowest(runnable));
    else
        resume_from(base);
}

int64_t combine(warp_step step, int64_t a, int64_t b)
{
    switch (step) {
    case warp_step::add:
        return a + b;
    case warp_step::min:
        return std::min(a, b);
    case warp_step::max:
        return std::max(a, b);
    case warp_step::bit_and:
        return a & b;
    case warp_step::bit_xor:
        return a ^ b;
    default:
        return a | b;
    }
}

unsigned lanes_holding(const thread *lanes, unsigned members, int64_t value)
{
    unsigned found = 0;
    for (unsigned rest = members; rest; rest &= rest - 1)
        found |= unsigned{lanes[lowest(rest)].value == value} << lowest(rest);
    return found;
}

void hand_out_results(thread *lanes, unsigned members)
{
    const warp_step step = lanes[lowest(members)].step;
    int64_t common = lanes[lowest(members)].value;
    if (step >= warp_step::ballot)
        for (unsigned rest = members & (members - 1); rest; rest &= rest - 1)
            common = combine(step, common, lanes[lowest(rest)].value);
    for (unsigned rest = members; rest; rest &= rest - 1) {
        thread &member = lanes[lowest(rest)];
        if (member.step != step)
            fault("the lanes of one mask met in different kinds of warp step");
        if (step == warp_step::shuffle)
            member.result = members >> member.source & 1 ? lanes[member.source].value : undefined;
        else
            member.result = step == warp_step::match ? lanes_holding(lanes, members, member.value) : common;
    }
}

void release_if_all_met(unsigned mask)
{
    warp &own = warps[current / warpSize];
    const unsigned members = mask & own.live;
    if (members & ~own.meeting)
        return;
    thread *lanes = &threads[current - lane()];
    for (unsigned rest = members; rest; rest &= rest - 1)
        if (lanes[lowest(rest)].mask != mask)
            return;
    hand_out_results(lanes, members);
    own.meeting &= ~members;
    own.runnable |= members;
}

void open_barrier_if_full()
{
    if (at_barrier < live_threads)
        return;
    for (unsigned index = 0; index < warp_count; index++)
        warps[index].runnable = warps[index].live;
    counted_votes = votes;
    at_barrier = votes = 0;
}

void exit_thread()
{
    commit_copies();
    finish_copies(0);
    warp &own = warps[current / warpSize];
    own.live &= ~(1u << lane());
    own.runnable &= own.live;
    live_threads--;
    for (unsigned rest = own.meeting; rest; rest &= (rest - 1) & own.meeting)
        release_if_all_met(threads[current - lane() + lowest(rest)].mask);
    open_barrier_if_full();
    run_another();
}

/* Fibres outlive their blocks: one that was dropped would leave its stack poisoned under AddressSanitizer. */
void run_threads()
{
    for (;;) {
        kernel->run_thread();
        exit_thread();
    }
}

void run_block(unsigned size, size_t shared_bytes)
{
    if (shared_bytes)
        memset(dynamic_shared, (uint8_t)undefined, shared_bytes);
    live_threads = size;
    for (unsigned index = 0; index < warp_count; index++) {
        const unsigned lanes = ~0u >> (warpSize - std::min<unsigned>(warpSize, size - index * warpSize));
        warps[index] = {lanes, lanes, 0};
    }
    current = 0;
    threadIdx = threads[0].index;
    switch_fibre(host, threads[0].context);
}

} // namespace

void run_grid(const kernel_call &call, dim3 grid, dim3 block, size_t shared_bytes)
{
    const unsigned size = block.x * block.y * block.z;
    for (unsigned index = 0; index < size; index++) {
        threads[index].index = {index % block.x, index / block.x % block.y, index / block.x / block.y};
        if (!threads[index].context.body)
            create_fibre(threads[index].context, run_threads);
    }
    kernel = &call;
    gridDim = grid;
    blockDim = block;
    warp_count = (size + warpSize - 1) / warpSize;
    dynamic_shared = operator new(shared_bytes);
    for (blockIdx.z = 0; blockIdx.z < grid.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < grid.x; blockIdx.x++)
                run_block(size, shared_bytes);
    operator delete(dynamic_shared);
    kernel = nullptr;
}

void fault(const char *what)
{
    fprintf(stderr, "CUDA stand-in: %s\n", what);
    if (kernel)
        fprintf(stderr, "  in thread %u of block (%u, %u, %u)\n", current, blockIdx.x, blockIdx.y, blockIdx.z);
    abort();
}

unsigned lane()
{
    return current % warpSize;
}

int64_t meet_warp(warp_step step, unsigned mask, int64_t value, unsigned source)
{
    const unsigned bit = 1u << lane();
    if (!(mask & bit))
        fault("a lane took a warp step whose mask leaves it out");
    thread &self = threads[current];
    self.step = step;
    self.mask = mask;
    self.value = value;
    self.source = source;
    warp &own = warps[current / warpSize];
    own.meeting |= bit;
    own.runnable &= ~bit;
    release_if_all_met(mask);
    run_another();
    return self.result;
}

unsigned meet_block(bool vote)
{
    warps[current / warpSize].runnable &= ~(1u << lane());
    votes += vote;
    at_barrier++;
    open_barrier_if_full();
    run_another();
    return counted_votes;
}

void yield()
{
    resume_from(current + 1);
}

void start_copy(void *to, const void *from, size_t size, size_t zeros)
{
    if ((size != 4 && size != 8 && size != 16) || zeros > size || ((uintptr_t)to | (uintptr_t)from) % size)
        fault("an asynchronous copy must move 4, 8 or 16 aligned bytes");
    memset(to, (uint8_t)undefined, size);
    threads[current].copies.push_back({to, from, size - zeros, zeros, threads[current].batches});
}

void commit_copies()
{
    threads[current].batches++;
}

void finish_copies(size_t batches_left)
{
    thread &self = threads[current];
    auto copy = self.copies.begin();
    for (; copy != self.copies.end() && copy->batch + batches_left < self.batches; ++copy) {
        memcpy(copy->to, copy->from, copy->size);
        memset(static_cast<char *>(copy->to) + copy->size, 0, copy->zeros);
    }
    self.copies.erase(self.copies.begin(), copy);
}

} // namespace simt

void *dwt_dynamic_shared()
{
    return simt::dynamic_shared;
}
