#include "cli/support/record.h"

#include "cli/support/console.h"

#include <inttypes.h>
#include <math.h>

enum {
    VALUE_COLUMN = 24
};

static void separate(cli_record *record)
{
    if (record->has_member)
        fputs(", ", stdout);
    record->has_member = true;
}

static void print_key(cli_record *record, const char *key)
{
    if (record->json) {
        separate(record);
        printf("\"%s\": ", key);
        return;
    }
    int column = printf("\n%*s", 2 * record->depth, "");
    for (; *key; key++, column++)
        putchar(*key == '_' ? ' ' : *key);
    printf("%*s", column < VALUE_COLUMN ? VALUE_COLUMN - column + 1 : 1, "");
}

static void print_if_json(const cli_record *record, const char *text)
{
    if (record->json)
        fputs(text, stdout);
}

void record_begin(cli_record *record, bool json, const char *file)
{
    *record = (cli_record){.json = json, .depth = 1};
    print_if_json(record, "{");
    if (json)
        record_text(record, "file", file);
    else
        print_text(stdout, file);
}

void record_end(cli_record *record)
{
    print_if_json(record, "}");
    putchar('\n');
}

void record_text(cli_record *record, const char *key, const char *text)
{
    print_key(record, key);
    (record->json ? print_json_string : print_text)(stdout, text);
}

void record_number(cli_record *record, const char *key, uint64_t number)
{
    print_key(record, key);
    printf("%" PRIu64, number);
}

static void print_real(const cli_record *record, double number, int digits)
{
    if (record->json && !isfinite(number))
        fputs("null", stdout);
    else
        printf("%.*g", digits, number);
}

void record_real(cli_record *record, const char *key, double number)
{
    print_key(record, key);
    print_real(record, number, 9);
}

static void begin_values(cli_record *record, const char *key)
{
    print_key(record, key);
    print_if_json(record, "[");
    record->has_member = false;
}

void record_reals(cli_record *record, const char *key, const double *numbers, size_t count)
{
    begin_values(record, key);
    for (size_t i = 0; i < count; i++) {
        separate(record);
        print_real(record, numbers[i], 14);
    }
    record_end_list(record);
}

void record_boolean(cli_record *record, const char *key, bool value)
{
    print_key(record, key);
    fputs(record->json ? (value ? "true" : "false") : (value ? "yes" : "no"), stdout);
}

static void print_pair(const cli_record *record, uint32_t x, uint32_t y)
{
    printf(record->json ? "[%u, %u]" : "%ux%u", x, y);
}

void record_pair(cli_record *record, const char *key, uint32_t x, uint32_t y)
{
    print_key(record, key);
    print_pair(record, x, y);
}

void record_pairs(cli_record *record, const char *key, const dwt_extent *pairs, size_t count)
{
    begin_values(record, key);
    for (size_t i = 0; i < count; i++) {
        separate(record);
        print_pair(record, pairs[i].width, pairs[i].height);
    }
    record_end_list(record);
}

void record_flags(cli_record *record, const char *key, uint32_t flags, const char *const *names)
{
    begin_values(record, key);
    for (size_t bit = 0; names[bit]; bit++)
        if (flags >> bit & 1) {
            separate(record);
            printf(record->json ? "\"%s\"" : "%s", names[bit]);
        }
    if (!record->json && !record->has_member)
        fputs("none", stdout);
    record_end_list(record);
}

void record_begin_list(cli_record *record, const char *key)
{
    if (record->json)
        print_key(record, key);
    print_if_json(record, "[");
    record->has_member = false;
}

void record_begin_item(cli_record *record, const char *title)
{
    if (record->json) {
        separate(record);
    } else {
        printf("\n%*s", 2 * record->depth, "");
        print_text(stdout, title);
    }
    print_if_json(record, "{");
    record->has_member = false;
    record->depth++;
}

void record_begin_object(cli_record *record, const char *key)
{
    if (record->json)
        print_key(record, key);
    record->has_member = false;
    record_begin_item(record, key);
}

void record_end_item(cli_record *record)
{
    print_if_json(record, "}");
    record->has_member = true;
    record->depth--;
}

void record_end_list(cli_record *record)
{
    print_if_json(record, "]");
    record->has_member = true;
}
