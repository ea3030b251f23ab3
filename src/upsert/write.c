/*
 * write.c
 *	  Writing the spools to the target, and counting what was really written.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "upsert/batch.h"

/* The plan's write statement returns these counts, and then a key that it missed. */
static const Outcome written_outcomes[] = {OUTCOME_DELETED, OUTCOME_MISSING, OUTCOME_UPDATED,
										   OUTCOME_INSERTED};

/* A trigger may skip a row, and a concurrent writer may get to it first. */
static void
record_written(Batch *batch, Outcome outcome, int64 written)
{
	int64 skipped = batch->counts[outcome] - written;

	if (outcome != OUTCOME_INSERTED)
		batch->unwritten += Max(skipped, -skipped);
	if (outcome != OUTCOME_MISSING)
		batch->counts[OUTCOME_UNCHANGED] += skipped;
	batch->counts[outcome] = written;
}

static void
take_written_counts(TupleTableSlot *row, void *arg)
{
	Batch *batch = arg;
	int key = lengthof(written_outcomes);

	for (int i = 0; i < lengthof(written_outcomes); i++)
		if (!row->tts_isnull[i])
			record_written(batch, written_outcomes[i], DatumGetInt64(row->tts_values[i]));
	if (!row->tts_isnull[key])
		batch->unwritten_key =
			MemoryContextStrdup(batch->plan->context, TextDatumGetCString(row->tts_values[key]));
}

static void
run_if_planned(const Batch *batch, const char *field)
{
	char *sql = plan_statement(batch->plan, field);

	if (sql != NULL)
		query_run(query_prepare(sql, batch->bound_values), NULL, NULL);
}

static void
write_by_statement(Batch *batch)
{
	UpsertQuery *write;

	run_if_planned(batch, "before_write");
	write = bounded_query(batch, "writes");
	if (write == NULL)
		return;
	for (int i = 0; i < lengthof(written_outcomes); i++)
		query_expect(write, i, INT8OID);
	query_expect(write, lengthof(written_outcomes), TEXTOID);
	query_run(write, take_written_counts, batch);
	run_if_planned(batch, "after_write");
}

void
write_changes(Batch *batch)
{
	const Spools *spools = batch->spools;
	int64 new_rows = spool_count(spools, SPOOL_INSERTS) + spool_count(spools, SPOOL_UPDATES);

	spools_show_to_sql(spools);
	if (new_rows + spool_count(spools, SPOOL_DELETES) > 0)
		write_by_statement(batch);
	if (spool_count(spools, SPOOL_TOMBSTONES) > 0)
		run_if_planned(batch, "tombstone_write");
	if (new_rows > 0)
		run_if_planned(batch, "sequence_advance");
}
