/*
 * sql_insert.c
 *	  Inserting rows with one INSERT statement, where only that can serve.
 *
 * The rows wait in a tuplestore, which the statement reads through a function. Citus could not
 * read it as a named relation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "write/sql_insert.h"

PG_FUNCTION_INFO_V1(csvparse_at_line);
PG_FUNCTION_INFO_V1(csvparse_waiting_rows);

struct SqlInsert
{
	Relation target;
	List *attnums;
	TupleDesc descriptor; /* the supplied columns, then the line */
	Tuplestorestate *rows;
	Datum *values;
	bool *nulls;
	int64 *line;
};

/* The innermost insert whose statement is running. */
static SqlInsert *running;

/* A copy, because the executor disposes of it, and a rule may ask for it again. */
Datum
csvparse_waiting_rows(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext caller;
	TupleTableSlot *row;

	InitMaterializedSRF(fcinfo, 0);
	if (running == NULL)
		return (Datum) 0;

	/* The executor checks this against the statement's column definitions. */
	caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
	result->setDesc = CreateTupleDescCopy(running->descriptor);
	MemoryContextSwitchTo(caller);

	row = MakeSingleTupleTableSlot(running->descriptor, &TTSOpsMinimalTuple);
	tuplestore_rescan(running->rows);
	while (tuplestore_gettupleslot(running->rows, true, false, row))
	{
		CHECK_FOR_INTERRUPTS();
		tuplestore_puttupleslot(result->setResult, row);
	}
	ExecDropSingleTupleTableSlot(row);
	return (Datum) 0;
}

/* The statement's filter, which tells its errors the line. A last row, of line 0, clears that. */
Datum
csvparse_at_line(PG_FUNCTION_ARGS)
{
	if (running != NULL)
		*running->line = PG_GETARG_INT64(0);
	PG_RETURN_BOOL(PG_GETARG_INT64(0) != 0);
}

char *
sql_table_name(Relation table)
{
	return quote_qualified_identifier(get_namespace_name_or_temp(RelationGetNamespace(table)),
									  RelationGetRelationName(table));
}

SqlInsert *
sql_insert_begin(Relation target, List *attnums, int64 *line)
{
	SqlInsert *insert = palloc(sizeof(SqlInsert));
	int width = list_length(attnums) + 1;
	ListCell *cell;

	*insert = (SqlInsert){target,
						  attnums,
						  CreateTemplateTupleDesc(width),
						  tuplestore_begin_heap(false, false, work_mem),
						  palloc(width * sizeof(Datum)),
						  palloc0(width * sizeof(bool)),
						  line};
	foreach (cell, attnums)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(target), lfirst_int(cell) - 1);
		int position = foreach_current_index(cell) + 1;

		TupleDescInitEntry(insert->descriptor, position, psprintf("value%d", position),
						   column->atttypid, column->atttypmod, 0);
	}
	TupleDescInitEntry(insert->descriptor, width, "line", INT8OID, -1, 0);
	return insert;
}

static void
store_row(SqlInsert *insert, int64 line)
{
	insert->values[list_length(insert->attnums)] = Int64GetDatum(line);
	tuplestore_putvalues(insert->rows, insert->descriptor, insert->values, insert->nulls);
}

void
sql_insert_row(SqlInsert *insert, TupleTableSlot *slot)
{
	ListCell *cell;

	foreach (cell, insert->attnums)
	{
		insert->values[foreach_current_index(cell)] = slot->tts_values[lfirst_int(cell) - 1];
		insert->nulls[foreach_current_index(cell)] = slot->tts_isnull[lfirst_int(cell) - 1];
	}
	store_row(insert, *insert->line > 0 ? *insert->line : -1);
}

static char *
statement_text(const SqlInsert *insert)
{
	StringInfoData columns;
	StringInfoData values;
	StringInfoData types;
	ListCell *cell;

	initStringInfo(&columns);
	initStringInfo(&values);
	initStringInfo(&types);
	foreach (cell, insert->attnums)
	{
		int index = foreach_current_index(cell);
		Form_pg_attribute value = TupleDescAttr(insert->descriptor, index);
		char *name = get_attname(RelationGetRelid(insert->target), lfirst_int(cell), false);

		appendStringInfo(&columns, "%s%s%s", index == 0 ? "(" : ", ", quote_identifier(name),
						 lnext(insert->attnums, cell) == NULL ? ")" : "");
		appendStringInfo(&values, "%svalue%d", index == 0 ? "" : ", ", index + 1);
		appendStringInfo(
			&types, "value%d %s, ", index + 1,
			format_type_extended(value->atttypid, value->atttypmod,
								 FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
	}
	return psprintf("INSERT INTO %s %s OVERRIDING SYSTEM VALUE "
					"SELECT %s FROM csvparse_internal.waiting_rows() AS (%sline bigint) "
					"WHERE csvparse_internal.at_line(line)",
					sql_table_name(insert->target), columns.data, values.data, types.data);
}

/* Connects to SPI, which the caller is to finish. */
static SPIPlanPtr
prepare_statement(SqlInsert *insert)
{
	SPIPlanPtr plan;

	SPI_connect();
	plan = SPI_prepare(statement_text(insert), 0, NULL);
	if (plan == NULL)
		elog(ERROR, "could not prepare INSERT: %s", SPI_result_code_string(SPI_result));
	return plan;
}

uint64
sql_insert_end(SqlInsert *insert)
{
	SqlInsert *outer = running;
	uint64 count;

	memset(insert->nulls, true, list_length(insert->attnums));
	store_row(insert, 0);

	running = insert;
	PG_TRY();
	{
		SPI_execute_plan(prepare_statement(insert), NULL, NULL, false, 0);
	}
	PG_FINALLY();
	{
		running = outer;
	}
	PG_END_TRY();

	count = SPI_processed;
	SPI_finish();
	sql_insert_discard(insert);
	return count;
}

void
sql_insert_discard(SqlInsert *insert)
{
	tuplestore_end(insert->rows);
}

/* Extensions such as Citus route a table's rows from a node of their own in the plan. */
static bool
is_routed_by_extension(Relation target, List *attnums)
{
	SqlInsert *insert = sql_insert_begin(target, attnums, NULL);
	CachedPlan *plans = SPI_plan_get_cached_plan(prepare_statement(insert));
	bool is_routed = false;
	ListCell *cell;

	foreach (cell, plans->stmt_list)
	{
		Plan *plan = lfirst_node(PlannedStmt, cell)->planTree;

		if (plan != NULL && IsA(plan, ModifyTable))
			plan = outerPlan(plan);
		is_routed |= plan != NULL && IsA(plan, CustomScan);
	}
	ReleaseCachedPlan(plans, NULL);
	SPI_finish();
	sql_insert_discard(insert);
	return is_routed;
}

bool
sql_insert_is_needed(Relation target, List *attnums)
{
	char kind = target->rd_rel->relkind;

	return (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		   check_enable_rls(RelationGetRelid(target), InvalidOid, false) == RLS_ENABLED ||
		   (planner_hook != NULL && is_routed_by_extension(target, attnums));
}
