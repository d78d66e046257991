/* Every instruction set against the worked blocks, which come from outside this coder. */
#include "kernels/common/ht/segment.h"
#include "kernels/common/quantiser.h"
#include "tests/support/runner.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernels/ht/vectors.h"

START_TEST(encoders_give_the_worked_bytes)
{
    test_vector vector;
    test_read_vector(&vector, _i);
    if (vector.samples.planes > DWT_MAX_PLANES)
        return;
    const unsigned plane = vector.samples.planes - 1u - vector.code.missing_planes;
    for (dwt_isa isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        dwt_ht_coder coder;
        dwt_ht_coder_init(&coder, isa);
        uint8_t bytes[DWT_HT_BLOCK_ROOM];
        const dwt_block_code code =
            dwt_ht_encode_passes(&coder, &vector.samples, plane, vector.code.passes, bytes, test_scratch());
        ck_assert_uint_eq(code.length, vector.code.length);
        ck_assert_uint_eq(code.refinement_length, vector.code.refinement_length);
        ck_assert_uint_eq(code.passes, vector.code.passes);
        ck_assert_uint_eq(code.missing_planes, vector.code.missing_planes);
        ck_assert_mem_eq(bytes, vector.bytes, code.length);
    }
}
END_TEST

/* The block with U-VLC extensions is too deep for 32 bits, and must be refused when it claims to fit. */
START_TEST(decoders_give_the_worked_samples)
{
    test_vector vector;
    test_read_vector(&vector, _i);
    const bool fits = vector.samples.planes <= DWT_MAX_PLANES;
    if (!fits) {
        vector.samples.planes = DWT_MAX_PLANES;
        vector.code.missing_planes = DWT_MAX_PLANES - 1;
    }
    for (dwt_isa isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        dwt_ht_coder coder;
        dwt_ht_coder_init(&coder, isa);
        int32_t decoded[TEST_VECTOR_ROOM] = {0};
        vector.samples.coefficients = decoded;
        ck_assert_msg(coder.decode(&vector.code, &vector.samples, test_scratch()) == fits, "%s, %s", vector.name,
                      dwt_isa_name(isa));
        if (fits)
            ck_assert_mem_eq(decoded, vector.output, sizeof decoded);
    }
}
END_TEST

static void check_verdict(const test_vector *vector, bool valid)
{
    int32_t decoded[TEST_VECTOR_ROOM];
    dwt_block_samples samples = vector->samples;
    samples.coefficients = decoded;
    for (dwt_isa isa = DWT_ISA_C; isa <= dwt_best_isa(); isa++) {
        dwt_ht_coder coder;
        dwt_ht_coder_init(&coder, isa);
        ck_assert_int_eq(coder.decode(&vector->code, &samples, test_scratch()), valid);
    }
}

START_TEST(validity_ends_where_it_is_said_to)
{
    test_vector vector;
    test_read_vector(&vector, 0);
    ck_assert_int_eq(vector.input[0], -5); /* alone in its block, so U = 4 */
    const uint8_t missing_planes[] = {1, 2, vector.samples.planes - 1, vector.samples.planes};
    for (int i = 0; i < 4; i++) {
        vector.code.missing_planes = missing_planes[i];
        check_verdict(&vector, i == 1 || i == 2);
    }
    test_read_vector(&vector, 0);
    dwt_ht_store_scup(vector.bytes + vector.code.length, 1);
    check_verdict(&vector, false);
    dwt_ht_store_scup(vector.bytes + vector.code.length, vector.code.length + 1);
    check_verdict(&vector, false);
    for (vector.code.length = 0; vector.code.length < 2; vector.code.length++)
        check_verdict(&vector, false);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, encoders_give_the_worked_bytes, 0, TEST_VECTOR_COUNT);
    tcase_add_loop_test(tests, decoders_give_the_worked_samples, 0, TEST_VECTOR_COUNT);
    tcase_add_test(tests, validity_ends_where_it_is_said_to);
}
