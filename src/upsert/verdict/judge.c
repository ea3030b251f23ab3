/*
 * judge.c
 *	  Walking the changes, the target and its tombstones together, all in key order.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "upsert/verdict/judge.h"
#include "upsert/verdict/writes.h"

typedef struct Judge
{
	Judgement *judgement;
	const UpsertPlan *plan;
	MemoryContext key_context;
	Contest contest;
	Finder *rows; /* NULL once the target has been read */
	Finder *tombstones;
	WriteMaker row_writes;
	WriteMaker tombstone_writes;
	TupleTableSlot *last_missing; /* the key of the last tombstone that a missing row left */
} Judge;

static Finder *
begin_finder(Changes *changes, const KnownRows *known, const KeyedTable *table, Snapshot snapshot)
{
	WantedKeys keys = changes_keys(changes);

	return finder_begin(changes->plan, table, needs_all_rows(changes->plan, known) ? NULL : &keys,
						snapshot);
}

static void
carry_out(Judge *judge, Verdict verdict, TupleTableSlot *change, const Held *held,
		  bool keeps_on_null)
{
	Judgement *judgement = judge->judgement;
	const RowWrite *write =
		make_row_write(&judge->row_writes, verdict.outcome, change, held->row, keeps_on_null);

	if (write != NULL)
		judgement->write(write, judgement->argument);
	if (verdict.leaves_tombstone && judgement->tombstone_writes != NULL)
		spool_add(judgement->tombstone_writes,
				  make_tombstone_write(&judge->tombstone_writes, change, held->tombstone));
}

/* Such rows may have no version, no key, or one key between them. */
static bool
may_leave_tombstone(Judge *judge, TupleTableSlot *row)
{
	if (memchr(row->tts_isnull, true, first_value(judge->plan)) != NULL ||
		(!TTS_EMPTY(judge->last_missing) &&
		 compare_keys(judge->plan, judge->last_missing, row) == 0))
		return false;
	ExecMaterializeSlot(project_row(judge->last_missing, row));
	return true;
}

static void
judge_missing_row(Judge *judge, const Held *held)
{
	Verdict verdict = verdict_on(judge->plan, OPERATION_MISSING, held->row, held, false);

	verdict.leaves_tombstone = verdict.leaves_tombstone && may_leave_tombstone(judge, held->row);
	judge->judgement->counts[OUTCOME_MISSING] += verdict.outcome == OUTCOME_MISSING;
	carry_out(judge, verdict, held->row, held, false);
}

static void
judge_rows_before(Judge *judge, TupleTableSlot *key)
{
	MemoryContext caller = MemoryContextSwitchTo(judge->key_context);
	TupleTableSlot *row;

	while ((row = finder_next_before(judge->rows, key)) != NULL)
	{
		judge->judgement->rows_in_scope += !is_marked(judge->plan, row);
		judge_missing_row(
			judge,
			&(Held){row, judge->tombstones != NULL ? finder_first(judge->tombstones, row) : NULL});
		MemoryContextReset(judge->key_context);
	}
	MemoryContextSwitchTo(caller);
}

static void
judge_winner(Judge *judge, const Winner *winner, const Held *held)
{
	int64 *counts = judge->judgement->counts;
	Verdict verdict = verdict_on(judge->plan, change_operation(judge->plan, winner->change),
								 winner->change, held, winner->keeps_on_null);

	counts[verdict.outcome]++;
	counts[OUTCOME_SUPERSEDED] += winner->superseded;
	counts[OUTCOME_UNCHANGED] -= winner->was_dropped;
	carry_out(judge, verdict, winner->change, held, winner->keeps_on_null);
}

static void
judge_next_key(Judge *judge)
{
	const UpsertPlan *plan = judge->plan;
	MemoryContext caller = MemoryContextSwitchTo(judge->key_context);
	TupleTableSlot *key;
	Winner winner;
	Held held;

	contest_next_key(&judge->contest);
	key = judge->contest.key;
	held.row = judge->rows != NULL ? finder_first(judge->rows, key) : NULL;
	held.tombstone = judge->tombstones != NULL ? finder_first(judge->tombstones, key) : NULL;
	judge->judgement->rows_in_scope += held.row != NULL && !is_marked(plan, held.row);

	winner = choose_winner(&judge->contest, &held);
	if (winner.change != NULL)
		judge_winner(judge, &winner, &held);
	else if (plan->delete_missing && held.row != NULL)
		judge_missing_row(judge, &held);

	if (held.row != NULL && finder_next(judge->rows, key) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("key %s matches several rows of \"%s\"", describe_key(plan, key),
				   RelationGetRelationName(plan_target(plan))),
			errhint(
				"Add columns to the key until it is unique, or remove the duplicates from the target."));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(judge->key_context);
}

static void
read_target(Judge *judge)
{
	Judgement *judgement = judge->judgement;
	const Changes *changes = judgement->changes;
	bool has_all_rows = needs_all_rows(judge->plan, judgement->known);

	while (!TTS_EMPTY(changes->next) && !finder_is_exhausted(judge->rows))
	{
		if (has_all_rows)
			judge_rows_before(judge, changes->next);
		judge_next_key(judge);
	}
	if (has_all_rows)
		judge_rows_before(judge, NULL);

	judgement->digest = finder_end(judge->rows);
	judgement->has_read_target = true;
	judge->rows = NULL;
	if (judgement->known != NULL)
		judgement->rows_in_scope = known_rows_live_count(judgement->known);
}

void
judge_changes(Judgement *judgement)
{
	Changes *changes = judgement->changes;
	const UpsertPlan *plan = changes->plan;
	Judge judge = {
		judgement, plan,
		AllocSetContextCreate(CurrentMemoryContext, "csvparse key", ALLOCSET_DEFAULT_SIZES)};

	judge.rows = begin_finder(changes, judgement->known, &plan->target, judgement->snapshot);
	judge.row_writes = write_maker(plan, &plan->target);
	if (plan->tombstones != NULL)
	{
		judge.tombstones =
			begin_finder(changes, judgement->known, plan->tombstones, judgement->snapshot);
		judge.tombstone_writes = write_maker(plan, plan->tombstones);
		judge.last_missing =
			MakeSingleTupleTableSlot(plan_row_type(plan, plan->nkeys, 0), &TTSOpsVirtual);
	}
	judge.contest = contest_begin(changes, judgement->known, judgement->refusals);

	read_target(&judge);
	if (judgement->only_inserts_remain != NULL)
		judgement->only_inserts_remain(judgement->argument);
	while (!TTS_EMPTY(changes->next))
		judge_next_key(&judge);
	if (judge.tombstones != NULL)
		finder_end(judge.tombstones);
	MemoryContextDelete(judge.key_context);
}

static void
find_rows_of_key(TupleTableSlot *key, void *finder)
{
	for (TupleTableSlot *row = finder_first(finder, key); row != NULL;)
		row = finder_next(finder, key);
}

uint64
digest_rows(Changes *changes, const KnownRows *known, const KeyedTable *table, Snapshot snapshot)
{
	Finder *finder = begin_finder(changes, known, table, snapshot);
	WantedKeys keys = changes_keys(changes);

	if (!needs_all_rows(changes->plan, known))
		keys.visit(keys.keys, find_rows_of_key, finder);
	else
		while (finder_next_before(finder, NULL) != NULL)
			CHECK_FOR_INTERRUPTS();
	return finder_end(finder);
}
