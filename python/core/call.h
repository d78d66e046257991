/*
 * One call into the library. It borrows an idle context of the right kind, or makes one, so Python needs no context
 * object and any number of threads may call at once. The GIL guards the list of idle contexts.
 */
#ifndef PYTHON_CORE_CALL_H
#define PYTHON_CORE_CALL_H

#include "python/core/core.h"

enum {
    ON_CPU = -1,
    MOST_WARNINGS = 16, /* different ones, of one call */
};

typedef struct placement {
    int device;                /* ON_CPU, or CUDA's number */
    unsigned long long stream; /* a cudaStream_t */
    uint32_t threads;
    uint64_t max_pixels;
} placement;

typedef struct call {
    struct call *next_idle;
    placement where;
    dwt_context *context;
    char *warnings[MOST_WARNINGS];
    size_t warning_count;
    uint8_t *scratch;
    size_t scratch_size;
} call;

/* Runs without the GIL. */
typedef dwt_status (*call_work)(call *self, void *user);

/* NULL with an exception. */
call *call_begin(const placement *where);

/*
 * Ctrl-C cancels the work. If the program's handler then raises, that exception is left set; if it does not, the work
 * starts again, so it must bear repeating.
 */
dwt_status call_run(call *self, call_work work, void *user);

/* For work that cannot be repeated. */
dwt_status call_run_to_end(call *self, call_work work, void *user);

/* Memory that the context keeps between calls, since fresh pages cost more than coding a small picture into them. */
uint8_t *call_scratch(call *self, size_t size);

void call_drop_warnings(call *self);

/* Gives the context back, raises for the status, and passes warnings on. Returns whether no exception is set. */
bool call_end(call *self, dwt_status status);

/* In the child of a fork(), which lacks the threads of the parent's. */
void call_abandon_contexts(void);

#endif
