/*
 * changes.h
 *	  A batch of changes, taken in any order and given back in key order.
 */
#ifndef CSVPARSE_UPSERT_CHANGES_H
#define CSVPARSE_UPSERT_CHANGES_H

#include "utils/tuplesort.h"
#include "utils/tuplestore.h"

#include "upsert/plan.h"
#include "upsert/rules.h"
#include "write/packer.h"

/* A change is the plan's columns, its operation, and its row number in the stage. */
#define CHANGE_OPERATION(plan) ((plan)->ncolumns)
#define CHANGE_POSITION(plan) ((plan)->ncolumns + 1)

typedef struct Changes
{
	const UpsertPlan *plan;
	TupleDesc type;
	int64 count;
	Tuplestorestate *in_order; /* until a change arrives out of order */
	Tuplesortstate *sort;	   /* from then on */
	Packer *packer;
	TupleTableSlot *packed;
	TupleTableSlot *last_key;
	TupleTableSlot *next; /* empty after the last change */
} Changes;

extern Changes *changes_begin(const UpsertPlan *plan);
extern void changes_add(Changes *changes, TupleTableSlot *change);
extern void changes_start_reading(Changes *changes);
extern void changes_take(Changes *changes, TupleTableSlot **slot);
extern void changes_end(Changes *changes);

extern TupleTableSlot *changes_make_slot(const Changes *changes);
extern TupleTableSlot *project_row(TupleTableSlot *slot, TupleTableSlot *row);
extern bool read_stored_row(Tuplestorestate *store, TupleTableSlot *slot);

/* Stores a change in an empty slot, whose other values are in place. */
static inline void
change_complete(const UpsertPlan *plan, TupleTableSlot *change, Operation operation, int64 position)
{
	change->tts_values[CHANGE_OPERATION(plan)] = Int32GetDatum(operation);
	change->tts_values[CHANGE_POSITION(plan)] = Int64GetDatum(position);
	change->tts_isnull[CHANGE_OPERATION(plan)] = change->tts_isnull[CHANGE_POSITION(plan)] = false;
	ExecStoreVirtualTuple(change);
}

static inline Operation
change_operation(const UpsertPlan *plan, TupleTableSlot *change)
{
	return DatumGetInt32(change->tts_values[CHANGE_OPERATION(plan)]);
}

static inline int64
change_position(const UpsertPlan *plan, TupleTableSlot *change)
{
	return DatumGetInt64(change->tts_values[CHANGE_POSITION(plan)]);
}

#endif
