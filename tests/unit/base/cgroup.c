/* Limits from cgroups, as containers and job schedulers lay them out. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernels/common/portable.h"
#include "lib/base/cgroup.h"
#include "tests/support/runner.h"

static const struct {
    const char *groups;
    const char *files[4][2]; /* under /sys/fs/cgroup */
    dwt_cgroup_limits expected;
} cases[] = {
    {"0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, {UINT64_MAX, UINT64_MAX}},
    {"0::/\n", {{"cpu.max", "150000 100000\n"}, {"memory.max", "1073741824\n"}}, {2, 1 << 30}},
    {"0::/job/step\n",
     {{"job/cpu.max", "400000 100000\n"},
      {"job/memory.max", "900\n"},
      {"job/step/cpu.max", "max 100000\n"},
      {"job/step/memory.max", "1000\n"}},
     {4, 900}},
    {"5:pids:/a\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n0::/\n",
     {{"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
      {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
      {"memory/memory.limit_in_bytes", "4096\n"}},
     {1, 4096}},
    {"4:cpu:/\nno line of a cgroup",
     {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     {UINT64_MAX, UINT64_MAX}},
};

static void put_file(const char *root, const char *folder, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

START_TEST(the_tightest_limit_counts)
{
    char root[] = P_tmpdir "/dwt-cgroup-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    put_file(root, "proc/self", "cgroup", cases[_i].groups);
    for (size_t i = 0; i < DWT_COUNT(cases[_i].files) && cases[_i].files[i][0]; i++)
        put_file(root, "sys/fs/cgroup", cases[_i].files[i][0], cases[_i].files[i][1]);
    const dwt_cgroup_limits limits = dwt_read_cgroup_limits(root);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    ck_assert_uint_eq(limits.cores, cases[_i].expected.cores);
    ck_assert_uint_eq(limits.memory, cases[_i].expected.memory);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_tightest_limit_counts, 0, DWT_COUNT(cases));
}
