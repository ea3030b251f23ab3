/*
 * row_writer.c
 *	  Updating and deleting rows at the addresses where the scan found them.
 *
 * This only spares the plan's write statement its second search of the target, and does as that
 * would for the tables that it accepts. A row that has changed since the scan is left alone.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "commands/trigger.h"
#include "executor/nodeModifyTable.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "upsert/row_writer.h"
#include "upsert/soft_delete.h"

/* The target, or one of its partitions. */
typedef struct Table
{
	Oid oid;
	ResultRelInfo *result;
	int *indexes; /* for each of the plan's columns, the table's, or -1 if it is not updated */
	TupleTableSlot *old_row;
	TupleTableSlot *new_row;
} Table;

struct RowWriter
{
	const UpsertPlan *plan;
	EState *estate;
	int ntables;
	Table *tables;
};

static bool
has_only_after_row_triggers(Relation table)
{
	const TriggerDesc *triggers = table->trigdesc;

	return triggers == NULL ||
		   !(triggers->trig_update_before_row || triggers->trig_delete_before_row ||
			 triggers->trig_update_before_statement || triggers->trig_delete_before_statement ||
			 triggers->trig_update_after_statement || triggers->trig_delete_after_statement ||
			 triggers->trig_update_old_table || triggers->trig_update_new_table ||
			 triggers->trig_delete_old_table);
}

/* A soft delete sets fewer columns than an update, which such a trigger could tell. */
static bool
has_column_triggers(Relation table)
{
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
		if (table->trigdesc->triggers[i].tgnattr > 0)
			return true;
	return false;
}

/* Partitions may number the mark's column otherwise, or be chosen by it. */
static bool
can_mark_rows(Relation target)
{
	return !target->rd_rel->relhassubclass && !has_column_triggers(target);
}

static bool
can_write_table(Relation target, Oid oid)
{
	Relation table;
	bool can;

	if (oid != RelationGetRelid(target) &&
		!(get_rel_relispartition(oid) &&
		  list_member_oid(get_partition_ancestors(oid), RelationGetRelid(target))))
		return false;

	table = table_open(oid, RowExclusiveLock);
	can = table->rd_rel->relkind == RELKIND_RELATION &&
		  table->rd_tableam == GetHeapamTableAmRoutine() && has_only_after_row_triggers(table);
	table_close(table, NoLock);
	return can;
}

static AclMode
rights_needed(const UpsertPlan *plan)
{
	AclMode rights = plan->has_indicator || plan->delete_missing ? ACL_DELETE : 0;

	if (plan->soft_delete.attnum != 0)
		return ACL_UPDATE;
	for (int i = 0; i < plan->ncolumns; i++)
		if (plan->columns[i].updatable)
			rights |= ACL_UPDATE;
	return rights;
}

bool
can_write_rows(const Spools *spools)
{
	Relation target = spools->plan->target;
	ListCell *cell;

	if (!(rights_needed(spools->plan) & ACL_UPDATE) || spools->moves_rows ||
		target->rd_rules != NULL ||
		check_enable_rls(RelationGetRelid(target), InvalidOid, false) == RLS_ENABLED ||
		!has_only_after_row_triggers(target) ||
		(spools->plan->soft_delete.attnum != 0 && !can_mark_rows(target)))
		return false;
	foreach (cell, spools->tables)
		if (!can_write_table(target, lfirst_oid(cell)))
			return false;
	return true;
}

/* The range table tells triggers, indexes and error messages which columns are updated. */
static int *
add_to_range_table(ParseState *state, const UpsertPlan *plan, Oid oid, AclMode rights)
{
	Relation table = table_open(oid, RowExclusiveLock);
	int *indexes = palloc(plan->ncolumns * sizeof(int));
	Bitmapset *updated = NULL;

	for (int i = 0; i < plan->ncolumns; i++)
	{
		const UpsertColumn *column = &plan->columns[i];

		indexes[i] =
			column->updatable && column->attnum != 0 ? get_attnum(oid, column->name) - 1 : -1;
		if (indexes[i] >= 0)
			updated = bms_add_member(updated, indexes[i] + 1 - FirstLowInvalidHeapAttributeNumber);
	}
	if (plan->soft_delete.attnum != 0)
		updated =
			bms_add_member(updated, plan->soft_delete.attnum - FirstLowInvalidHeapAttributeNumber);
	require_rights(
		addRangeTableEntryForRelation(state, table, RowExclusiveLock, NULL, false, false), rights,
		NULL, updated);
	table_close(table, NoLock);
	return indexes;
}

static void
open_table(RowWriter *writer, int index, AclMode rights)
{
	Table *table = &writer->tables[index];
	List **slots = &writer->estate->es_tupleTable;

	table->result = makeNode(ResultRelInfo);
	ExecInitResultRelation(writer->estate, table->result, index + 2);
	check_result_relation(table->result, CMD_UPDATE);
	if (rights & ACL_DELETE)
		check_result_relation(table->result, CMD_DELETE);
	ExecOpenIndices(table->result, false);
	table->old_row = table_slot_create(table->result->ri_RelationDesc, slots);
	table->new_row = table_slot_create(table->result->ri_RelationDesc, slots);
}

static void
open_tables(RowWriter *writer, const Spools *spools)
{
	ParseState *state = make_parsestate(NULL);
	AclMode rights = rights_needed(writer->plan);

	/* Rights on the target cover its partitions. */
	add_to_range_table(state, writer->plan, RelationGetRelid(writer->plan->target), rights);
	has_required_rights(state, true);

	writer->ntables = list_length(spools->tables);
	writer->tables = palloc(writer->ntables * sizeof(Table));
	for (int i = 0; i < writer->ntables; i++)
	{
		Table *table = &writer->tables[i];

		table->oid = list_nth_oid(spools->tables, i);
		table->indexes = add_to_range_table(state, writer->plan, table->oid, rights);
	}

	init_range_table(writer->estate, state);
	for (int i = 0; i < writer->ntables; i++)
		open_table(writer, i, rights);
}

static bool
delete_row(RowWriter *writer, Table *table, ItemPointer address)
{
	EState *estate = writer->estate;
	TM_FailureData failure;

	if (table_tuple_delete(table->result->ri_RelationDesc, address, estate->es_output_cid,
						   estate->es_snapshot, InvalidSnapshot, true, &failure, false) != TM_Ok)
		return false;
	ExecARDeleteTriggers(estate, table->result, address, NULL, NULL, false);
	return true;
}

static TupleTableSlot *
make_new_row(RowWriter *writer, Table *table, SpoolKind kind, TupleTableSlot *edit)
{
	const UpsertPlan *plan = writer->plan;
	TupleTableSlot *row = ExecClearTuple(table->new_row);
	TupleDesc type = row->tts_tupleDescriptor;
	bool null_means_unsent = DatumGetBool(edit->tts_values[EDIT_NULL_MEANS_UNSENT(plan)]);

	/* A soft delete takes the change's version, and nothing else of it. */
	int first = kind == SPOOL_DELETES ? plan->nkeys : 0;
	int end = kind == SPOOL_DELETES ? plan->nkeys + plan->nversions : plan->ncolumns;

	slot_getallattrs(table->old_row);
	for (int i = 0; i < type->natts; i++)
	{
		row->tts_values[i] = table->old_row->tts_values[i];
		row->tts_isnull[i] = table->old_row->tts_isnull[i] || TupleDescAttr(type, i)->attisdropped;
	}
	for (int i = first; i < end; i++)
	{
		if (table->indexes[i] < 0 || (edit->tts_isnull[i] && null_means_unsent))
			continue;
		row->tts_values[table->indexes[i]] = edit->tts_values[i];
		row->tts_isnull[table->indexes[i]] = edit->tts_isnull[i];
	}
	soft_delete_mark(plan, row, kind == SPOOL_DELETES);
	row->tts_tableOid = table->oid;
	return ExecStoreVirtualTuple(row);
}

static bool
update_row(RowWriter *writer, Table *table, ItemPointer address, TupleTableSlot *row)
{
	EState *estate = writer->estate;
	const TupleConstr *constraints = row->tts_tupleDescriptor->constr;
	List *rechecks = NIL;

	if (constraints != NULL && constraints->has_generated_stored)
		ExecComputeStoredGenerated(table->result, estate, row, CMD_UPDATE);
	if (table->result->ri_RelationDesc->rd_rel->relispartition)
		ExecPartitionCheck(table->result, row, estate, true);
	if (constraints != NULL)
		ExecConstraints(table->result, row, estate);

	if (!replace_row(table->result, address, row, estate, &rechecks))
		return false;
	ExecARUpdateTriggers(estate, table->result, NULL, NULL, address, NULL, row, rechecks, NULL,
						 false);
	list_free(rechecks);
	return true;
}

/* From begin to end is one statement, at whose end foreign keys are checked. */
RowWriter *
row_writer_begin(const Spools *spools)
{
	MemoryContext caller = MemoryContextSwitchTo(spools->plan->context);
	RowWriter *writer = palloc(sizeof(RowWriter));
	EState *estate = CreateExecutorState();

	MemoryContextSwitchTo(estate->es_query_cxt);
	*writer = (RowWriter){spools->plan, estate};
	open_tables(writer, spools);

	CommandCounterIncrement();
	estate->es_snapshot = RegisterSnapshot(GetTransactionSnapshot());
	estate->es_output_cid = GetCurrentCommandId(true);
	AfterTriggerBeginQuery();
	MemoryContextSwitchTo(caller);
	return writer;
}

static Table *
find_table(const RowWriter *writer, Oid oid)
{
	for (int i = 0; i < writer->ntables; i++)
		if (writer->tables[i].oid == oid)
			return &writer->tables[i];
	elog(ERROR, "upsert plan does not fit its target");
}

/* Returns false if another transaction has changed the row. */
bool
row_writer_put(RowWriter *writer, SpoolKind kind, TupleTableSlot *edit)
{
	const UpsertPlan *plan = writer->plan;
	Table *table = find_table(writer, DatumGetObjectId(edit->tts_values[EDIT_TABLE(plan)]));
	ItemPointer address = (ItemPointer) DatumGetPointer(edit->tts_values[EDIT_ADDRESS(plan)]);
	MemoryContext caller = MemoryContextSwitchTo(writer->estate->es_query_cxt);
	bool written;

	ResetPerTupleExprContext(writer->estate);
	written = table_tuple_fetch_row_version(table->result->ri_RelationDesc, address,
											writer->estate->es_snapshot, table->old_row) &&
			  (kind == SPOOL_DELETES && plan->soft_delete.attnum == 0
				   ? delete_row(writer, table, address)
				   : update_row(writer, table, address, make_new_row(writer, table, kind, edit)));
	MemoryContextSwitchTo(caller);
	return written;
}

void
row_writer_end(RowWriter *writer)
{
	EState *estate = writer->estate;

	AfterTriggerEndQuery(estate);
	UnregisterSnapshot(estate->es_snapshot);
	ExecResetTupleTable(estate->es_tupleTable, false);
	ExecCloseResultRelations(estate);
	ExecCloseRangeTableRelations(estate);
	FreeExecutorState(estate);
}
