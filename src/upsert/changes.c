/*
 * changes.c
 *	  A batch of changes, taken in any order and given back in key order.
 *
 * Snapshots and first loads are often exported in key order already, and then nothing is sorted.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "upsert/changes.h"
#include "upsert/compare.h"
#include "write/index_queue.h"

/* Runs that fit the CPU's cache, with a merge, are faster than one run that does not. */
#define MAX_SORT_MEMORY (16 * 1024 * 1024)

Changes *
changes_begin(const UpsertPlan *plan)
{
	Changes *changes = palloc0(sizeof(Changes));

	changes->plan = plan;
	changes->type = plan_row_type(plan, plan->ncolumns, 2);
	TupleDescInitEntry(changes->type, CHANGE_OPERATION(plan) + 1, "operation", INT4OID, -1, 0);
	TupleDescInitEntry(changes->type, CHANGE_POSITION(plan) + 1, "position", INT8OID, -1, 0);
	changes->in_order = tuplestore_begin_heap(false, false, work_mem);
	changes->packer = packer_create(changes->type);
	changes->packed = MakeSingleTupleTableSlot(changes->type, &TTSOpsHeapTuple);
	changes->last_key =
		MakeSingleTupleTableSlot(plan_row_type(plan, plan->nkeys, 0), &TTSOpsVirtual);
	changes->next = changes_make_slot(changes);
	return changes;
}

TupleTableSlot *
changes_make_slot(const Changes *changes)
{
	return MakeSingleTupleTableSlot(changes->type, &TTSOpsMinimalTuple);
}

/* After the last row, empties the slot and returns false. */
bool
read_stored_row(Tuplestorestate *store, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(slot->tts_mcxt);

	CHECK_FOR_INTERRUPTS();
	if (tuplestore_gettupleslot(store, true, false, slot))
		slot_getallattrs(slot);
	MemoryContextSwitchTo(caller);
	return !TTS_EMPTY(slot);
}

static Tuplesortstate *
begin_sort(const Changes *changes)
{
	int nkeys = changes->plan->nkeys;
	AttrNumber *positions = palloc(nkeys * sizeof(AttrNumber));
	Oid *operators = palloc(nkeys * sizeof(Oid));
	Oid *collations = palloc(nkeys * sizeof(Oid));
	bool *nulls_first = palloc0(nkeys * sizeof(bool));

	for (int i = 0; i < nkeys; i++)
	{
		positions[i] = i + 1;
		operators[i] = changes->plan->columns[i].less_than;
		collations[i] = changes->plan->columns[i].collation;
	}

	return tuplesort_begin_heap(changes->type, nkeys, positions, operators, collations, nulls_first,
								Min(bulk_memory_limit(), MAX_SORT_MEMORY) / 1024, NULL,
								TUPLESORT_NONE);
}

static void
switch_to_sorting(Changes *changes)
{
	MemoryContext caller = MemoryContextSwitchTo(changes->plan->context);

	changes->sort = begin_sort(changes);
	while (tuplestore_gettupleslot(changes->in_order, true, false, changes->next))
	{
		CHECK_FOR_INTERRUPTS();
		tuplesort_puttupleslot(changes->sort, changes->next);
	}
	tuplestore_end(changes->in_order);
	changes->in_order = NULL;
	MemoryContextSwitchTo(caller);
}

/* Fills a virtual slot with as many of a row's columns as it has room for. */
TupleTableSlot *
project_row(TupleTableSlot *slot, TupleTableSlot *row)
{
	int count = slot->tts_tupleDescriptor->natts;

	ExecClearTuple(slot);
	memcpy(slot->tts_values, row->tts_values, count * sizeof(Datum));
	memcpy(slot->tts_isnull, row->tts_isnull, count * sizeof(bool));
	return ExecStoreVirtualTuple(slot);
}

void
changes_add(Changes *changes, TupleTableSlot *change)
{
	if (changes->sort == NULL && changes->count > 0 &&
		compare_keys(changes->plan, change, changes->last_key) < 0)
		switch_to_sorting(changes);

	ExecStoreHeapTuple(packer_form(changes->packer, change->tts_values, change->tts_isnull),
					   changes->packed, false);
	if (changes->sort != NULL)
		tuplesort_puttupleslot(changes->sort, changes->packed);
	else
	{
		tuplestore_puttupleslot(changes->in_order, changes->packed);
		ExecMaterializeSlot(project_row(changes->last_key, change));
	}
	packer_reset(changes->packer);
	changes->count++;
}

static void
read_next(Changes *changes)
{
	MemoryContext caller;

	if (changes->sort == NULL)
	{
		read_stored_row(changes->in_order, changes->next);
		return;
	}

	CHECK_FOR_INTERRUPTS();
	caller = MemoryContextSwitchTo(changes->next->tts_mcxt);
	if (tuplesort_gettupleslot(changes->sort, true, true, changes->next, NULL))
		slot_getallattrs(changes->next);
	MemoryContextSwitchTo(caller);
}

void
changes_start_reading(Changes *changes)
{
	if (changes->sort != NULL)
		tuplesort_performsort(changes->sort);
	read_next(changes);
}

/* Trades *slot, which came from changes_make_slot(), for the one that holds the next change. */
void
changes_take(Changes *changes, TupleTableSlot **slot)
{
	TupleTableSlot *spare = *slot;

	*slot = changes->next;
	changes->next = spare;
	read_next(changes);
}

void
changes_end(Changes *changes)
{
	if (changes->sort != NULL)
		tuplesort_end(changes->sort);
	else
		tuplestore_end(changes->in_order);
}
