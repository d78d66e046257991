/* Rendering on the CPU, a row at a time. */
#ifndef DWT_KERNELS_CPU_RENDER_H
#define DWT_KERNELS_CPU_RENDER_H

#include "kernels/common/render.h"
#include "kernels/cpu/isa.h"

/* Gives row y of each task that has one exactly what dwt_render_pixel() would. Only DWT_MODEL_BITS takes more than 24
 * bits. */
typedef void (*dwt_row_renderer)(const dwt_render_task *tasks, size_t count, uint32_t y);

dwt_row_renderer dwt_row_renderer_for(dwt_isa isa);

void dwt_render_row_c(const dwt_render_task *tasks, size_t count, uint32_t y);
void dwt_render_row_portable(const dwt_render_task *tasks, size_t count, uint32_t y);
void dwt_render_row_avx2(const dwt_render_task *tasks, size_t count, uint32_t y);
void dwt_render_row_avx512(const dwt_render_task *tasks, size_t count, uint32_t y);

#endif
