/* Sizes that only written headers can tell: of a file up to each of its layers, and of its tile-parts. */
#ifndef DWT_ENCODE_LAYER_LIMITS_H
#define DWT_ENCODE_LAYER_LIMITS_H

#include "lib/encode/pcrd.h"

/*
 * For the table as it is cut now: the size of the file less the packets of later layers, for each layer. It also sets
 * the spec's part lengths. The arena is reset, here and below.
 */
dwt_status dwt_measure_layers(const dwt_rd_table *table, uint64_t *sizes, dwt_arena *arena, dwt_diag *diag);

/*
 * Moves the budgets, and cuts the table, until each of those sizes is just within its ceiling. A layer whose ceiling
 * the headers alone pass is left empty. A ceiling of UINT64_MAX keeps every pass.
 */
dwt_status dwt_fit_layers(const dwt_rd_table *table, const uint64_t *ceilings, uint64_t *budgets, dwt_arena *arena,
                          dwt_diag *diag);

/*
 * For a frame of one tile and one layer, which is divided by component. If a tile-part is over the ceiling, takes
 * enough of its passes out of the table, which must then be cut again.
 */
dwt_status dwt_limit_tile_parts(dwt_rd_table *table, uint64_t ceiling, bool *has_changed, dwt_arena *arena,
                                dwt_diag *diag);

#endif
