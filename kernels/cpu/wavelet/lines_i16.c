/* The 5/3 path in 16-bit lanes. */
#include <stdint.h>

typedef int16_t coefficient;
#define COEFFICIENT_BYTES 2
#define LINE_KERNELS dwt_lines_i16

#include "kernels/cpu/wavelet/reversible_template.h"

#include "kernels/cpu/wavelet/lines_template.h"
