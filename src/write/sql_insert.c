/*
 * sql_insert.c
 *	  Inserting rows with one INSERT statement, where only that can serve.
 *
 * The rows wait in a tuplestore, which the statement reads as a named relation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "write/sql_insert.h"

PG_FUNCTION_INFO_V1(csvparse_at_line);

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

/* Where the innermost running statement reports its line. */
static int64 *running_line;

/* The statement's filter, which tells its errors the line. A last row, of line 0, clears that. */
Datum
csvparse_at_line(PG_FUNCTION_ARGS)
{
	if (running_line != NULL)
		*running_line = PG_GETARG_INT64(0);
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
	ListCell *cell;

	initStringInfo(&columns);
	initStringInfo(&values);
	foreach (cell, insert->attnums)
	{
		int index = foreach_current_index(cell);
		char *name = get_attname(RelationGetRelid(insert->target), lfirst_int(cell), false);

		appendStringInfo(&columns, "%s%s%s", index == 0 ? "(" : ", ", quote_identifier(name),
						 lnext(insert->attnums, cell) == NULL ? ")" : "");
		appendStringInfo(&values, "%svalue%d", index == 0 ? "" : ", ", index + 1);
	}
	return psprintf("INSERT INTO %s %s OVERRIDING SYSTEM VALUE "
					"SELECT %s FROM csv_rows WHERE csvparse_internal.at_line(line)",
					sql_table_name(insert->target), columns.data, values.data);
}

/* Connects to SPI, which the caller is to finish. */
static SPIPlanPtr
prepare_statement(SqlInsert *insert)
{
	EphemeralNamedRelation rows = palloc0(sizeof(EphemeralNamedRelationData));
	SPIPlanPtr plan;

	rows->md = (EphemeralNamedRelationMetadataData){"csv_rows", InvalidOid, insert->descriptor,
													ENR_NAMED_TUPLESTORE,
													tuplestore_tuple_count(insert->rows)};
	rows->reldata = insert->rows;
	SPI_connect();
	SPI_register_relation(rows);
	plan = SPI_prepare(statement_text(insert), 0, NULL);
	if (plan == NULL)
		elog(ERROR, "could not prepare INSERT: %s", SPI_result_code_string(SPI_result));
	return plan;
}

uint64
sql_insert_end(SqlInsert *insert)
{
	int64 *outer_line = running_line;
	uint64 count;

	memset(insert->nulls, true, list_length(insert->attnums));
	store_row(insert, 0);

	running_line = insert->line;
	PG_TRY();
	{
		SPI_execute_plan(prepare_statement(insert), NULL, NULL, false, 0);
	}
	PG_FINALLY();
	{
		running_line = outer_line;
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
