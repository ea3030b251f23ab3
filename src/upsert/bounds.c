/*
 * bounds.c
 *	  What the stage's keys say about the part of the target that is worth reading.
 *
 * Each key column has three parameters: its lowest value, its highest, and a list of them all.
 * The lists are given up once walking the range is cheaper than looking up every key.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/plancat.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "upsert/bounds.h"
#include "upsert/queries.h"
#include "write/index_queue.h"

#define ROWS_SCANNED_PER_LOOKUP 8

typedef struct ColumnBounds
{
	Datum lowest;
	Datum highest;
	ArrayBuildState *list;
} ColumnBounds;

struct Bounds
{
	const UpsertPlan *plan;
	bool unbounded;
	int64 count;
	double max_listed;
	MemoryContext list_context; /* NULL once the lists are given up */
	ColumnBounds columns[FLEXIBLE_ARRAY_MEMBER];
};

static void
give_up_lists(Bounds *bounds)
{
	if (bounds->list_context != NULL)
		MemoryContextDelete(bounds->list_context);
	bounds->list_context = NULL;
}

Bounds *
bounds_create(const UpsertPlan *plan)
{
	Bounds *bounds = palloc0(offsetof(Bounds, columns) + plan->nkeys * sizeof(ColumnBounds));

	bounds->plan = plan;
	bounds->unbounded = plan->delete_missing;
	bounds->max_listed = MIN_LARGE_BATCH;
	bounds->list_context =
		AllocSetContextCreate(CurrentMemoryContext, "upsert keys", ALLOCSET_DEFAULT_SIZES);
	for (int i = 0; i < plan->nkeys; i++)
		bounds->columns[i].list =
			initArrayResult(plan->columns[i].type, bounds->list_context, false);

	if (plan_bounded_statement(plan, "target_scans", BY_LIST) == NULL)
		give_up_lists(bounds);
	return bounds;
}

static double
keys_worth_listing(const UpsertPlan *plan)
{
	double total = 0;
	ListCell *cell;

	/* In a range, other keys would cross the network, or cause serialization failures. */
	if (plan_flag(plan, "is_remote") || IsolationUsesXactSnapshot())
		return MaxArraySize / 2.0;

	foreach (cell, find_all_inheritors(RelationGetRelid(plan->target), AccessShareLock, NULL))
	{
		Relation part = relation_open(lfirst_oid(cell), NoLock);
		BlockNumber pages;
		double rows = 0;
		double all_visible;

		if (RELKIND_HAS_STORAGE(part->rd_rel->relkind))
			estimate_rel_size(part, NULL, &pages, &rows, &all_visible);
		total += rows;
		relation_close(part, NoLock);
	}
	return total / ROWS_SCANNED_PER_LOOKUP;
}

static void
add_to_lists(Bounds *bounds, TupleTableSlot *change)
{
	const UpsertPlan *plan = bounds->plan;

	if (bounds->count == MIN_LARGE_BATCH)
		bounds->max_listed = keys_worth_listing(plan);
	if (bounds->count >= bounds->max_listed ||
		MemoryContextMemAllocated(bounds->list_context, false) > bulk_memory_limit())
	{
		give_up_lists(bounds);
		return;
	}

	for (int i = 0; i < plan->nkeys; i++)
		accumArrayResult(bounds->columns[i].list, change->tts_values[i], false,
						 plan->columns[i].type, bounds->list_context);
}

static void
move_bound(Bounds *bounds, const UpsertColumn *column, Datum *bound, Datum value)
{
	MemoryContext caller = MemoryContextSwitchTo(bounds->plan->context);

	if (!column->by_value && bounds->count > 0)
		pfree(DatumGetPointer(*bound));
	*bound = datumCopy(value, column->by_value, column->length);
	MemoryContextSwitchTo(caller);
}

void
bounds_add(Bounds *bounds, TupleTableSlot *change)
{
	for (int i = 0; i < bounds->plan->nkeys; i++)
	{
		UpsertColumn *column = &bounds->plan->columns[i];
		ColumnBounds *range = &bounds->columns[i];
		Datum value = change->tts_values[i];

		if (bounds->count == 0 ||
			ApplySortComparator(value, false, range->lowest, false, &column->order) < 0)
			move_bound(bounds, column, &range->lowest, value);
		if (bounds->count == 0 ||
			ApplySortComparator(value, false, range->highest, false, &column->order) > 0)
			move_bound(bounds, column, &range->highest, value);
	}

	if (bounds->list_context != NULL)
		add_to_lists(bounds, change);
	bounds->count++;
}

/* The caller has added the key of every row that a full snapshot may lack. */
void
bounds_cover_missing_rows(Bounds *bounds)
{
	bounds->unbounded = false;
}

Bounding
bounds_kind(const Bounds *bounds)
{
	if (bounds->unbounded)
		return UNBOUNDED;
	return bounds->list_context != NULL ? BY_LIST : BY_RANGE;
}

ParamListInfo
bounds_parameters(const Bounds *bounds)
{
	ParamListInfo parameters = makeParamList(3 * bounds->plan->nkeys);

	for (int i = 0; i < bounds->plan->nkeys; i++)
	{
		const ColumnBounds *range = &bounds->columns[i];
		Oid type = bounds->plan->columns[i].type;

		set_parameter(parameters, 3 * i, type, range->lowest, bounds->count == 0);
		set_parameter(parameters, 3 * i + 1, type, range->highest, bounds->count == 0);
		if (bounds_kind(bounds) == BY_LIST)
			set_parameter(parameters, 3 * i + 2, get_array_type(type),
						  makeMdArrayResult(range->list, 1, &range->list->nelems, (int[]){1},
											CurrentMemoryContext, false),
						  false);
		else
			set_parameter(parameters, 3 * i + 2, TEXTOID, 0, true);
	}
	return parameters;
}
