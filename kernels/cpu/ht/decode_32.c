#define LANE_BITS 32
#define READ_MAGSGN DWT_ISA_NAME(dwt_ht_read_magsgn_32)
#include "kernels/cpu/ht/decode_template.h"
