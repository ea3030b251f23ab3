/*
 * header.h
 *	  Finding a file's header and its delimiter.
 */
#ifndef CSVPARSE_HEADER_H
#define CSVPARSE_HEADER_H

#include "names.h"
#include "read/records.h"

/* The delimiters that are tried, the comma first. */
#define DELIMITERS ",;\t|"

typedef bool RecordTest(const Record *record, void *argument);

extern Names *header_find(Records *records, const Names *known, int64 *line);
extern Names *header_names(const Record *record);
extern void header_find_delimiter(Records *records, RecordTest *fits, void *argument);
extern bool header_try_delimiter(Records *records, int candidate);
extern bool header_is_spaced(const Record *record);

#endif
