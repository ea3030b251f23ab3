/*
 * stage.c
 *	  The one pass over the stage, which checks each row and makes a change of it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/builtins.h"

#include "upsert/batch.h"
#include "upsert/casts.h"
#include "upsert/describe.h"

typedef struct StageReader
{
	Batch *batch;
	const UpsertQuery *query;
	ColumnCast **casts;
	TupleTableSlot *row;
	int64 position;
	int casting; /* the column being cast, or -1 */
	TupleTableSlot *change;
} StageReader;

static char *
describe_row(const StageReader *reader)
{
	const UpsertPlan *plan = reader->batch->plan;

	if (plan->nkeys == 0)
		return psprintf("stage row " INT64_FORMAT, reader->position);
	return psprintf("key %s in stage row " INT64_FORMAT, describe_key(plan, reader->row),
					reader->position);
}

static void
cast_error_context(void *arg)
{
	StageReader *reader = arg;
	int category = ERRCODE_TO_CATEGORY(geterrcode());
	int column = reader->casting;

	/* After any other kind of error it may not be safe to call the key's output function. */
	if (column < 0 ||
		(category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION))
		return;

	/* Should that function fail, its error must not come back here. */
	reader->casting = -1;
	errcontext("%s, column \"%s\"", describe_row(reader),
			   reader->batch->plan->columns[column].name);
	reader->casting = column;
}

static Operation
read_operation(const StageReader *reader)
{
	const UpsertPlan *plan = reader->batch->plan;
	TupleTableSlot *row = reader->row;
	Operation operation;

	if (!plan->has_indicator)
		return OPERATION_UPSERT;

	operation = rules_operation(reader->batch->rules, row->tts_values[plan->ncolumns],
								row->tts_isnull[plan->ncolumns]);
	if (operation > OPERATION_IGNORE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				row->tts_isnull[plan->ncolumns]
					? errmsg("null DML indicator for %s", describe_row(reader))
					: errmsg("unknown DML indicator \"%s\" for %s",
							 describe_value(row, plan->ncolumns), describe_row(reader)),
				errhint("List it under \"upsert\", \"delete\" or \"ignore\" in the option "
						"\"operations\"."));
	if (operation == OPERATION_DELETE && plan->nkeys == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is a delete, but there is no key", describe_row(reader)),
				errhint("Name a key, or list the indicator under \"ignore\" in the option "
						"\"operations\"."));
	return operation;
}

static void
report_null(const StageReader *reader, int index)
{
	const UpsertPlan *plan = reader->batch->plan;

	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			index < plan->nkeys ? errmsg("null value in %s", describe_row(reader))
								: errmsg("null version for %s", describe_row(reader)),
			errhint("Give column \"%s\" a value, or leave such rows out of the stage.",
					plan->columns[index].name));
}

static void
report_rounding(const StageReader *reader, int index)
{
	const UpsertColumn *column = &reader->batch->plan->columns[index];

	ereport(ERROR, errcode(ERRCODE_ERROR_IN_ASSIGNMENT),
			errmsg("column \"%s\" would round the value %s for %s", column->name,
				   describe_value(reader->row, index), describe_row(reader)),
			errdetail("Its type is %s, and keys and versions must be stored exactly.",
					  format_type_with_typemod(column->type, column->typmod)),
			errhint("Give the target's column a more precise type."));
}

static void
cast_column(StageReader *reader, int index)
{
	TupleTableSlot *change = reader->change;
	bool exact;

	if (change->tts_isnull[index] && reader->batch->plan->partial)
		return;

	reader->casting = index;
	exact = column_cast_apply(reader->casts[index], &change->tts_values[index],
							  &change->tts_isnull[index]);
	reader->casting = -1;
	if (!exact)
		report_rounding(reader, index);
}

static void
make_change(StageReader *reader, Operation operation)
{
	const UpsertPlan *plan = reader->batch->plan;
	TupleTableSlot *change = ExecClearTuple(reader->change);
	int nrequired = plan->nkeys + plan->nversions;
	int nused = operation == OPERATION_DELETE ? nrequired : plan->ncolumns;

	for (int i = 0; i < plan->ncolumns; i++)
	{
		change->tts_values[i] = reader->row->tts_values[i];
		change->tts_isnull[i] = reader->row->tts_isnull[i] || i >= nused;
		if (reader->casts[i] != NULL && i < nused && !(i < nrequired && change->tts_isnull[i]))
			cast_column(reader, i);
		if (i < nrequired && change->tts_isnull[i])
			report_null(reader, i);
	}
	change_complete(plan, change, operation, reader->position);
}

static void
keep_change(Batch *batch, TupleTableSlot *change)
{
	bounds_add(batch->bounds, change);
	changes_add(batch->changes, change);
}

static void
keep_unclaimed_changes(Batch *batch)
{
	TupleTableSlot *change;

	while ((change = known_rows_next_unclaimed(batch->known, &batch->counts[OUTCOME_UNCHANGED])))
		keep_change(batch, change);
}

static void
take_stage_row(TupleTableSlot *row, void *arg)
{
	StageReader *reader = arg;
	Batch *batch = reader->batch;
	Operation operation;

	reader->row = row;
	reader->position++;
	operation = read_operation(reader);
	if (operation == OPERATION_IGNORE)
	{
		batch->counts[OUTCOME_IGNORED]++;
		return;
	}

	make_change(reader, operation);
	if (batch->known != NULL)
	{
		if (known_rows_offer(batch->known, reader->change))
			keep_unclaimed_changes(batch);
		return;
	}

	keep_change(batch, reader->change);
	if (batch->changes->count == MIN_LARGE_BATCH && !batch->locks_rows)
		batch->known = known_rows_read(batch->changes, reader->query);
}

void
read_stage(Batch *batch, const UpsertQuery *stage)
{
	const UpsertPlan *plan = batch->plan;
	StageReader reader = {batch, stage, palloc(plan->ncolumns * sizeof(ColumnCast *)),
						  .casting = -1};
	ErrorContextCallback context = {error_context_stack, cast_error_context, &reader};

	for (int i = 0; i < plan->ncolumns; i++)
		reader.casts[i] = column_cast_create(plan, i, TupleDescAttr(stage->columns, i));
	if (plan->has_indicator)
		query_expect(stage, plan->ncolumns, TEXTOID);
	reader.change = MakeSingleTupleTableSlot(batch->changes->type, &TTSOpsVirtual);

	error_context_stack = &context;
	query_run(stage, take_stage_row, &reader);
	error_context_stack = context.previous;

	if (batch->known != NULL)
	{
		keep_unclaimed_changes(batch);
		known_rows_bound_unclaimed(batch->known, batch->bounds);
	}
}
