/*
 * write.c
 *	  Carrying out the verdicts: deletes before updates where that matters, and inserts last.
 *
 * The plan's write statement can do it all. Where the plan and the target allow, the row writer
 * takes over the deletes and updates, and the loader's table writer the inserts.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "upsert/defaults.h"
#include "upsert/row_writer.h"
#include "upsert/soft_delete.h"
#include "upsert/write.h"
#include "schema/sequence.h"
#include "write/table_writer.h"

/* The plan's write statement returns these counts, and then a key that it missed. */
static const Outcome written_outcomes[] = {OUTCOME_DELETED, OUTCOME_MISSING, OUTCOME_UPDATED,
										   OUTCOME_INSERTED};

struct Writer
{
	Batch *batch;
	Spools *spools;
	int64 written[NUM_OUTCOMES];
	bool inserts_apart;
	bool may_edit_at_once; /* no edit has to wait for another */
	RowWriter *editor;
	bool edits_are_written;
	TableWriter *inserter;
	TupleTableSlot *new_row;
	Defaults *defaults; /* for partial changes only */
	List **identities;	/* by column */
};

Writer *
write_begin(Batch *batch)
{
	const UpsertPlan *plan = batch->plan;
	Writer *writer = palloc0(sizeof(Writer));

	LockRelationOid(RelationGetRelid(plan->target), RowExclusiveLock);
	writer->batch = batch;
	writer->spools = spools_begin(batch->changes);
	writer->inserts_apart = plan_flag(plan, "inserts_apart");
	writer->may_edit_at_once = writer->inserts_apart && plan_flag(plan, "edits_in_any_order");
	writer->defaults = plan->partial ? defaults_create(batch->changes) : NULL;
	writer->identities = palloc0(plan->ncolumns * sizeof(List *));
	for (int i = 0; i < plan->ncolumns; i++)
		if (plan->columns[i].attnum != 0)
			writer->identities[i] =
				sequences_watch(plan->target, list_make1_int(plan->columns[i].attnum));
	return writer;
}

static void
begin_inserting(Writer *writer)
{
	const UpsertPlan *plan = writer->batch->plan;
	MemoryContext caller = MemoryContextSwitchTo(plan->context);
	List *attnums = NIL;

	for (int i = 0; i < plan->ncolumns; i++)
		if (plan->columns[i].attnum != 0)
			attnums = lappend_int(attnums, plan->columns[i].attnum);
	if (plan->soft_delete.attnum != 0)
		attnums = lappend_int(attnums, plan->soft_delete.attnum);

	push_statement_snapshot();
	writer->inserter = table_writer_begin(plan->target, attnums, 0);
	writer->new_row = MakeSingleTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(plan->target)),
											   &TTSOpsVirtual);
	ExecStoreAllNullTuple(writer->new_row);
	MemoryContextSwitchTo(caller);
}

static void
insert_now(Writer *writer, TupleTableSlot *change)
{
	const UpsertPlan *plan = writer->batch->plan;
	TupleTableSlot *row;

	if (writer->inserter == NULL)
		begin_inserting(writer);

	row = writer->new_row;
	for (int i = 0; i < plan->ncolumns; i++)
	{
		if (plan->columns[i].attnum == 0)
			continue;
		row->tts_values[plan->columns[i].attnum - 1] = change->tts_values[i];
		row->tts_isnull[plan->columns[i].attnum - 1] = change->tts_isnull[i];
	}
	soft_delete_mark(plan, row, false);
	table_writer_put(writer->inserter, row->tts_values, row->tts_isnull, 0);
}

static void
edit_now(Writer *writer, SpoolKind kind, TupleTableSlot *edit)
{
	bool is_missing = DatumGetBool(edit->tts_values[EDIT_IS_MISSING(writer->batch->plan)]);
	Outcome deleted = is_missing ? OUTCOME_MISSING : OUTCOME_DELETED;

	if (row_writer_put(writer->editor, kind, edit))
		writer->written[kind == SPOOL_UPDATES ? OUTCOME_UPDATED : deleted]++;
}

/* The scan has just read the row's page, so now is the cheapest time to write it. */
static void
add_edit(Writer *writer, SpoolKind kind, TupleTableSlot *edit)
{
	if (writer->may_edit_at_once && writer->editor == NULL)
	{
		writer->may_edit_at_once = can_write_rows(writer->spools);
		if (writer->may_edit_at_once)
			writer->editor = row_writer_begin(writer->spools);
	}

	if (writer->may_edit_at_once)
		edit_now(writer, kind, edit);
	else
		spool_add(writer->spools, kind, edit);
}

static void
see_identities(Writer *writer, TupleTableSlot *change)
{
	for (int i = 0; i < writer->batch->plan->ncolumns; i++)
		if (writer->identities[i] != NULL && !change->tts_isnull[i])
			sequences_see(writer->identities[i],
						  change->tts_values + i + 1 - writer->batch->plan->columns[i].attnum,
						  change->tts_isnull + i + 1 - writer->batch->plan->columns[i].attnum);
}

/* The row is the target's, or NULL. For a row that a snapshot lacks, it is also the change. */
void
write_verdict(Writer *writer, Verdict verdict, TupleTableSlot *change, TupleTableSlot *row,
			  bool null_means_unsent)
{
	Spools *spools = writer->spools;

	if (verdict.outcome == OUTCOME_INSERTED || verdict.outcome == OUTCOME_UPDATED)
		see_identities(writer, change);
	if (writer->defaults != NULL && (verdict.outcome == OUTCOME_INSERTED ||
									 (verdict.outcome == OUTCOME_UPDATED && !null_means_unsent)))
		change = defaults_fill(writer->defaults, change);

	if (verdict.outcome == OUTCOME_INSERTED && writer->edits_are_written)
		insert_now(writer, change);
	else if (verdict.outcome == OUTCOME_INSERTED)
		spool_add(spools, SPOOL_INSERTS, change);
	else if (verdict.outcome == OUTCOME_UPDATED)
		add_edit(writer, SPOOL_UPDATES,
				 make_edit(spools, SPOOL_UPDATES, change, row, null_means_unsent));
	else if (verdict.outcome == OUTCOME_DELETED || verdict.outcome == OUTCOME_MISSING)
		add_edit(writer, SPOOL_DELETES, make_edit(spools, SPOOL_DELETES, change, row, false));

	if (verdict.leaves_tombstone)
		spool_add(spools, SPOOL_TOMBSTONES,
				  make_edit(spools, SPOOL_TOMBSTONES, change, NULL, false));
}

static void
take_written_counts(TupleTableSlot *row, void *arg)
{
	Writer *writer = arg;
	int key = lengthof(written_outcomes);

	for (int i = 0; i < lengthof(written_outcomes); i++)
		writer->written[written_outcomes[i]] = DatumGetInt64(row->tts_values[i]);
	if (!row->tts_isnull[key])
		writer->batch->unwritten_key = MemoryContextStrdup(
			writer->batch->plan->context, TextDatumGetCString(row->tts_values[key]));
}

static void
run_if_planned(const Batch *batch, const char *field)
{
	char *sql = plan_statement(batch->plan, field);

	if (sql != NULL)
		query_run(query_prepare(sql, batch->bound_values), NULL, NULL);
}

static void
write_by_statement(Writer *writer)
{
	Batch *batch = writer->batch;
	UpsertQuery *write;

	/*
	 * A hash join would read the whole target again, and write out of key order. Told of one change
	 * and no bounds, the planner uses the index. A policy could make another start look as cheap.
	 */
	bool looks_up = batch->key_index != NULL && !batch->plan->target->rd_rel->relrowsecurity;

	spools_show_to_sql(writer->spools, looks_up ? 1 : PG_INT64_MAX);
	run_if_planned(batch, "before_write");
	write = bounded_query(batch, "writes", looks_up ? UNBOUNDED : bounds_kind(batch->bounds));
	if (write == NULL)
		elog(ERROR, "upsert plan lacks a statement");

	for (int i = 0; i < lengthof(written_outcomes); i++)
		query_expect(write, i, INT8OID);
	query_expect(write, lengthof(written_outcomes), TEXTOID);
	query_run(write, take_written_counts, writer);
	run_if_planned(batch, "after_write");
}

static void
edit_from_spool(Writer *writer, SpoolKind kind)
{
	const Spool *spool = &writer->spools->of[kind];
	TupleTableSlot *edit = MakeSingleTupleTableSlot(spool->type, &TTSOpsMinimalTuple);

	while (read_stored_row(spool->rows, edit))
		edit_now(writer, kind, edit);
}

static void
write_spooled_edits(Writer *writer)
{
	if (!can_write_rows(writer->spools))
	{
		write_by_statement(writer);
		return;
	}
	writer->editor = row_writer_begin(writer->spools);
	edit_from_spool(writer, SPOOL_DELETES);
	edit_from_spool(writer, SPOOL_UPDATES);
}

static int64
count_edits(const Spools *spools)
{
	return spool_count(spools, SPOOL_UPDATES) + spool_count(spools, SPOOL_DELETES);
}

/* The target has been read, so the inserts still to come need not wait in a spool. */
void
write_only_inserts_remain(Writer *writer)
{
	const Spool *inserts = &writer->spools->of[SPOOL_INSERTS];
	TupleTableSlot *change;

	if (!writer->inserts_apart)
		return;
	if (count_edits(writer->spools) > 0)
		write_spooled_edits(writer);
	if (writer->editor != NULL)
		row_writer_end(writer->editor);
	writer->edits_are_written = true;

	change = MakeSingleTupleTableSlot(inserts->type, &TTSOpsMinimalTuple);
	while (read_stored_row(inserts->rows, change))
		insert_now(writer, change);
}

/* A trigger may have skipped a row, or a concurrent writer got to it first. */
static void
correct_counts(Batch *batch, Outcome outcome, int64 written)
{
	int64 skipped = batch->counts[outcome] - written;

	if (outcome != OUTCOME_INSERTED)
		batch->unwritten += Max(skipped, -skipped);
	if (outcome != OUTCOME_MISSING)
		batch->counts[OUTCOME_UNCHANGED] += skipped;
	batch->counts[outcome] = written;
}

void
write_end(Writer *writer)
{
	Batch *batch = writer->batch;
	Spools *spools = writer->spools;

	if (writer->inserter != NULL)
	{
		writer->written[OUTCOME_INSERTED] = table_writer_end(writer->inserter);
		PopActiveSnapshot();
	}
	else if (!writer->inserts_apart && count_edits(spools) + spool_count(spools, SPOOL_INSERTS) > 0)
		write_by_statement(writer);

	if (spool_count(spools, SPOOL_TOMBSTONES) > 0)
	{
		spools_show_to_sql(spools, PG_INT64_MAX);
		run_if_planned(batch, "tombstone_write");
	}
	spools_end(spools);

	for (int i = 0; i < lengthof(written_outcomes); i++)
		correct_counts(batch, written_outcomes[i], writer->written[written_outcomes[i]]);

	/* Last, because a rollback does not undo it. */
	for (int i = 0; i < batch->plan->ncolumns; i++)
		if (writer->identities[i] != NULL)
			sequences_advance(writer->identities[i]);
}
