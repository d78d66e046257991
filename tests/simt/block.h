/* A thread block on the CPU. Each thread is a fibre, which runs until it must wait for others. */
#ifndef DWT_SIMT_BLOCK_H
#define DWT_SIMT_BLOCK_H

#include <stddef.h>
#include <stdint.h>

#include "tests/simt/vector_types.h"

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

void *dwt_dynamic_shared();

namespace simt
{

/* A launch with its arguments. */
struct kernel_call {
    virtual void run_thread() const = 0;
    virtual ~kernel_call() = default;
};

/* Runs the blocks one after another. One host thread at a time. */
void run_grid(const kernel_call &call, dim3 grid, dim3 block, size_t shared_bytes);

/* Reports what would hang a GPU or leave it undefined, and aborts. */
[[noreturn]] void fault(const char *what);

enum class warp_step {
    sync,
    shuffle,
    ballot,
    match,
    add,
    min,
    max,
    bit_and,
    bit_or,
    bit_xor
};

unsigned lane();

/* Waits for those lanes of `mask` that have not exited. Only a shuffle has a `source` lane. */
int64_t meet_warp(warp_step step, unsigned mask, int64_t value, unsigned source = 0);

/* Waits for the threads that have not exited, and counts their votes. */
unsigned meet_block(bool vote);

/* Lets the other threads run, for one that polls. */
void yield();

/* A thread's asynchronous copies happen as late as they may, so that a missing wait shows. */
void start_copy(void *to, const void *from, size_t size, size_t zeros);
void commit_copies();
void finish_copies(size_t batches_left);

} // namespace simt

#endif
