/* A report is a read-only tree with the shape of JSON, so new keys never break a caller.
 *
 * Every function takes NULL as a report of type TBT_REPORT_NULL, and a value of another type than
 * the one asked for reads as 0 or NULL. Lookups can therefore be chained without checks. */
#ifndef TBTRACE_REPORT_H
#define TBTRACE_REPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tbt_report tbt_report;

typedef enum tbt_report_type {
    TBT_REPORT_NULL = 0, /* unknown or absent */
    TBT_REPORT_BOOLEAN = 1,
    TBT_REPORT_INTEGER = 2,
    TBT_REPORT_REAL = 3,
    TBT_REPORT_TEXT = 4,
    TBT_REPORT_LIST = 5,
    TBT_REPORT_OBJECT = 6
} tbt_report_type;

tbt_report_type tbt_report_type_of(const tbt_report *report);

/* Members of a list or object. They live as long as the root. */
size_t tbt_report_count(const tbt_report *report);
const tbt_report *tbt_report_at(const tbt_report *report, size_t index);
const tbt_report *tbt_report_get(const tbt_report *object, const char *key);
const char *tbt_report_key(const tbt_report *member);

/* A boolean reads as the integer 0 or 1, and an integer also reads as a real. A negative
 * weight, as in the difference of two profiles, is a real. */
uint64_t tbt_report_integer(const tbt_report *report);
double tbt_report_real(const tbt_report *report);

/* Text may come from the input, and need not be valid UTF-8. */
const char *tbt_report_text(const tbt_report *report);

/* The report as one line of valid JSON, to be released with free(); NULL when out of memory. */
char *tbt_report_json(const tbt_report *report);

/* Frees a root that tbt_info or tbt_top returned. */
void tbt_report_free(tbt_report *report);

#ifdef __cplusplus
}
#endif

#endif
