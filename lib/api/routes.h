/*
 * Where each decoded component goes. One that is a channel of the output as it stands is decoded straight into the
 * caller's image. Any other waits on a canvas, from which its channels are rendered once all tiles are done.
 */
#ifndef DWT_API_ROUTES_H
#define DWT_API_ROUTES_H

#include "lib/api/lane.h"
#include "lib/api/layout.h"

typedef struct dwt_routes {
    dwt_memory memory;
    dwt_rect *windows; /* for each component: its wanted samples, as in dwt_selection */
    dwt_view *views;   /* and where they go */
    uint32_t task_count;
    dwt_render_task *tasks;
} dwt_routes;

/* Checks that an adopted image suits the layout. */
dwt_status dwt_check_targets(const dwt_layout *layout, const dwt_image *image, dwt_diag *diag);

dwt_status dwt_make_routes(dwt_routes *routes, dwt_lane *lane, const dwt_file *file, const dwt_layout *layout,
                           const dwt_image *image, dwt_arena *arena, dwt_diag *diag);

#endif
