/* Rendering channels that lie in host memory, whichever back end decoded them. */
#ifndef DWT_API_RENDER_H
#define DWT_API_RENDER_H

#include "kernels/common/render.h"
#include "lib/base/pool.h"

/* The tasks are the channels of one picture. */
void dwt_render_on_host(dwt_pool *pool, const dwt_render_task *tasks, size_t count);

#endif
