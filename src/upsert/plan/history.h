/*
 * history.h
 *	  The option "history", resolved against the target.
 */
#ifndef CSVPARSE_UPSERT_PLAN_HISTORY_H
#define CSVPARSE_UPSERT_PLAN_HISTORY_H

#include "upsert/plan/plan.h"

/* Attributes of the target, all 0 without that option. */
typedef struct HistoryColumns
{
	AttrNumber from;
	AttrNumber to;
	AttrNumber current; /* or 0 */
	List *unsupplied;	/* those, and any surrogate key */
} HistoryColumns;

/* A key that the caller did not name is the primary key, and loses the period's columns. */
extern HistoryColumns history_columns(Relation target, const Options *options, List **key,
									  bool is_key_named);

/* The target's version for the source's, given any that the caller has named. */
extern List *history_version(const HistoryColumns *columns, List *source_names, List *named);

/* Fails if the source fills one of the attributes that are not its to fill. */
extern void refuse_history_values(const HistoryColumns *columns, Relation target, List *attnums,
								  const char *noun);
extern void plan_history(UpsertPlan *plan, const HistoryColumns *columns);

/* Whether an index can find a key's open row without passing its others. */
extern bool has_index_on_open_rows(const UpsertPlan *plan);

#endif
