/*
 * query.c
 *	  The query that a bulk write takes its rows from.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"

#include "bulk/query.h"
#include "bulk/row_builder.h"

PG_FUNCTION_INFO_V1(csvparse_describe_query);

typedef struct BatchReceiver
{
	DestReceiver receiver;
	BatchQueue *queue;
	RowBuilder *builder;
	bool was_read_only;
} BatchReceiver;

static void
refuse_source(const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("source must be a table, a view or one read-only query"),
			errdetail("%s", reason),
			errhint("Statements that write belong in the options \"before\" and \"after\"."));
}

/* Makes an error's position refer to the query, not to the CALL that holds it. */
static void
query_position_context(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

static Query *
analyze_source(char *sql)
{
	ErrorContextCallback context = {error_context_stack, query_position_context, sql};
	List *statements;
	RawStmt *statement;
	Query *query;

	error_context_stack = &context;
	statements = pg_parse_query(sql);
	if (list_length(statements) != 1)
		refuse_source(psprintf("It has %d statements.", list_length(statements)));

	statement = linitial_node(RawStmt, statements);
	if (!IsA(statement->stmt, SelectStmt))
		refuse_source(psprintf("Its command is %s.", CreateCommandName(statement->stmt)));
	query = parse_analyze_fixedparams(statement, sql, NULL, 0, NULL);
	if (query->commandType != CMD_SELECT || query->hasModifyingCTE || query->hasForUpdate)
		refuse_source("It writes or locks rows.");
	error_context_stack = context.previous;

	if (statement->stmt_len > 0)
		sql[statement->stmt_location + statement->stmt_len] = '\0';
	memset(sql, ' ', strspn(sql, " \t\r\n;"));
	return query;
}

/* Returns a query's text without its semicolon and the names of its columns. Runs nothing. */
Datum
csvparse_describe_query(PG_FUNCTION_ARGS)
{
	char *sql = text_to_cstring(PG_GETARG_TEXT_PP(0));
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	TupleDesc columns = ExecCleanTypeFromTL(analyze_source(sql)->targetList);
	TupleDesc result;
	Datum values[2];
	bool nulls[2] = {false, false};

	for (int i = 0; i < columns->natts; i++)
		accumArrayResult(names, CStringGetTextDatum(SPI_fname(columns, i + 1)), false, TEXTOID,
						 CurrentMemoryContext);

	get_call_result_type(fcinfo, NULL, &result);
	values[0] = CStringGetTextDatum(sql);
	values[1] = makeArrayResult(names, CurrentMemoryContext);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), values, nulls));
}

static void
start_receiving(DestReceiver *receiver, int operation, TupleDesc columns)
{
	BatchReceiver *self = (BatchReceiver *) receiver;

	self->builder = row_builder_begin(self->queue->job, columns);
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	BatchReceiver *self = (BatchReceiver *) receiver;

	/* The query may not write, but a default may, by drawing on a sequence. */
	XactReadOnly = self->was_read_only;
	row_builder_add(self->builder, slot, self->queue);
	XactReadOnly = true;
	return true;
}

static void
stop_receiving(DestReceiver *receiver)
{
	row_builder_end(((BatchReceiver *) receiver)->builder);
}

static void
read_only_context(void *argument)
{
	BatchReceiver *self = argument;

	if (geterrcode() == ERRCODE_READ_ONLY_SQL_TRANSACTION && !self->was_read_only)
		errhint("The source of a bulk write may only read. Statements that write belong in the "
				"options \"before\" and \"after\".");
}

/* Runs the query once, to its end. The caller is connected to SPI. */
void
query_fill_batches(const char *sql, ParamExternData parameter, BatchQueue *queue)
{
	BatchReceiver receiver = {
		.receiver = {receive_row, start_receiving, stop_receiving, .mydest = DestTuplestore},
		.queue = queue,
		.was_read_only = XactReadOnly,
	};
	ErrorContextCallback context = {error_context_stack, read_only_context, &receiver};
	SPIExecuteOptions options = {
		.params = makeParamList(1),
		.dest = &receiver.receiver,
		.must_return_tuples = true,
	};
	SPIPlanPtr plan;

	/* Unlike SPI_execute, this makes no parallel plan, under which sequences are out of reach. */
	plan = SPI_prepare(sql, 1, &parameter.ptype);
	options.params->params[0] = parameter;

	/* Only this stops a function in the query from writing. An abort restores the flag. */
	XactReadOnly = true;
	error_context_stack = &context;
	SPI_execute_plan_extended(plan, &options);
	error_context_stack = context.previous;
	XactReadOnly = receiver.was_read_only;

	batch_queue_complete(queue);
}
