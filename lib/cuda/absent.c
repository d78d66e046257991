/* Takes the place of the CUDA back end in a build without nvcc. */
#include "lib/cuda/cuda.h"

const dwt_backend_ops *dwt_cuda_backend(void)
{
    return NULL;
}
