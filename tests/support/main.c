#include "tests/support/runner.h"

int main(int argc, char **argv)
{
    return run_tests(argc ? argv[0] : "tests");
}
