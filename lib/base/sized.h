/* The public structs that start with their size, and so may be those of an older program. */
#ifndef DWT_BASE_SIZED_H
#define DWT_BASE_SIZED_H

#include "lib/base/diag.h"

/*
 * Copies a caller's struct over `ours`, which holds the defaults, as far as the caller's struct_size goes. The
 * caller's size is kept, so that dwt_copy_out() writes no further than that.
 */
dwt_status dwt_copy_in(void *ours, const void *callers, const char *name, dwt_diag *diag);
void dwt_copy_out(void *callers, const void *ours);

#endif
