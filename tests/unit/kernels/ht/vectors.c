#include "tests/unit/kernels/ht/vectors.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long long next_number(FILE *file, int base)
{
    char word[32];
    ck_assert_int_eq(fscanf(file, "%31s", word), 1);
    return strtoll(word, NULL, base);
}

static long long named_number(FILE *file, const char *name)
{
    char word[32];
    ck_assert_int_eq(fscanf(file, "%31s", word), 1);
    ck_assert_str_eq(word, name);
    return next_number(file, 10);
}

static void read_rows(FILE *file, const char *name, const dwt_block_samples *shape, int32_t *samples)
{
    for (uint32_t i = 0; i < shape->width * shape->height; i++)
        samples[i] = (int32_t)(i % shape->width ? next_number(file, 10) : named_number(file, name));
}

static uint32_t read_bytes(FILE *file, const char *name, uint8_t *bytes)
{
    const uint32_t length = (uint32_t)named_number(file, name);
    for (uint32_t i = 0; i < length; i++)
        bytes[i] = (uint8_t)next_number(file, 16);
    return length;
}

void test_read_vector(test_vector *vector, int index)
{
    memset(vector, 0, sizeof *vector);
    FILE *file = fopen(TEST_VECTOR_FILE, "r");
    ck_assert_ptr_nonnull(file);
    char line[256];
    while (index >= 0) {
        ck_assert_ptr_nonnull(fgets(line, sizeof line, file));
        index -= sscanf(line, "vector %31s", vector->name) == 1;
    }
    dwt_block_samples *samples = &vector->samples;
    dwt_block_code *code = &vector->code;
    samples->coefficients = vector->input;
    samples->type = DWT_COEFFICIENT_I32;
    samples->pitch = samples->width = (uint32_t)named_number(file, "size");
    samples->height = (uint32_t)next_number(file, 10);
    samples->planes = (uint8_t)named_number(file, "Mb");
    code->missing_planes = (uint8_t)named_number(file, "Z");
    code->passes = (uint8_t)named_number(file, "passes");
    samples->style = named_number(file, "causal") ? DWT_STYLE_CAUSAL : 0;
    read_rows(file, "in", samples, vector->input);
    code->bytes = vector->bytes;
    code->length = read_bytes(file, "cleanup", vector->bytes);
    code->refinement_length = read_bytes(file, "refinement", vector->bytes + code->length);
    code->length += code->refinement_length;
    read_rows(file, "out", samples, vector->output);
    fclose(file);
}
