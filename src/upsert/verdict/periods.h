/*
 * periods.h
 *	  The rows that a history has for one key, each with the period in which it holds.
 */
#ifndef CSVPARSE_UPSERT_PERIODS_H
#define CSVPARSE_UPSERT_PERIODS_H

#include "upsert/find/finder.h"

/* Copies of them, the earliest first. Fails if they overlap. The finder has just given the first,
 * or NULL. */
extern List *read_periods(const UpsertPlan *plan, Finder *finder, TupleTableSlot *key,
						  TupleTableSlot *first);
extern TupleTableSlot *copy_found_row(TupleTableSlot *row);

/* A NULL start is before all others. A NULL end is that of an open row, whatever that stores. */
extern NullableDatum period_start(const UpsertPlan *plan, TupleTableSlot *row);
extern NullableDatum period_end(const UpsertPlan *plan, TupleTableSlot *row);
extern void set_period(const UpsertPlan *plan, TupleTableSlot *row, NullableDatum start,
					   NullableDatum end);

/* Of two starts, or ends that are not NULL. */
extern int compare_times(const UpsertPlan *plan, NullableDatum a, NullableDatum b);
extern char *describe_time(const UpsertPlan *plan, NullableDatum time);

static inline bool
is_open(const UpsertPlan *plan, TupleTableSlot *row)
{
	return period_end(plan, row).isnull;
}

#endif
