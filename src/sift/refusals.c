/*
 * refusals.c
 *	  The rows of a stream that the target has refused.
 *
 * They can't be rejected at once, because the trial that finds them may be rolled back.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "compat.h"
#include "sift/refusals.h"

enum
{
	REFUSAL_POSITION,
	REFUSAL_SQLERRCODE,
	REFUSAL_MESSAGE,
	REFUSAL_COLUMN,
	REFUSAL_RAW,
	NUM_REFUSAL_FIELDS
};

typedef struct NumberedRefusal
{
	int64 position;
	int64 number;
	bool depends_on_rows;
	bool is_final;
} NumberedRefusal;

struct Refusals
{
	MemoryContext context;
	HTAB *numbers; /* NULL while there are none */
	TupleDesc descriptor;
	Tuplestorestate *faults;
};

Refusals *
refusals_create(void)
{
	static const Oid types[NUM_REFUSAL_FIELDS] = {INT8OID, INT4OID, TEXTOID, TEXTOID, BYTEAOID};
	Refusals *refusals = palloc(sizeof(Refusals));

	*refusals = (Refusals){CurrentMemoryContext, NULL, CreateTemplateTupleDesc(NUM_REFUSAL_FIELDS),
						   tuplestore_begin_heap(false, false, work_mem)};
	for (int i = 0; i < NUM_REFUSAL_FIELDS; i++)
		TupleDescInitEntry(refusals->descriptor, i + 1, NULL, types[i], -1, 0);
	return refusals;
}

void
refusals_add(Refusals *refusals, const RowWrite *write, const Fault *fault)
{
	Datum values[] = {
		Int64GetDatum(write->position), Int32GetDatum(fault->sqlerrcode),
		CStringGetTextDatum(fault->message), fault->column ? CStringGetTextDatum(fault->column) : 0,
		PointerGetDatum(cstring_to_text_with_len(write->raw ? write->raw : "", write->raw_length))};
	bool nulls[NUM_REFUSAL_FIELDS] = {[REFUSAL_COLUMN] = fault->column == NULL};
	HASHCTL control = {
		.keysize = sizeof(int64), .entrysize = sizeof(NumberedRefusal), .hcxt = refusals->context};
	NumberedRefusal *entry;
	bool is_known;

	Assert(write->position > 0);
	if (refusals->numbers == NULL)
		refusals->numbers =
			hash_create("csvparse refusals", 256, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	entry = hash_search(refusals->numbers, &write->position, HASH_ENTER, &is_known);
	if (is_known)
		return;
	tuplestore_putvalues(refusals->faults, refusals->descriptor, values, nulls);
	*entry = (NumberedRefusal){write->position, refusals_count(refusals),
							   fault->sqlerrcode == ERRCODE_FOREIGN_KEY_VIOLATION ||
								   fault->sqlerrcode == ERRCODE_UNIQUE_VIOLATION};
}

int64
refusals_count(const Refusals *refusals)
{
	return tuplestore_tuple_count(refusals->faults);
}

int64
refusal_number(const Refusals *refusals, int64 position)
{
	NumberedRefusal *entry = NULL;

	if (refusals != NULL && refusals->numbers != NULL)
		entry = hash_search(refusals->numbers, &position, HASH_FIND, NULL);
	return entry != NULL ? entry->number : 0;
}

/* Of rows that fell together, the last to be refused had no other bad row folded into it. */
bool
refusals_withdraw(Refusals *refusals, const int64 *positions, int count)
{
	NumberedRefusal *last = NULL;
	bool has_withdrawn = false;

	for (int i = 0; i < count; i++)
	{
		NumberedRefusal *entry = hash_search(refusals->numbers, &positions[i], HASH_FIND, NULL);

		if (entry == NULL || entry->is_final)
			continue;
		if (last != NULL)
		{
			int64 earlier = last->number < entry->number ? last->position : entry->position;

			entry = last->number < entry->number ? entry : last;
			hash_search(refusals->numbers, &earlier, HASH_REMOVE, NULL);
			has_withdrawn = true;
		}
		last = entry;
	}
	if (has_withdrawn)
		return last->is_final = true;
	return last != NULL && last->depends_on_rows &&
		   hash_search(refusals->numbers, &last->position, HASH_REMOVE, NULL) != NULL;
}

int64
refusals_standing(const Refusals *refusals)
{
	return refusals->numbers != NULL ? hash_get_num_entries(refusals->numbers) : 0;
}

static void
report_refusal(TupleTableSlot *row, RowStream *stream)
{
	const Datum *values = row->tts_values;
	Fault fault = {0};
	bytea *raw;

	fault.line = DatumGetInt64(values[REFUSAL_POSITION]);
	fault.sqlerrcode = DatumGetInt32(values[REFUSAL_SQLERRCODE]);
	fault.message = TextDatumGetCString(values[REFUSAL_MESSAGE]);
	fault.column =
		row->tts_isnull[REFUSAL_COLUMN] ? NULL : TextDatumGetCString(values[REFUSAL_COLUMN]);
	fault.hint = HINT_CARRY_ON;
	raw = DatumGetByteaPP(values[REFUSAL_RAW]);
	stream_reject(stream, &fault, VARDATA_ANY(raw), VARSIZE_ANY_EXHDR(raw));
}

void
refusals_report(Refusals *refusals, RowStream *stream)
{
	TupleTableSlot *row;
	MemoryContext context;
	MemoryContext caller;
	int64 number = 0;

	if (refusals->numbers == NULL)
		return;
	row = MakeSingleTupleTableSlot(refusals->descriptor, &TTSOpsMinimalTuple);
	context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse refusal", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	while (tuplestore_gettupleslot(refusals->faults, true, false, row))
	{
		slot_getallattrs(row);
		if (refusal_number(refusals, DatumGetInt64(row->tts_values[REFUSAL_POSITION])) == ++number)
			report_refusal(row, stream);
		ExecClearTuple(row);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	ExecDropSingleTupleTableSlot(row);

	tuplestore_clear(refusals->faults);
	hash_destroy(refusals->numbers);
	refusals->numbers = NULL;
}

void
refusals_end(Refusals *refusals)
{
	tuplestore_end(refusals->faults);
}
