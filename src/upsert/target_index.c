/*
 * target_index.c
 *	  Finding the rows of rising keys in the target's own B-tree.
 *
 * The plan's scan fetches every row in the range of the stage's keys, at random unless the table is
 * clustered. This compares keys in the index, and fetches only the rows that have a change.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "optimizer/plancat.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "upsert/describe.h"
#include "upsert/soft_delete.h"
#include "upsert/target_index.h"

#define ENTRIES_WALKED_PER_LOOKUP 25

struct TargetIndex
{
	const UpsertPlan *plan;
	Snapshot snapshot;
	IndexScanDesc scan;
	ScanKey keys;
	bool walks;		/* from one key to the next, instead of looking each up */
	bool has_entry; /* in a walk: the first that no key has reached */

	TupleTableSlot *stored;
	TupleTableSlot *duplicate;
	TupleTableSlot *held;
	bool is_found;
};

static Oid
index_operator(Relation index, int column, StrategyNumber strategy)
{
	Oid type = index->rd_opcintype[column];

	return get_opfamily_member(index->rd_opfamily[column], type, type, strategy);
}

static bool
orders_by_key(const UpsertPlan *plan, Relation index)
{
	if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisvalid ||
		index->rd_index->indcheckxmin || index->rd_index->indnkeyatts < plan->nkeys ||
		RelationGetIndexPredicate(index) != NIL)
		return false;

	for (int i = 0; i < plan->nkeys; i++)
	{
		const UpsertColumn *column = &plan->columns[i];

		if (index->rd_index->indkey.values[i] != column->attnum || index->rd_indoption[i] != 0 ||
			index->rd_indcollation[i] != column->collation ||
			index_operator(index, i, BTLessStrategyNumber) != column->less_than ||
			TupleDescAttr(RelationGetDescr(index), i)->attlen != column->length)
			return false;
	}
	return true;
}

Relation
find_key_index(const UpsertPlan *plan)
{
	Relation table = plan->target;
	ListCell *cell;

	if (plan->nkeys == 0 || table->rd_rel->relkind != RELKIND_RELATION ||
		table->rd_rel->relhassubclass || plan_flag(plan, "is_remote"))
		return NULL;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		if (orders_by_key(plan, index))
			return index;
		index_close(index, AccessShareLock);
	}
	return NULL;
}

static bool
may_read_directly(const UpsertPlan *plan)
{
	Oid table = RelationGetRelid(plan->target);

	return !plan->delete_missing && !IsolationUsesXactSnapshot() &&
		   plan->target->rd_tableam == GetHeapamTableAmRoutine() &&
		   pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
		   check_enable_rls(table, InvalidOid, false) != RLS_ENABLED;
}

static bool
is_dense(const Changes *changes)
{
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(changes->plan->target, NULL, &pages, &rows, &all_visible);
	return changes->count * ENTRIES_WALKED_PER_LOOKUP > rows;
}

static void
start_scan(TargetIndex *target, Relation index, int nkeys, StrategyNumber strategy)
{
	target->scan = begin_index_scan(target->plan->target, index, target->snapshot, nkeys);
	target->keys = palloc(nkeys * sizeof(ScanKeyData));
	for (int i = 0; i < nkeys; i++)
		ScanKeyEntryInitialize(&target->keys[i], 0, i + 1, strategy, InvalidOid,
							   index->rd_indcollation[i],
							   get_opcode(index_operator(index, i, strategy)), 0);
}

static void
start_walk(TargetIndex *target, Relation index, TupleTableSlot *first)
{
	const UpsertColumn *column = &target->plan->columns[0];

	start_scan(target, index, 1, BTGreaterEqualStrategyNumber);
	target->keys->sk_argument = datumCopy(first->tts_values[0], column->by_value, column->length);
	target->scan->xs_want_itup = true;
	index_rescan(target->scan, target->keys, 1, NULL, 0);
	target->has_entry = index_getnext_tid(target->scan, ForwardScanDirection) != NULL;
}

static TupleTableSlot *
make_held_slot(const UpsertPlan *plan)
{
	TupleDesc type = plan_row_type(plan, plan->ncolumns, 3);

	TupleDescInitEntry(type, HELD_SOFT_DELETED(plan) + 1, NULL, BOOLOID, -1, 0);
	TupleDescInitEntry(type, HELD_TABLE(plan) + 1, NULL, OIDOID, -1, 0);
	TupleDescInitEntry(type, HELD_ADDRESS(plan) + 1, NULL, TIDOID, -1, 0);
	return ExecStoreAllNullTuple(MakeSingleTupleTableSlot(type, &TTSOpsVirtual));
}

TargetIndex *
target_index_begin(const Changes *changes, Relation index, Snapshot snapshot)
{
	const UpsertPlan *plan = changes->plan;
	TargetIndex *target;

	if (index == NULL || !may_read_directly(plan))
		return NULL;

	CommandCounterIncrement();
	target = palloc0(sizeof(TargetIndex));
	target->plan = plan;
	target->snapshot = RegisterSnapshot(snapshot != NULL ? snapshot : GetTransactionSnapshot());
	target->stored = table_slot_create(plan->target, NULL);
	target->duplicate = table_slot_create(plan->target, NULL);
	target->held = make_held_slot(plan);
	target->walks = is_dense(changes);
	if (target->walks)
		start_walk(target, index, changes->next);
	else
		start_scan(target, index, plan->nkeys, BTEqualStrategyNumber);
	return target;
}

static void
hold_value(TargetIndex *target, int index, Datum value, bool isnull)
{
	target->held->tts_values[index] = value;
	target->held->tts_isnull[index] = isnull;
}

static void
hold_stored_row(TargetIndex *target)
{
	const UpsertPlan *plan = target->plan;
	TupleTableSlot *row = target->stored;

	slot_getallattrs(row);
	for (int i = 0; i < plan->ncolumns; i++)
	{
		int column = plan->columns[i].attnum - 1;

		if (column >= 0)
			hold_value(target, i, row->tts_values[column], row->tts_isnull[column]);
	}
	hold_value(target, HELD_SOFT_DELETED(plan), BoolGetDatum(soft_delete_is_marked(plan, row)),
			   false);
	hold_value(target, HELD_TABLE(plan), ObjectIdGetDatum(row->tts_tableOid), false);
	hold_value(target, HELD_ADDRESS(plan), PointerGetDatum(&row->tts_tid), false);
}

/* A key may have an entry for each version of its row. */
static void
fetch_entry(TargetIndex *target)
{
	if (!index_fetch_heap(target->scan, target->is_found ? target->duplicate : target->stored))
		return;
	if (target->is_found)
		report_several_rows(target->plan, target->held);
	hold_stored_row(target);
	target->is_found = true;
}

static int
compare_entry(const TargetIndex *target, TupleTableSlot *change)
{
	int order = 0;

	for (int i = 0; i < target->plan->nkeys && order == 0; i++)
	{
		bool isnull;
		Datum value =
			index_getattr(target->scan->xs_itup, i + 1, target->scan->xs_itupdesc, &isnull);

		order = ApplySortComparator(value, isnull, change->tts_values[i], false,
									&target->plan->columns[i].order);
	}
	return order;
}

static void
walk_past(TargetIndex *target, TupleTableSlot *change)
{
	int order;

	while (target->has_entry && (order = compare_entry(target, change)) <= 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (order == 0)
			fetch_entry(target);
		target->has_entry = index_getnext_tid(target->scan, ForwardScanDirection) != NULL;
	}
}

static void
look_up(TargetIndex *target, TupleTableSlot *change)
{
	for (int i = 0; i < target->plan->nkeys; i++)
		target->keys[i].sk_argument = change->tts_values[i];
	index_rescan(target->scan, target->keys, target->plan->nkeys, NULL, 0);
	while (index_getnext_tid(target->scan, ForwardScanDirection) != NULL)
		fetch_entry(target);
}

TupleTableSlot *
target_index_find(TargetIndex *target, TupleTableSlot *change)
{
	target->is_found = false;
	if (target->walks)
		walk_past(target, change);
	else
		look_up(target, change);
	return target->is_found ? target->held : NULL;
}

/* Whether no later key can have a row. */
bool
target_index_is_exhausted(const TargetIndex *target)
{
	return target->walks && !target->has_entry;
}

void
target_index_end(TargetIndex *target)
{
	ExecDropSingleTupleTableSlot(target->stored);
	ExecDropSingleTupleTableSlot(target->duplicate);
	index_endscan(target->scan);
	UnregisterSnapshot(target->snapshot);
}
