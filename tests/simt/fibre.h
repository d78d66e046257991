/* Stacks that one host thread switches between. ucontext would do, but makes a system call at every switch. */
#ifndef DWT_SIMT_FIBRE_H
#define DWT_SIMT_FIBRE_H

#include <stddef.h>

namespace simt
{

/* All zeros stands for the host thread's own stack. */
struct fibre {
    void *stack_pointer;
    const void *stack;
    size_t stack_size;
    void (*body)();
};

/* `body` starts at the first switch to the fibre, and must never return. */
void create_fibre(fibre &created, void (*body)());
void switch_fibre(fibre &from, fibre &to);

} // namespace simt

#endif
