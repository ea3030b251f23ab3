/*
 * reject_table.c
 *	  The table that takes a load's bad records.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "load/reject_table.h"
#include "write/sql_insert.h"
#include "write/table_writer.h"

#define MAX_PENDING_SIZE (1024 * 1024)

/* Users keep these tables, so a later release may add columns but must do with these. */
static const struct
{
	const char *name;
	Oid type;
} columns[] = {
	{"line", INT8OID},
	{"column_name", TEXTOID},
	{"sql_error_code", TEXTOID},
	{"message", TEXTOID},
	{"raw", TEXTOID},
	{"target", TEXTOID},
	{"source", TEXTOID},
	{"rejected_at", TIMESTAMPTZOID},
};

/* Rows wait, because the statement that writes them must not overlap the load's own. */
struct RejectTable
{
	Relation table;
	List *attnums;
	Datum target;
	Datum source;
	MemoryContext pending_context;
	List *pending;
};

static void
create_table(RangeVar *name)
{
	StringInfoData statement;

	initStringInfo(&statement);
	appendStringInfo(&statement, "CREATE TABLE %s ",
					 quote_qualified_identifier(name->schemaname, name->relname));
	for (int i = 0; i < lengthof(columns); i++)
		appendStringInfo(&statement, "%s%s %s", i == 0 ? "(" : ", ", columns[i].name,
						 format_type_be(columns[i].type));
	appendStringInfoChar(&statement, ')');

	SPI_connect();
	SPI_execute(statement.data, false, 0);
	SPI_finish();
}

static List *
find_columns(Relation table)
{
	List *attnums = NIL;

	for (int i = 0; i < lengthof(columns); i++)
	{
		AttrNumber attnum = get_attnum(RelationGetRelid(table), columns[i].name);

		if (attnum <= 0 || get_atttype(RelationGetRelid(table), attnum) != columns[i].type)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("%s is not a reject table", RelationGetRelationName(table)),
					errdetail("It has no column \"%s\" of type %s.", columns[i].name,
							  format_type_be(columns[i].type)),
					errhint("Name a table that does not exist yet, and it will be created."));
		attnums = lappend_int(attnums, attnum);
	}
	return attnums;
}

static void
write_pending(RejectTable *rejects)
{
	MemoryContext caller = MemoryContextSwitchTo(rejects->pending_context);
	int width = RelationGetDescr(rejects->table)->natts;
	TableWriter *writer = table_writer_begin(rejects->table, rejects->attnums, 0);
	Datum *values = palloc0(width * sizeof(Datum));
	bool *nulls = memset(palloc(width), true, width);
	ListCell *cell;

	foreach (cell, rejects->pending)
	{
		const NullableDatum *row = lfirst(cell);

		for (int i = 0; i < lengthof(columns); i++)
		{
			values[list_nth_int(rejects->attnums, i) - 1] = row[i].value;
			nulls[list_nth_int(rejects->attnums, i) - 1] = row[i].isnull;
		}
		table_writer_put(writer, values, nulls, 0);
	}
	table_writer_end(writer);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(rejects->pending_context);
	rejects->pending = NIL;
}

RejectTable *
reject_table_open(const char *name, Relation target, const char *source)
{
	RangeVar *variable = makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name)));
	RejectTable *rejects = palloc0(sizeof(RejectTable));

	if (!OidIsValid(RangeVarGetRelid(variable, RowExclusiveLock, true)))
		create_table(variable);
	rejects->table = table_openrv(variable, RowExclusiveLock);
	if (rejects->table == target)
		option_reject(OPT_REJECT_TABLE, "It must be another table than the target.");

	rejects->attnums = find_columns(rejects->table);
	rejects->target = CStringGetTextDatum(sql_table_name(target));
	rejects->source = CStringGetTextDatum(source);
	rejects->pending_context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse rejects", ALLOCSET_DEFAULT_SIZES);

	/* So that missing rights show now, and not at the first bad record. */
	table_writer_check_rights(rejects->table, rejects->attnums);
	return rejects;
}

void
reject_table_add(void *argument, const Fault *fault, const char *raw)
{
	RejectTable *rejects = argument;
	MemoryContext caller = MemoryContextSwitchTo(rejects->pending_context);
	NullableDatum *row = palloc0(lengthof(columns) * sizeof(NullableDatum));

	fault_to_columns(fault, raw, row);
	row[FAULT_COLUMNS].value = rejects->target;
	row[FAULT_COLUMNS + 1].value = rejects->source;
	row[FAULT_COLUMNS + 2].value = TimestampTzGetDatum(GetCurrentStatementStartTimestamp());
	rejects->pending = lappend(rejects->pending, row);
	MemoryContextSwitchTo(caller);

	if (MemoryContextMemAllocated(rejects->pending_context, false) > MAX_PENDING_SIZE)
		write_pending(rejects);
}

void
reject_table_close(RejectTable *rejects)
{
	if (rejects->pending != NIL)
		write_pending(rejects);
	table_close(rejects->table, NoLock);
}
