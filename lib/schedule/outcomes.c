#include "lib/schedule/outcomes.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void dwt_warn_of_blank_blocks(const dwt_diag *diag, uint64_t blocks)
{
    if (blocks)
        dwt_warn(diag, "damaged code-blocks are left blank: %" PRIu64 " of them", blocks);
}

bool dwt_add_outcome(dwt_outcomes *outcomes, size_t index, const dwt_diag *diag, dwt_damage damage)
{
    assert(index < outcomes->count);
    if (!outcomes->items)
        outcomes->items = calloc(outcomes->count, sizeof *outcomes->items);
    if (!outcomes->items)
        return false;
    dwt_outcome *outcome = &outcomes->items[index];
    outcome->damage.blocks += damage.blocks;
    outcome->damage.lacks_data |= damage.lacks_data;
    if (outcome->status == DWT_OK && diag->status != DWT_OK)
        *outcome = (dwt_outcome){diag->status, diag->cause, strdup(diag->message), outcome->damage};
    return true;
}

void dwt_describe_outcome(const dwt_outcomes *outcomes, size_t index, dwt_result *result)
{
    const dwt_outcome outcome = outcomes->items && index < outcomes->count ? outcomes->items[index] : (dwt_outcome){0};
    *result = (dwt_result){
        .struct_size = result->struct_size,
        .status = outcome.status,
        .limit = outcome.cause.limit,
        .limit_value = outcome.cause.limit ? outcome.cause.number : 0,
        .message = outcome.message            ? outcome.message
                   : outcome.status != DWT_OK ? "out of memory"
                                              : "",
        .has_position = outcome.cause.has_position,
        .position = outcome.cause.has_position ? outcome.cause.number : 0,
        .damaged_blocks = outcome.damage.blocks,
        .lacks_data = outcome.damage.lacks_data,
    };
}

void dwt_forget_outcomes(dwt_outcomes *outcomes)
{
    for (size_t i = 0; outcomes->items && i < outcomes->count; i++)
        free(outcomes->items[i].message);
    free(outcomes->items);
    *outcomes = (dwt_outcomes){0};
}
