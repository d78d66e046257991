#include "tests/unit/cuda/wavelet/suites.h"

void add_tests(TCase *tests)
{
    add_codec_tests(tests);
    add_transform_tests(tests);
}
