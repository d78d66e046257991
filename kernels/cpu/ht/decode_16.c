#define LANE_BITS 16
#define READ_MAGSGN DWT_ISA_NAME(dwt_ht_read_magsgn_16)
#include "kernels/cpu/ht/decode_template.h"
