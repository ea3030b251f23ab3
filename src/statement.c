/*
 * statement.c
 *	  Running one SQL statement, with each row handed over as the executor makes it.
 *
 * SPI would tie a statement to a connection, and would add its text to the context of every error
 * that the handler raises.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "statement.h"

struct Statement
{
	MemoryContext context;
	const char *sql;
	ParamListInfo parameters;
	List *queries; /* more than one if a rule has added some */
	List *plans;
};

typedef struct SlotReceiver
{
	DestReceiver base;
	SlotHandler *handler;
	void *argument;
	MemoryContext row_context;
} SlotReceiver;

void
set_parameter(ParamListInfo parameters, int index, Oid type, Datum value, bool isnull)
{
	parameters->params[index] = (ParamExternData){value, isnull, PARAM_FLAG_CONST, type};
}

/* One that sees what was done before it, like that of any statement. The caller pops it. */
void
push_statement_snapshot(void)
{
	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
}

Statement *
statement_prepare(const char *sql, ParamListInfo parameters)
{
	Statement *statement = palloc0(sizeof(Statement));

	*statement = (Statement){CurrentMemoryContext, sql, parameters ? parameters : makeParamList(0)};
	statement->queries = pg_analyze_and_rewrite_withcb(linitial_node(RawStmt, pg_parse_query(sql)),
													   sql, statement->parameters->parserSetup,
													   statement->parameters->parserSetupArg, NULL);
	return statement;
}

/* Handlers take values by their types, which a second look at the catalog must not have changed. */
void
statement_expect(Statement *statement, int column, Oid type)
{
	TupleDesc columns = ExecCleanTypeFromTL(llast_node(Query, statement->queries)->targetList);

	if (column >= columns->natts || TupleDescAttr(columns, column)->atttypid != type)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column %d of a query has changed its type", column + 1));
	FreeTupleDesc(columns);
}

/* The plan is never parallel: handlers write, and count on the order of rows. */
static List *
plans_of(Statement *statement)
{
	MemoryContext caller = MemoryContextSwitchTo(statement->context);

	if (statement->plans == NIL)
		statement->plans =
			pg_plan_queries(statement->queries, statement->sql, 0, statement->parameters);
	MemoryContextSwitchTo(caller);
	return statement->plans;
}

/* NULL if a rule has left nothing to do. */
PlannedStmt *
statement_plan(Statement *statement)
{
	return plans_of(statement) != NIL ? llast_node(PlannedStmt, statement->plans) : NULL;
}

double
statement_estimate(Statement *statement)
{
	return statement_plan(statement)->planTree->plan_rows;
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *self)
{
	SlotReceiver *receiver = (SlotReceiver *) self;
	MemoryContext caller = MemoryContextSwitchTo(receiver->row_context);

	slot_getallattrs(row);
	receiver->handler(row, receiver->argument);
	MemoryContextSwitchTo(caller);
	if (!receiver->row_context->isReset)
		MemoryContextReset(receiver->row_context);
	return true;
}

static uint64
execute_plan(const Statement *statement, PlannedStmt *plan, DestReceiver *receiver)
{
	QueryDesc *query = CreateQueryDesc(plan, statement->sql, GetActiveSnapshot(), InvalidSnapshot,
									   receiver, statement->parameters, NULL, 0);
	uint64 count;

	ExecutorStart(query, 0);
	run_executor(query);
	count = query->estate->es_processed;
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
	return count;
}

/* Returns the number of rows. The handler may be NULL. */
uint64
statement_run(Statement *statement, Snapshot snapshot, SlotHandler *handler, void *argument)
{
	SlotReceiver receiver = {*None_Receiver, handler, argument};
	uint64 count = 0;
	ListCell *cell;

	receiver.base.mydest = DestTuplestore;
	if (handler != NULL)
		receiver.base.receiveSlot = receive_row;
	receiver.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse row", ALLOCSET_DEFAULT_SIZES);
	if (snapshot != NULL)
		PushCopiedSnapshot(snapshot);
	else
		push_statement_snapshot();

	foreach (cell, plans_of(statement))
	{
		PlannedStmt *plan = lfirst(cell);

		/* Each query that a rule has added sees the work of those before it. */
		if (foreach_current_index(cell) > 0)
		{
			CommandCounterIncrement();
			UpdateActiveSnapshotCommandId();
		}
		if (plan->utilityStmt != NULL)
			ProcessUtility(plan, statement->sql, true, PROCESS_UTILITY_QUERY, NULL, NULL,
						   None_Receiver, NULL);
		else if (plan->canSetTag)
			count = execute_plan(statement, plan, &receiver.base);
		else
			execute_plan(statement, plan, None_Receiver);
	}

	PopActiveSnapshot();
	MemoryContextDelete(receiver.row_context);
	CommandCounterIncrement();
	return count;
}

void
run_utility(const char *sql)
{
	SPI_connect();
	if (SPI_execute(sql, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", sql);
	SPI_finish();
}

char *
slot_value_text(TupleTableSlot *row, int index, const char *if_null)
{
	Oid output;
	bool is_varlena;

	if (row->tts_isnull[index])
		return pstrdup(if_null);
	getTypeOutputInfo(TupleDescAttr(row->tts_tupleDescriptor, index)->atttypid, &output,
					  &is_varlena);
	return OidOutputFunctionCall(output, row->tts_values[index]);
}
