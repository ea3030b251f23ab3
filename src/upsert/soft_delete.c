/*
 * soft_delete.c
 *	  The column that marks a row as deleted, for the code that stands in for the plan's statements.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "upsert/soft_delete.h"

bool
soft_delete_is_marked(const UpsertPlan *plan, TupleTableSlot *row)
{
	int index = plan->soft_delete.attnum - 1;

	return index >= 0 && !row->tts_isnull[index] &&
		   (plan->soft_delete.type != BOOLOID || DatumGetBool(row->tts_values[index]));
}

static Timestamp
time_of_delete(const UpsertColumn *column)
{
	Datum now = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());

	if (column->type == TIMESTAMPOID)
		now = DirectFunctionCall1(timestamptz_timestamp, now);
	return DatumGetTimestamp(
		DirectFunctionCall2(timestamp_scale, now, Int32GetDatum(column->typmod)));
}

/* A row that is deleted again keeps its earlier time. */
void
soft_delete_mark(const UpsertPlan *plan, TupleTableSlot *row, bool is_deleted)
{
	const UpsertColumn *column = &plan->soft_delete;
	int index = column->attnum - 1;

	if (index < 0)
		return;
	if (column->type == BOOLOID)
		row->tts_values[index] = BoolGetDatum(is_deleted);
	else if (is_deleted)
	{
		Timestamp now = time_of_delete(column);

		if (row->tts_isnull[index] || DatumGetTimestamp(row->tts_values[index]) > now)
			row->tts_values[index] = TimestampGetDatum(now);
	}
	row->tts_isnull[index] = column->type != BOOLOID && !is_deleted;
}
