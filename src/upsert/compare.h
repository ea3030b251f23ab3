/*
 * compare.h
 *	  Comparing rows that start with a plan's columns.
 */
#ifndef CSVPARSE_UPSERT_COMPARE_H
#define CSVPARSE_UPSERT_COMPARE_H

#include "upsert/plan.h"

extern int compare_versions(const UpsertPlan *plan, TupleTableSlot *change, TupleTableSlot *other);
extern bool changes_value(const UpsertPlan *plan, int index, TupleTableSlot *change,
						  TupleTableSlot *other, bool null_means_unsent);
extern bool same_values(const UpsertPlan *plan, TupleTableSlot *change, TupleTableSlot *other,
						bool null_means_unsent);

static inline int
compare_column(const UpsertPlan *plan, int index, TupleTableSlot *a, TupleTableSlot *b)
{
	return ApplySortComparator(a->tts_values[index], a->tts_isnull[index], b->tts_values[index],
							   b->tts_isnull[index], &plan->columns[index].order);
}

/* The order of ORDER BY on the target's key columns. */
static inline int
compare_keys(const UpsertPlan *plan, TupleTableSlot *a, TupleTableSlot *b)
{
	int order = 0;

	for (int i = 0; i < plan->nkeys && order == 0; i++)
		order = compare_column(plan, i, a, b);
	return order;
}

#endif
