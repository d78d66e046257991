/*
 * Where each decoded component goes. One that is a channel of the output as it stands is decoded straight into the
 * caller's image. Any other waits in a component buffer, from which its channels are rendered once all tiles are done.
 */
#ifndef DWT_DECODE_CHANNEL_MAP_H
#define DWT_DECODE_CHANNEL_MAP_H

#include "lib/decode/layout.h"
#include "lib/schedule/worker.h"

typedef struct dwt_channel_map {
    dwt_memory memory;
    dwt_rect *windows; /* for each component: its wanted samples, as in dwt_selection */
    dwt_view *views;   /* and where they go */
    uint32_t task_count;
    dwt_render_task *tasks;
} dwt_channel_map;

/* Checks that an image that has been copied in suits the layout. */
dwt_status dwt_check_targets(const dwt_layout *layout, const dwt_image *image, dwt_diag *diag);

dwt_status dwt_map_channels(dwt_channel_map *map, dwt_worker *worker, const dwt_parsed_file *file,
                            const dwt_layout *layout, const dwt_image *image, dwt_arena *arena, dwt_diag *diag);

#endif
