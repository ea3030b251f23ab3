/*
 * plan.h
 *	  An upsert's call, resolved against the catalog and the source's columns.
 *
 * The stages after this one each have a directory:
 *
 *	  stream -> changes (in key order) -> verdict -> table writer
 *											 ^
 *			   target, tombstones -> find ---+
 *
 * Every row on that way starts with the plan's columns: keys, then versions, then other values.
 */
#ifndef CSVPARSE_UPSERT_PLAN_H
#define CSVPARSE_UPSERT_PLAN_H

#include "catalog/pg_type.h"
#include "utils/sortsupport.h"

#include "upsert/plan/feed.h"
#include "write/plan.h"

/* From this many changes on, it pays to look at the size of the target. */
#define MIN_LARGE_BATCH 1000

typedef struct UpsertColumn
{
	char *name;
	AttrNumber attnum; /* in the target; 0 for a version that only the source has */
	const ShapeColumn *source;
	Oid type; /* never a domain, because a delete leaves its values NULL */
	int32 typmod;
	Oid collation;
	int16 length;
	bool by_value;
	bool is_text;
	bool is_updatable;
	bool is_compared; /* a difference in it makes a row count as changed */

	/* For keys and versions only. */
	Oid less_than;
	Oid equals;
	SortSupportData order;
	struct VersionType *version_type; /* NULL unless text is compared as another type */
} UpsertColumn;

/* The target or its tombstones: a table whose rows are found by key, and written. */
typedef struct KeyedTable
{
	WritePlan *write;
	AttrNumber *attnums; /* for each of the plan's columns and then the mark; 0 if it has none */
} KeyedTable;

typedef struct UpsertPlan
{
	MemoryContext context;
	RowStream *stream;
	const Options *options;
	const Feed *feed;

	KeyedTable target;
	KeyedTable *tombstones; /* or NULL */

	int nkeys;
	int nversions;
	int ncolumns;
	UpsertColumn *columns;
	UpsertColumn mark;			  /* of a soft delete; its attnum is 0 if there is none */
	Oid mark_domain;			  /* its declared type, if that is a domain */
	const ShapeColumn *indicator; /* or NULL */

	bool target_has_version;
	bool partial;
	bool delete_missing;
	bool last_wins_ties;
	int delete_rank; /* against an upsert of the same version: 1 wins, -1 loses, 0 ties */
} UpsertPlan;

extern void describe_upsert_column(UpsertColumn *column, const char *name, Oid type, int32 typmod,
								   Oid collation);
extern void prepare_column_order(UpsertColumn *column);
extern TupleDesc plan_row_type(const UpsertPlan *plan, int ncolumns, int nextra);
extern List *keyed_attnums(const KeyedTable *table, int first, int end);

/* Of a row that starts with the plan's columns: (region, id)=(eu, 7) */
extern char *describe_key(const UpsertPlan *plan, TupleTableSlot *row);
extern char *describe_version(const UpsertPlan *plan, TupleTableSlot *row);

static inline Relation
plan_target(const UpsertPlan *plan)
{
	return plan->target.write->target;
}

/* Where the values start, after the keys and versions. */
static inline int
first_value(const UpsertPlan *plan)
{
	return plan->nkeys + plan->nversions;
}

/* The order of ORDER BY on the target's key columns. */
static inline int
compare_keys(const UpsertPlan *plan, TupleTableSlot *a, TupleTableSlot *b)
{
	int order = 0;

	for (int i = 0; i < plan->nkeys && order == 0; i++)
		order = ApplySortComparator(a->tts_values[i], a->tts_isnull[i], b->tts_values[i],
									b->tts_isnull[i], &plan->columns[i].order);
	return order;
}

/* Whether a soft delete has marked a row of the target, which has the mark after its columns. */
static inline bool
is_marked(const UpsertPlan *plan, TupleTableSlot *row)
{
	return !row->tts_isnull[plan->ncolumns] &&
		   (plan->mark.type != BOOLOID || DatumGetBool(row->tts_values[plan->ncolumns]));
}

static inline bool
may_delete(const UpsertPlan *plan)
{
	return plan->nkeys > 0 && (plan->indicator != NULL || plan->delete_missing);
}

#endif
