/* The 5/3 path in 32-bit lanes. */
#include <stdint.h>

typedef int32_t coefficient;
#define COEFFICIENT_BYTES 4
#define LINE_KERNELS dwt_lines_i32

#include "kernels/cpu/wavelet/reversible_template.h"

#include "kernels/cpu/wavelet/lines_template.h"
