/*
 * table_writer.c
 *	  Inserting rows with every check that COPY FROM makes: rights, defaults and the statement.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "guard.h"
#include "schema/column.h"
#include "write/direct_insert.h"
#include "write/sql_insert.h"
#include "write/table_writer.h"

typedef struct ColumnDefault
{
	int index;
	bool is_supplied; /* so that only a NULL is replaced */
	ExprState *value;
} ColumnDefault;

struct TableWriter
{
	Relation target;
	List *attnums;
	ParseState *range_table;
	MemoryContext context;
	ExprContext *row_context;
	TupleTableSlot *slot;
	List *defaults;
	bool may_batch;
	int64 line; /* of the row in hand */
	uint64 count;

	/* One of the two. */
	DirectInsert *direct;
	SqlInsert *sql;
};

typedef struct Attempt
{
	TableWriter writer;
	const NumberedRow *rows;
	int count;
} Attempt;

/* Returns the range table, which also tells constraint errors what the caller may see. */
ParseState *
table_writer_check_rights(Relation target, List *attnums)
{
	ParseState *state = make_parsestate(NULL);
	ParseNamespaceItem *entry =
		addRangeTableEntryForRelation(state, target, RowExclusiveLock, NULL, false, false);
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, attnums)
		columns = bms_add_member(columns, lfirst_int(cell) - FirstLowInvalidHeapAttributeNumber);
	require_rights(entry, ACL_INSERT, columns, NULL);
	if (!has_required_rights(state, false))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to insert into %s", RelationGetRelationName(target)),
				errhint("Run GRANT INSERT ON %s TO %s.", sql_table_name(target),
						quote_identifier(GetUserNameFromId(GetUserId(), false))));

	if (!target->rd_islocaltemp)
		PreventCommandIfReadOnly("a load");
	PreventCommandIfParallelMode("a load");
	return state;
}

static void
prepare_defaults(TableWriter *writer, int flags)
{
	TupleDesc descriptor = RelationGetDescr(writer->target);

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		bool is_supplied = list_member_int(writer->attnums, i + 1);
		ColumnDefault *column;
		Expr *value;

		/* An INSERT fills the columns that it does not list by itself. */
		if (attribute->attisdropped || attribute->attgenerated ||
			(is_supplied ? !(flags & WRITER_NULLS_TAKE_DEFAULTS) : writer->sql != NULL))
			continue;
		value = column_default(writer->target, i + 1);
		if (value == NULL)
			continue;

		column = palloc(sizeof(ColumnDefault));
		*column = (ColumnDefault){i, is_supplied, ExecInitExpr(value, NULL)};
		writer->defaults = lappend(writer->defaults, column);

		/* Such a default may look at the rows before it. */
		if (contain_volatile_functions_not_nextval((Node *) value))
			writer->may_batch = false;
	}
}

TableWriter *
table_writer_begin(Relation target, List *attnums, int flags)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse writer", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	TableWriter *writer = palloc0(sizeof(TableWriter));

	writer->target = target;
	writer->attnums = list_copy(attnums);
	writer->context = context;
	writer->range_table = table_writer_check_rights(target, attnums);
	writer->row_context = CreateStandaloneExprContext();
	writer->slot = MakeSingleTupleTableSlot(RelationGetDescr(target), &TTSOpsVirtual);
	writer->may_batch = true;

	if (sql_insert_is_needed(target, attnums))
		writer->sql = sql_insert_begin(target, writer->attnums, &writer->line);
	prepare_defaults(writer, flags);
	if (writer->sql == NULL)
		writer->direct =
			direct_insert_begin(writer->range_table, writer->may_batch, &writer->line, NULL);
	MemoryContextSwitchTo(caller);
	return writer;
}

static void
add_line_to_error(void *argument)
{
	const TableWriter *writer = argument;

	if (writer->line > 0)
		errcontext("CSV line %lld", (long long) writer->line);
}

static inline ErrorContextCallback
line_callback(TableWriter *writer)
{
	return (ErrorContextCallback){error_context_stack, add_line_to_error, writer};
}

static inline void
write_row(TableWriter *writer, const Datum *values, const bool *nulls, int64 line)
{
	TupleTableSlot *slot = ExecClearTuple(writer->slot);
	int width = slot->tts_tupleDescriptor->natts;
	ListCell *cell;

	memcpy(slot->tts_values, values, width * sizeof(Datum));
	memcpy(slot->tts_isnull, nulls, width * sizeof(bool));
	writer->line = line;
	if (writer->defaults != NIL)
		ResetExprContext(writer->row_context);
	foreach (cell, writer->defaults)
	{
		const ColumnDefault *column = lfirst(cell);

		if (!column->is_supplied || slot->tts_isnull[column->index])
			slot->tts_values[column->index] = ExecEvalExprSwitchContext(
				column->value, writer->row_context, &slot->tts_isnull[column->index]);
	}
	ExecStoreVirtualTuple(slot);

	if (writer->direct != NULL)
		direct_insert_row(writer->direct, slot);
	else
		sql_insert_row(writer->sql, slot);
	writer->line = 0;
}

void
table_writer_put(TableWriter *writer, const Datum *values, const bool *nulls, int64 line)
{
	ErrorContextCallback callback = line_callback(writer);

	error_context_stack = &callback;
	write_row(writer, values, nulls, line);
	error_context_stack = callback.previous;
}

static void
finish_insert(TableWriter *writer)
{
	writer->count +=
		writer->direct != NULL ? direct_insert_end(writer->direct) : sql_insert_end(writer->sql);
	CommandCounterIncrement();
}

uint64
table_writer_end(TableWriter *writer)
{
	ErrorContextCallback callback = line_callback(writer);
	uint64 count;

	/* After attempts, each a statement, an empty one is not due. */
	error_context_stack = &callback;
	if (writer->sql != NULL && writer->count > 0)
		sql_insert_discard(writer->sql);
	else
		finish_insert(writer);
	error_context_stack = callback.previous;

	count = writer->count;
	ExecDropSingleTupleTableSlot(writer->slot);
	FreeExprContext(writer->row_context, true);
	MemoryContextDelete(writer->context);
	return count;
}

/* Each attempt through INSERT is a statement, and a trigger before each could undo the last. */
bool
table_writer_can_try(const TableWriter *writer)
{
	const TriggerDesc *triggers = writer->target->trigdesc;

	return writer->direct != NULL || triggers == NULL || !triggers->trig_insert_before_statement;
}

/* What a subtransaction opens ends with it, so each attempt has an insert of its own. */
static void
run_attempt(void *argument)
{
	Attempt *attempt = argument;
	TableWriter *writer = &attempt->writer;

	if (writer->direct != NULL)
		writer->direct = direct_insert_begin(writer->range_table, writer->may_batch, &writer->line,
											 writer->direct);
	else
		writer->sql = sql_insert_begin(writer->target, writer->attnums, &writer->line);

	for (const NumberedRow *row = attempt->rows; row < attempt->rows + attempt->count; row++)
		write_row(writer, row->values, row->nulls, row->line);
	finish_insert(writer);
}

ErrorData *
table_writer_try(TableWriter *writer, const NumberedRow *rows, int count, int64 *line)
{
	Attempt attempt = {*writer, rows, count};
	ErrorData *error = guard_call(run_attempt, &attempt);

	*line = attempt.writer.line;
	if (error == NULL)
		writer->count = attempt.writer.count;
	if (writer->direct != NULL)
		direct_insert_settle_part(writer->direct, error == NULL);
	return error;
}
