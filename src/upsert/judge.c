/*
 * judge.c
 *	  Walking the changes, the target and its tombstones together, all in key order.
 *
 * The target is read through its index, or else by a query on it alone, which any partitioning or
 * sharding can serve well.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "upsert/compare.h"
#include "upsert/describe.h"
#include "upsert/target_index.h"
#include "upsert/winners.h"
#include "upsert/write.h"

typedef struct Judge
{
	Batch *batch;
	Writer *writer;
	MemoryContext key_context;
	Winner winner;
	bool winner_had_row;
	Tuplestorestate *tombstones;
	TupleTableSlot *next_tombstone; /* NULL or empty when there are no more */
} Judge;

static TupleTableSlot *
find_tombstone(Judge *judge, TupleTableSlot *key)
{
	while (!TupIsNull(judge->next_tombstone))
	{
		int order = compare_keys(judge->batch->plan, judge->next_tombstone, key);

		if (order >= 0)
			return order == 0 ? judge->next_tombstone : NULL;
		read_stored_row(judge->tombstones, judge->next_tombstone);
	}
	return NULL;
}

static void
check_updatable(const UpsertPlan *plan, const Winner *winner, TupleTableSlot *row)
{
	for (int i = plan->nkeys; i < plan->ncolumns; i++)
	{
		const UpsertColumn *column = &plan->columns[i];

		if (column->updatable ||
			!changes_value(plan, i, winner->change, row, winner->null_means_unsent))
			continue;
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("column \"%s\" cannot change for key %s", column->name, describe_key(plan, row)),
			TupleDescAttr(RelationGetDescr(plan->target), column->attnum - 1)->attidentity
				? errdetail("It is an identity column defined as GENERATED ALWAYS.")
				: errdetail("It decides which server holds the row."),
			errhint("Make the column part of the key, or delete the row in an earlier call."));
	}
}

static void
judge_next_key(Judge *judge, TupleTableSlot *row)
{
	Batch *batch = judge->batch;
	Winner *winner = &judge->winner;
	MemoryContext caller = MemoryContextSwitchTo(judge->key_context);
	Held held = {row, find_tombstone(judge, batch->changes->next)};
	Verdict verdict;

	choose_winner(batch, &held, winner);
	judge->winner_had_row = row != NULL;
	verdict = rules_verdict(batch->rules, change_operation(batch->plan, winner->change),
							winner->change, &held, winner->null_means_unsent);
	batch->counts[verdict.outcome]++;

	if (verdict.outcome == OUTCOME_UPDATED)
		check_updatable(batch->plan, winner, row);
	write_verdict(judge->writer, verdict, winner->change, row, winner->null_means_unsent);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(judge->key_context);
}

static void
judge_missing_row(Judge *judge, TupleTableSlot *row)
{
	Batch *batch = judge->batch;
	Held held = {row, find_tombstone(judge, row)};
	Verdict verdict = rules_verdict(batch->rules, OPERATION_MISSING, row, &held, false);

	if (verdict.outcome == OUTCOME_MISSING)
		batch->counts[OUTCOME_MISSING]++;
	write_verdict(judge->writer, verdict, row, row, false);
}

static void
take_target_row(TupleTableSlot *row, void *arg)
{
	Judge *judge = arg;
	const UpsertPlan *plan = judge->batch->plan;
	const Changes *changes = judge->batch->changes;

	if (judge->winner_had_row && compare_keys(plan, judge->winner.change, row) == 0)
		report_several_rows(plan, row);
	judge->winner_had_row = false;

	while (!TTS_EMPTY(changes->next))
	{
		int order = compare_keys(plan, changes->next, row);

		if (order > 0)
			break;
		judge_next_key(judge, order == 0 ? row : NULL);
		if (order == 0)
			return;
	}
	if (plan->delete_missing && known_rows_claimant(judge->batch->known, row) == 0)
		judge_missing_row(judge, row);
}

/* Returns NULL if the plan has no such scan. */
static UpsertQuery *
prepare_scan(const Batch *batch, const char *field)
{
	UpsertQuery *scan = bounded_query(batch, field, bounds_kind(batch->bounds));

	/* Waiting for its turn does not let a transaction see what the call before it did. */
	if (scan != NULL && IsolationUsesXactSnapshot() && !query_sees_latest(scan))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to concurrent changes to \"%s\"",
					   RelationGetRelationName(batch->plan->target)),
				errhint("Retry the transaction, or run it at READ COMMITTED."));
	return scan;
}

static void
store_tombstone(TupleTableSlot *row, void *store)
{
	tuplestore_puttupleslot(store, row);
}

static void
read_tombstones(Judge *judge)
{
	const UpsertPlan *plan = judge->batch->plan;
	UpsertQuery *scan;

	if (!plan->target_has_version)
		return;
	scan = prepare_scan(judge->batch, "tombstone_scans");
	if (scan == NULL)
		return;

	query_expect_columns(scan, plan, plan->nkeys + plan->nversions);
	query_run(scan, store_tombstone, judge->tombstones);
	judge->next_tombstone = MakeSingleTupleTableSlot(scan->columns, &TTSOpsMinimalTuple);
	read_stored_row(judge->tombstones, judge->next_tombstone);
}

static void
scan_target(Judge *judge)
{
	UpsertQuery *scan = prepare_scan(judge->batch, "target_scans");

	if (scan == NULL)
		return;
	query_expect_held_row(scan, judge->batch->plan);
	query_run_as_of(scan, known_rows_snapshot(judge->batch->known), take_target_row, judge);
}

static void
read_target(Judge *judge)
{
	Batch *batch = judge->batch;
	TargetIndex *index =
		target_index_begin(batch->changes, batch->key_index, known_rows_snapshot(batch->known));

	if (index == NULL)
	{
		scan_target(judge);
		return;
	}
	while (!TTS_EMPTY(batch->changes->next) && !target_index_is_exhausted(index))
		judge_next_key(judge, target_index_find(index, batch->changes->next));
	target_index_end(index);
}

void
judge_changes(Batch *batch)
{
	Judge judge = {
		.batch = batch,
		.writer = write_begin(batch),
		.winner = {changes_make_slot(batch->changes), changes_make_slot(batch->changes)},
		.tombstones = tuplestore_begin_heap(false, false, work_mem),
	};

	judge.key_context =
		AllocSetContextCreate(CurrentMemoryContext, "upsert key", ALLOCSET_DEFAULT_SIZES);
	changes_start_reading(batch->changes);
	read_tombstones(&judge);
	read_target(&judge);

	write_only_inserts_remain(judge.writer);
	while (!TTS_EMPTY(batch->changes->next))
		judge_next_key(&judge, NULL);
	write_end(judge.writer);
	tuplestore_end(judge.tombstones);
}
