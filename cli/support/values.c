#include "cli/support/values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const coder_names[] = {"ht", "classic", "mixed", NULL};
const char *const order_names[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL", NULL};
const char *const marker_names[] = {"sop", "eph", "plt", "tlm", NULL};
const char *const style_names[] = {"bypass", "reset", "termall", "causal", "pterm", "segsym", NULL};

bool scan_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

bool scan_count(const char **text, uint32_t *value)
{
    if (!isdigit((uint8_t) * *text))
        return false;
    char *end;
    const unsigned long long number = strtoull(*text, &end, 10);
    *text = end;
    *value = (uint32_t)number;
    return number <= UINT32_MAX;
}

bool scan_extent(const char **text, dwt_extent *extent)
{
    return scan_count(text, &extent->width) && scan_word(text, "x") && scan_count(text, &extent->height) &&
           extent->width > 0 && extent->height > 0;
}

bool parse_counts(const char *text, uint32_t *values, uint32_t capacity, uint32_t *count)
{
    *count = 0;
    do {
        if (*count == capacity || !scan_count(&text, &values[(*count)++]))
            return false;
    } while (scan_word(&text, ","));
    return !*text;
}

bool parse_count(const char *text, uint32_t lowest, uint32_t highest, uint32_t *value)
{
    return scan_count(&text, value) && !*text && *value >= lowest && *value <= highest;
}

bool scan_real(const char **text, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    const bool found = end != *text && isfinite(*value);
    *text = end;
    return found;
}

bool parse_positive(const char *text, double *value)
{
    return scan_real(&text, value) && !*text && *value > 0;
}

bool parse_extent(const char *text, dwt_extent *extent)
{
    return scan_extent(&text, extent) && !*text;
}

bool scan_size(const char **text, double *value)
{
    static const char *const units[] = {"K", "M", "G", "T"};
    if (!scan_real(text, value))
        return false;
    for (int i = 0; i < 4; i++)
        if (scan_word(text, units[i])) {
            *value = ldexp(*value, 10 * (i + 1));
            scan_word(text, "i");
            break;
        }
    scan_word(text, "B");
    *value = floor(*value);
    return *value >= 1 && *value < 0x1p63;
}

bool parse_size(const char *text, uint64_t *value)
{
    double size;
    if (!scan_size(&text, &size) || *text)
        return false;
    *value = (uint64_t)size;
    return true;
}

static int scan_name(const char **text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcspn(*text, ",") == strlen(names[i]) && scan_word(text, names[i]))
            return i;
    return -1;
}

int find_name(const char *text, const char *const *names)
{
    const int index = scan_name(&text, names);
    return *text ? -1 : index;
}

bool parse_flags(const char *text, const char *const *names, uint32_t *flags)
{
    do {
        const int bit = scan_name(&text, names);
        if (bit < 0)
            return false;
        *flags |= 1u << bit;
    } while (scan_word(&text, ","));
    return true;
}
