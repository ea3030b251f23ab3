/*
 * key_filter.h
 *	  SQL that limits a statement on a table, which it calls t, to some keys.
 */
#ifndef CSVPARSE_WRITE_KEY_FILTER_H
#define CSVPARSE_WRITE_KEY_FILTER_H

#include "nodes/params.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

typedef struct KeyFilter KeyFilter;

/* Lists of the keys' values are kept for up to max_listed keys. */
extern KeyFilter *key_filter_create(Relation table, List *key, int64 max_listed);
extern void key_filter_add(KeyFilter *filter, const Datum *values);
extern bool key_filter_has_lists(const KeyFilter *filter);

/*
 * Limits each column to its list or its range, which partition pruning, an index or a remote server
 * can use.
 */
extern char *key_filter_condition(const KeyFilter *filter, ParamListInfo *parameters);

/* A column of t as its base type, and a test of that by the type's own equality. */
extern char *column_in_sql(Relation table, AttrNumber attnum);
extern char *equality_in_sql(Relation table, AttrNumber attnum, const char *value);

#endif
