#include "tests/simt/fibre.h"

#include <sys/mman.h>

#include "tests/simt/block.h"

/* Null unless AddressSanitizer is linked, which must be told of every change of stack. */
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack, size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_stack, size_t *old_size);

/* Pushes the registers that a callee must keep, changes stacks, and pops the other fibre's. */
void simt_swap_stacks(void **save, void *resume);
}

#if defined(__x86_64__)
/* Six registers, the return address, and the slot that a call would have left above it. */
constexpr size_t frame_words = 8, return_word = 6;
asm(R"(
    .pushsection .text
    .globl simt_swap_stacks
    .hidden simt_swap_stacks
simt_swap_stacks:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .popsection
)");
#elif defined(__aarch64__)
constexpr size_t frame_words = 20, return_word = 11;
asm(R"(
    .pushsection .text
    .macro simt_each_pair move
    \move x19, x20, [sp, #0]
    \move x21, x22, [sp, #16]
    \move x23, x24, [sp, #32]
    \move x25, x26, [sp, #48]
    \move x27, x28, [sp, #64]
    \move x29, x30, [sp, #80]
    \move d8, d9, [sp, #96]
    \move d10, d11, [sp, #112]
    \move d12, d13, [sp, #128]
    \move d14, d15, [sp, #144]
    .endm
    .balign 4
    .globl simt_swap_stacks
    .hidden simt_swap_stacks
simt_swap_stacks:
    sub sp, sp, #160
    simt_each_pair stp
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    simt_each_pair ldp
    add sp, sp, #160
    ret
    .popsection
)");
#else
#error "The stand-in for CUDA runs on x86-64 and AArch64"
#endif

namespace simt
{

constexpr size_t stack_size = 512 << 10, guard_size = 64 << 10;

static fibre *left, *entered;

static void finish_switch(void *fake_stack)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &left->stack, &left->stack_size);
}

static void begin()
{
    finish_switch(nullptr);
    entered->body();
}

void create_fibre(fibre &created, void (*body)())
{
    void *mapped = mmap(nullptr, guard_size + stack_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED || mprotect(mapped, guard_size, PROT_NONE))
        fault("no memory for a thread's stack");
    char *stack = static_cast<char *>(mapped) + guard_size;

    /* Stacks that all began at one offset in a page would fight over the same few sets of the cache. */
    static size_t stagger;
    stagger = (stagger + 448) % 4096;
    void **frame = reinterpret_cast<void **>(stack + stack_size - stagger) - frame_words;
    frame[return_word] = reinterpret_cast<void *>(begin);
    created = {frame, stack, stack_size, body};
}

void switch_fibre(fibre &from, fibre &to)
{
    left = &from;
    entered = &to;
    if (!__sanitizer_start_switch_fiber)
        return simt_swap_stacks(&from.stack_pointer, to.stack_pointer);
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_size);
    simt_swap_stacks(&from.stack_pointer, to.stack_pointer);
    finish_switch(fake_stack);
}

} // namespace simt
