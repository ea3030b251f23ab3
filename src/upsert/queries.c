/*
 * queries.c
 *	  Running a plan's SQL, with each row handed over as the executor makes it.
 *
 * The SQL runs with the caller's rights and search path, within the caller's SPI connection.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "upsert/queries.h"
#include "upsert/rules.h"

typedef struct RowReceiver
{
	DestReceiver base;
	const UpsertQuery *query;
	RowHandler handler;
	void *arg;
	MemoryContext row_context;
} RowReceiver;

/* The plan is never parallel: handlers run users' casts, and count on the stage's order. */
UpsertQuery *
query_prepare(const char *sql, ParamListInfo parameters)
{
	UpsertQuery *query = palloc(sizeof(UpsertQuery));
	SPIPrepareOptions options = {parameters->parserSetup, parameters->parserSetupArg};
	List *sources;

	query->parameters = parameters;
	query->prepared = SPI_prepare_extended(sql, &options);
	sources = query->prepared ? SPI_plan_get_plan_sources(query->prepared) : NIL;
	if (sources == NIL)
		elog(ERROR, "upsert plan lacks a statement");

	query->columns = ((CachedPlanSource *) llast(sources))->resultDesc;
	query->columns =
		query->columns ? CreateTupleDescCopy(query->columns) : CreateTemplateTupleDesc(0);
	return query;
}

static void
expect_type(TupleDesc columns, int index, Oid type)
{
	if (index >= columns->natts || getBaseType(TupleDescAttr(columns, index)->atttypid) != type)
		elog(ERROR, "column %d of an upsert's query has an unexpected type", index + 1);
}

void
query_expect(const UpsertQuery *query, int index, Oid type)
{
	expect_type(query->columns, index, type);
}

/* The query starts with the plan's first columns. Any that the target lacks is never read. */
void
query_expect_columns(const UpsertQuery *query, const UpsertPlan *plan, int count)
{
	for (int i = 0; i < count; i++)
		if (plan->columns[i].attnum != 0)
			query_expect(query, i, plan->columns[i].type);
}

void
query_expect_held_row(const UpsertQuery *query, const UpsertPlan *plan)
{
	query_expect_columns(query, plan, plan->ncolumns);
	query_expect(query, HELD_SOFT_DELETED(plan), BOOLOID);
	query_expect(query, HELD_TABLE(plan), OIDOID);
	query_expect(query, HELD_ADDRESS(plan), TIDOID);
}

/* The number of rows that the planner expects. */
double
query_estimate(const UpsertQuery *query)
{
	CachedPlanSource *source = llast(SPI_plan_get_plan_sources(query->prepared));
	CachedPlan *plan = GetCachedPlan(source, query->parameters, NULL, NULL);
	const Plan *top =
		plan->stmt_list ? linitial_node(PlannedStmt, plan->stmt_list)->planTree : NULL;
	double rows = top != NULL ? top->plan_rows : 0;

	ReleaseCachedPlan(plan, NULL);
	return rows;
}

static void
receiver_start(DestReceiver *self, int operation, TupleDesc columns)
{
	TupleDesc prepared = ((RowReceiver *) self)->query->columns;

	for (int i = 0; i < prepared->natts; i++)
		expect_type(columns, i, getBaseType(TupleDescAttr(prepared, i)->atttypid));
}

static bool
receiver_take(TupleTableSlot *row, DestReceiver *self)
{
	RowReceiver *receiver = (RowReceiver *) self;
	MemoryContext caller;

	if (receiver->handler == NULL)
		return true;

	slot_getallattrs(row);
	caller = MemoryContextSwitchTo(receiver->row_context);
	receiver->handler(row, receiver->arg);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
receiver_end(DestReceiver *self)
{
}

/* With a snapshot, the query reads that; without, it runs as any statement of a procedure. */
void
query_run_as_of(const UpsertQuery *query, Snapshot snapshot, RowHandler handler, void *arg)
{
	RowReceiver receiver = {
		{receiver_take, receiver_start, receiver_end, receiver_end, DestTuplestore},
		query,
		handler,
		arg,
	};
	SPIExecuteOptions options = {query->parameters, snapshot != NULL, .dest = &receiver.base};
	int status;

	if (snapshot != NULL)
		PushActiveSnapshot(snapshot);
	receiver.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "upsert row", ALLOCSET_DEFAULT_SIZES);

	status = SPI_execute_plan_extended(query->prepared, &options);
	if (status < 0)
		elog(ERROR, "could not run an upsert's query: %s", SPI_result_code_string(status));

	MemoryContextDelete(receiver.row_context);
	if (snapshot != NULL)
		PopActiveSnapshot();
}

/* The handler, if any, runs in a memory context that lasts for one row. */
void
query_run(const UpsertQuery *query, RowHandler handler, void *arg)
{
	query_run_as_of(query, NULL, handler, arg);
}

static void
add_to_digest(TupleTableSlot *row, void *arg)
{
	uint64 hash = 1;

	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);
		uint32 value_hash = 0;

		if (!row->tts_isnull[i])
			value_hash = datum_image_hash(row->tts_values[i], column->attbyval, column->attlen);
		hash = hash_combine64(hash, hash_bytes_uint32_extended(value_hash, hash));
	}
	*(uint64 *) arg += hash;
}

/* Does the transaction's snapshot give the rows that a new one would? */
bool
query_sees_latest(const UpsertQuery *query)
{
	uint64 seen = 0;
	uint64 latest = 0;

	query_run_as_of(query, NULL, add_to_digest, &seen);
	query_run_as_of(query, GetLatestSnapshot(), add_to_digest, &latest);
	return seen == latest;
}
