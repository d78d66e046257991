/* How each item of a batch went. Most go without fault, and then no memory is taken. */
#ifndef DWT_SCHEDULE_OUTCOMES_H
#define DWT_SCHEDULE_OUTCOMES_H

#include "lib/base/diag.h"

/* What a decode had to do without. */
typedef struct dwt_damage {
    uint64_t blocks;
    bool lacks_data;
} dwt_damage;

typedef struct dwt_outcome {
    dwt_status status;
    dwt_cause cause;
    char *message; /* NULL for success, and if memory for it ran out */
    dwt_damage damage;
} dwt_outcome;

typedef struct dwt_outcomes {
    size_t count;
    dwt_outcome *items; /* NULL until one has something to tell */
} dwt_outcomes;

/* For a partial decode that has succeeded. Says nothing of 0. */
void dwt_warn_of_blank_blocks(const dwt_diag *diag, uint64_t blocks);

/* Keeps an item's first failure, and adds up its damage. False if memory runs out. */
bool dwt_add_outcome(dwt_outcomes *outcomes, size_t index, const dwt_diag *diag, dwt_damage damage);

/* An index past the last is a success. Leaves struct_size as it is. */
void dwt_describe_outcome(const dwt_outcomes *outcomes, size_t index, dwt_result *result);

void dwt_forget_outcomes(dwt_outcomes *outcomes);

#endif
