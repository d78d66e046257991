/*
 * Ctrl-C during a call. Python's own C handler only sets a flag, which nobody reads until the call returns. So for the
 * length of a call on the main thread, a handler that cancels the call stands in front of it.
 */
#ifndef PYTHON_CORE_INTERRUPT_H
#define PYTHON_CORE_INTERRUPT_H

#include "python/core/core.h"

bool interrupt_start(void);

/* In the child of a fork(), whose one thread is now the main one. */
void interrupt_adopt_thread(void);

/* False, with nothing to undo, on other threads, in a nested call, and where SIGINT is ignored or fatal. */
bool interrupt_watch(dwt_context *context);

/* Whether SIGINT has come for this context. It needs no GIL. */
bool interrupt_has_come(const dwt_context *context);

/*
 * The program's handler may run, and raise, inside a callback. If the exception in hand may be that one, this keeps it
 * for interrupt_unwatch() and returns true.
 */
bool interrupt_keep_exception(void);

/* Returns whether SIGINT came. If so the program's handler has run, and may have left an exception. */
bool interrupt_unwatch(void);

#endif
