/* How batches are cut up for a GPU, which takes none to work out. */
#include "lib/schedule/batch_plan.h"
#include "tests/support/pictures.h"

static const dwt_backend_ops gpu = {.memory = DWT_MEMORY_DEVICE};

/* Only whether there is one matters. */
static struct dwt_ticket *const some_ticket = (struct dwt_ticket *)&gpu;

START_TEST(workers_keep_to_the_threads_the_streams_and_the_memory)
{
    test_random random = {1};
    for (int round = 0; round < 5000; round++) {
        const dwt_runtime runtime = {.options.threads = random_between(&random, 1, 64),
                                     .memory_limit = UINT64_MAX,
                                     .ticket = round % 3 == 0 ? some_ticket : NULL,
                                     .backend = &gpu,
                                     .tuning = &dwt_gpu_tuning,
                                     .device_memory = (uint64_t)1 << random_between(&random, 20, 37)};
        const size_t pictures = (size_t)1 << random_between(&random, 0, 12);
        const dwt_workload load = {.kind = round % 2 ? DWT_WORK_CLASSIC : DWT_WORK_HT,
                                   .samples = (double)(pictures << random_between(&random, 0, 28)),
                                   .encodes = round % 3 == 1};
        const dwt_batch_plan plan = dwt_plan_batch(&runtime, &load, pictures);
        const unsigned streams = plan.workers * (1 + plan.helpers_each);
        ck_assert(plan.workers >= 1 && plan.workers <= pictures && streams <= runtime.options.threads);
        ck_assert(load.encodes || streams <= DWT_MOST_STREAMS);
        ck_assert(!runtime.ticket || !plan.helpers_each);
        ck_assert_uint_le(plan.workers * plan.most_cost * DWT_QUEUED_BYTES_A_SAMPLE, runtime.device_memory);
    }
}
END_TEST

START_TEST(a_stated_limit_leaves_one_workspace)
{
    const dwt_runtime runtime = {.options = {.threads = 16, .max_memory = 1 << 30},
                                 .memory_limit = 1 << 30,
                                 .backend = &gpu,
                                 .tuning = &dwt_gpu_tuning,
                                 .device_memory = UINT64_MAX};
    const dwt_batch_plan plan = dwt_plan_batch(&runtime, &(dwt_workload){.samples = 1e8}, 100);
    ck_assert(plan.workers == 1 && !plan.helpers_each && !dwt_batch_wants_ticket(&runtime, 100));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, workers_keep_to_the_threads_the_streams_and_the_memory);
    tcase_add_test(tests, a_stated_limit_leaves_one_workspace);
}
