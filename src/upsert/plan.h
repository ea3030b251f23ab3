/*
 * plan.h
 *	  The C view of csvparse_internal.upsert_plan.
 *
 * sql/upsert resolves a call into a plan and holds the rules. The files here carry it out:
 *
 *	  stage -> casts -> changes (in key order) -> winners -> judge <- target, tombstones
 *																 |
 *																 v
 *															  spools -> write
 *
 * Every row on that way starts with the plan's columns: keys, then versions, then other values.
 */
#ifndef CSVPARSE_UPSERT_PLAN_H
#define CSVPARSE_UPSERT_PLAN_H

#include "executor/tuptable.h"
#include "utils/rel.h"
#include "utils/sortsupport.h"

/* From this many changes on, it pays to look at the size of the target. */
#define MIN_LARGE_BATCH 1000

typedef struct UpsertColumn
{
	char *name;
	AttrNumber attnum; /* in the target; 0 for a version that only the stage has */
	Oid type;		   /* never a domain, because a delete leaves its values NULL */
	int32 typmod;
	Oid collation;
	int16 length;
	bool by_value;
	bool is_text;
	bool updatable;
	bool is_partition_key;
	Oid less_than; /* keys and versions only, as is the next */
	SortSupportData order;
} UpsertColumn;

/* How statements on the target are limited to the stage's keys. */
typedef enum Bounding
{
	BY_RANGE,
	BY_LIST,
	UNBOUNDED
} Bounding;

typedef struct UpsertPlan
{
	MemoryContext context; /* lasts as long as the attempt */
	HeapTupleHeader fields;
	Relation target;
	int nkeys;
	int nversions;
	int ncolumns;
	UpsertColumn *columns;
	UpsertColumn soft_delete; /* its attnum is 0 if there is none */
	bool has_indicator;
	bool target_has_version;
	bool partial;
	bool delete_missing;
	bool last_wins_ties;
	int delete_rank; /* against an upsert of the same version: 1 wins, -1 loses, 0 ties */
} UpsertPlan;

extern UpsertPlan *plan_open(HeapTupleHeader fields);
extern void plan_describe_columns(UpsertPlan *plan, TupleDesc stage);
extern void plan_close(UpsertPlan *plan);

extern bool plan_flag(const UpsertPlan *plan, const char *field);
extern char *plan_statement(const UpsertPlan *plan, const char *field);
extern char *plan_bounded_statement(const UpsertPlan *plan, const char *field, Bounding bounding);
extern TupleDesc plan_row_type(const UpsertPlan *plan, int ncolumns, int nextra);
extern Oid internal_function(const char *name);

#endif
