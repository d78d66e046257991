/* What the entry points that describe a file share. */
#ifndef DWT_API_INFO_H
#define DWT_API_INFO_H

#include "lib/format/format.h"

/* The components' details come from the arena. */
dwt_status dwt_describe_file(const dwt_parsed_file *file, dwt_info *info, dwt_arena *arena, dwt_diag *diag);

#endif
