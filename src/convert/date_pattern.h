/*
 * date_pattern.h
 *	  Rewriting into ISO 8601 what a to_timestamp pattern of nothing but numbers describes.
 */
#ifndef CSVPARSE_DATE_PATTERN_H
#define CSVPARSE_DATE_PATTERN_H

#define DATE_PATTERN_RESULT "0000-00-00 00:00:00.000000"

typedef struct DatePattern DatePattern;

/* Returns NULL for no pattern, and for one that only PostgreSQL can read. */
extern DatePattern *date_pattern_create(const char *pattern);

/* Returns the result's length, or 0 unless the text is plainly of the pattern. */
extern uint32 date_pattern_rewrite(const DatePattern *pattern, const char *text, char *result);

#endif
