/*
 * apply.c
 *	  One attempt to apply a stage. sql/upsert/apply.sql decides whether it stands.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "upsert/batch.h"
#include "upsert/target_index.h"

PG_FUNCTION_INFO_V1(csvparse_apply_changes);

static UpsertQuery *
prepare_stage_query(FunctionCallInfo fcinfo)
{
	ParamListInfo parameters = makeParamList(2);
	Oid source_type = get_fn_expr_argtype(fcinfo->flinfo, 2);

	set_parameter(parameters, 0, source_type, PG_GETARG_DATUM(2), PG_ARGISNULL(2));
	set_parameter(parameters, 1, JSONBOID, PG_GETARG_DATUM(3), PG_ARGISNULL(3));

	/* The planner copies constants, and this may be a whole file. */
	parameters->params[0].pflags = 0;
	return query_prepare(text_to_cstring(PG_GETARG_TEXT_PP(1)), parameters);
}

static void
apply_changes(Batch *batch)
{
	UpsertQuery *lock;

	batch->bound_values = bounds_parameters(batch->bounds);
	lock = batch->locks_rows ? bounded_query(batch, "row_locks", bounds_kind(batch->bounds)) : NULL;
	if (lock != NULL)
		query_run(lock, NULL, NULL);

	batch->key_index = find_key_index(batch->plan);
	judge_changes(batch);
	if (batch->key_index != NULL)
		index_close(batch->key_index, NoLock);
}

static Datum
make_tally(FunctionCallInfo fcinfo, const Batch *batch)
{
	Datum values[NUM_OUTCOMES + 2];
	bool nulls[NUM_OUTCOMES + 2] = {0};
	TupleDesc type;

	for (Outcome outcome = 0; outcome < NUM_OUTCOMES; outcome++)
		values[outcome] = Int64GetDatum(batch->counts[outcome]);
	values[NUM_OUTCOMES] = Int64GetDatum(batch->unwritten);
	values[NUM_OUTCOMES + 1] =
		CStringGetTextDatum(batch->unwritten_key ? batch->unwritten_key : "");

	get_call_result_type(fcinfo, NULL, &type);
	return PointerGetDatum(SPI_returntuple(heap_form_tuple(type, values, nulls), type));
}

Datum
csvparse_apply_changes(PG_FUNCTION_ARGS)
{
	Batch batch = {0};
	UpsertQuery *stage;
	Datum tally;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();

	SPI_connect();
	batch.plan = plan_open(PG_GETARG_HEAPTUPLEHEADER(0));
	stage = prepare_stage_query(fcinfo);
	plan_describe_columns(batch.plan, stage->columns);
	batch.locks_rows = !PG_ARGISNULL(4) && PG_GETARG_BOOL(4);
	batch.rules = rules_create(batch.plan);
	batch.bounds = bounds_create(batch.plan);
	batch.changes = changes_begin(batch.plan);

	read_stage(&batch, stage);
	if (batch.changes->count > 0)
		apply_changes(&batch);

	if (batch.known != NULL)
		known_rows_end(batch.known);
	changes_end(batch.changes);
	plan_close(batch.plan);
	tally = make_tally(fcinfo, &batch);
	SPI_finish();
	return tally;
}
