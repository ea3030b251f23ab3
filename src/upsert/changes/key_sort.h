/*
 * key_sort.h
 *	  Putting rows that are in memory into key order, without moving them.
 */
#ifndef CSVPARSE_UPSERT_KEY_SORT_H
#define CSVPARSE_UPSERT_KEY_SORT_H

#include "upsert/plan/plan.h"

typedef struct SortItem
{
	MinimalTuple row;
	Datum key; /* for the sort's own use */
} SortItem;

/* The rows start with the plan's keys. It may take as much memory again as the items do. */
extern void sort_by_key(const UpsertPlan *plan, TupleDesc type, SortItem *items, int count);

#endif
