/*
 * spools.c
 *	  The writes that a batch comes to, kept until the target has been read.
 *
 * SQL reads them as it reads a trigger's transition tables, so no temporary table is needed.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "miscadmin.h"

#include "upsert/compare.h"
#include "upsert/spools.h"

static const char *const spool_names[] = {"inserts", "updates", "deletes", "tombstones"};

static TupleDesc
edit_type(const UpsertPlan *plan)
{
	TupleDesc type = plan_row_type(plan, plan->ncolumns, 4 + plan->nversions);

	TupleDescInitEntry(type, EDIT_IS_MISSING(plan) + 1, "is_missing", BOOLOID, -1, 0);
	TupleDescInitEntry(type, EDIT_NULL_MEANS_UNSENT(plan) + 1, "null_means_unsent", BOOLOID, -1, 0);
	TupleDescInitEntry(type, EDIT_TABLE(plan) + 1, "relation", OIDOID, -1, 0);
	TupleDescInitEntry(type, EDIT_ADDRESS(plan) + 1, "address", TIDOID, -1, 0);
	for (int i = 0; i < plan->nversions; i++)
	{
		AttrNumber attnum = EDIT_OLD_VERSION(plan) + i + 1;

		TupleDescCopyEntry(type, attnum, type, plan->nkeys + i + 1);
		snprintf(NameStr(TupleDescAttr(type, attnum - 1)->attname), NAMEDATALEN, "old%d", i + 1);
	}
	return type;
}

Spools *
spools_begin(const Changes *changes)
{
	Spools *spools = palloc0(sizeof(Spools));
	TupleDesc edit = edit_type(changes->plan);

	spools->plan = changes->plan;
	spools->edit = MakeSingleTupleTableSlot(edit, &TTSOpsVirtual);
	for (SpoolKind kind = 0; kind < NUM_SPOOLS; kind++)
	{
		spools->of[kind].rows = tuplestore_begin_heap(false, false, work_mem);
		spools->of[kind].type = kind == SPOOL_INSERTS ? changes->type : edit;
	}
	return spools;
}

void
spool_add(Spools *spools, SpoolKind kind, TupleTableSlot *row)
{
	tuplestore_puttupleslot(spools->of[kind].rows, row);
}

static void
set_value(TupleTableSlot *slot, int index, Datum value, bool isnull)
{
	slot->tts_values[index] = value;
	slot->tts_isnull[index] = isnull;
}

static void
describe_old_row(Spools *spools, TupleTableSlot *row)
{
	const UpsertPlan *plan = spools->plan;
	bool unknown = row->tts_isnull[HELD_TABLE(plan)] || row->tts_isnull[HELD_ADDRESS(plan)];
	Oid table = unknown ? InvalidOid : DatumGetObjectId(row->tts_values[HELD_TABLE(plan)]);
	MemoryContext caller = MemoryContextSwitchTo(plan->context);

	spools->tables = list_append_unique_oid(spools->tables, table);
	MemoryContextSwitchTo(caller);

	set_value(spools->edit, EDIT_TABLE(plan), ObjectIdGetDatum(table), false);
	set_value(spools->edit, EDIT_ADDRESS(plan), row->tts_values[HELD_ADDRESS(plan)], unknown);
	for (int i = 0; plan->target_has_version && i < plan->nversions; i++)
		set_value(spools->edit, EDIT_OLD_VERSION(plan) + i, row->tts_values[plan->nkeys + i],
				  row->tts_isnull[plan->nkeys + i]);
}

/* The edit lasts until the next one, or until the change or the row goes. */
TupleTableSlot *
make_edit(Spools *spools, SpoolKind kind, TupleTableSlot *change, TupleTableSlot *row,
		  bool null_means_unsent)
{
	const UpsertPlan *plan = spools->plan;
	TupleTableSlot *edit = ExecStoreAllNullTuple(spools->edit);
	int nneeded = plan->ncolumns;

	if (kind != SPOOL_UPDATES)
		nneeded = plan->nkeys + (plan->target_has_version ? plan->nversions : 0);
	for (int i = 0; i < nneeded; i++)
		set_value(edit, i, change->tts_values[i], change->tts_isnull[i]);
	set_value(edit, EDIT_IS_MISSING(plan), BoolGetDatum(change == row), false);
	set_value(edit, EDIT_NULL_MEANS_UNSENT(plan), BoolGetDatum(null_means_unsent), false);

	if (row != NULL)
		describe_old_row(spools, row);
	for (int i = 0; kind == SPOOL_UPDATES && i < plan->ncolumns; i++)
		if (plan->columns[i].is_partition_key &&
			changes_value(plan, i, change, row, null_means_unsent))
			spools->moves_rows = true;
	return edit;
}

/* The planner is told of no more than max_estimate rows in each. */
void
spools_show_to_sql(const Spools *spools, int64 max_estimate)
{
	for (SpoolKind kind = 0; kind < NUM_SPOOLS; kind++)
	{
		EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));

		SPI_unregister_relation(spool_names[kind]);
		relation->md.name = pstrdup(spool_names[kind]);
		relation->md.tupdesc = spools->of[kind].type;
		relation->md.enrtype = ENR_NAMED_TUPLESTORE;
		relation->md.enrtuples = Min(spool_count(spools, kind), max_estimate);
		relation->reldata = spools->of[kind].rows;
		if (SPI_register_relation(relation) != SPI_OK_REL_REGISTER)
			elog(ERROR, "could not register \"%s\"", relation->md.name);
	}
}

void
spools_end(Spools *spools)
{
	for (SpoolKind kind = 0; kind < NUM_SPOOLS; kind++)
		tuplestore_end(spools->of[kind].rows);
}
