/*
 * trial.c
 *	  Finding the changes that the target refuses, by writing them and undoing it all.
 *
 * When a key's winner is refused, its next best change takes over and may be refused in turn. So
 * there are rounds, each on the keys that the one before has left without their write.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/snapmgr.h"

#include "guard.h"
#include "sift/sifter.h"
#include "upsert/trial.h"
#include "upsert/verdict/judge.h"
#include "write/table_writer.h"

typedef struct Trial
{
	Changes *changes;
	Refusals *refusals;
	WritePlan plan;
	Sifter *sifter;
	bool has_fired[NUM_WRITE_KINDS];
} Trial;

static void
keep_write(const RowWrite *write, TupleTableSlot *row, void *spool)
{
	spool_add(spool, write);
}

static void
try_changes(Trial *trial, Changes *changes)
{
	WriteSpool *spool = spool_create(&trial->plan);

	push_statement_snapshot();
	judge_changes(
		&(Judgement){&(Batch){changes}, trial->refusals, GetActiveSnapshot(), keep_write, spool});
	for (WriteKind kind = 0; kind < NUM_WRITE_KINDS; kind++)
	{
		if (spool_count(spool, kind) > 0 && !trial->has_fired[kind])
			fire_before_statement(&trial->plan, kind);
		trial->has_fired[kind] |= spool_count(spool, kind) > 0;
	}
	spool_read(spool, sifter_add, trial->sifter);
	sifter_flush(trial->sifter);
	PopActiveSnapshot();
	spool_end(spool);
}

/* The changes of the keys that have had one refused since there were "earlier" refusals. */
static Changes *
keys_refused_since(Changes *changes, const Refusals *refusals, int64 earlier)
{
	const UpsertPlan *plan = changes->plan;
	Changes *keys = changes_begin(plan);
	Changes *result = changes_begin(plan);

	for (changes_rewind(changes); plan->nkeys > 0 && !TTS_EMPTY(changes->next);
		 changes_advance(changes))
		if (refusal_number(refusals, change_position(plan, changes->next)) > earlier)
			changes_add(keys, changes->next);

	changes_rewind(keys);
	for (changes_rewind(changes); !TTS_EMPTY(keys->next) && !TTS_EMPTY(changes->next);)
	{
		int order = compare_keys(plan, changes->next, keys->next);

		if (order == 0 && refusal_number(refusals, change_position(plan, changes->next)) == 0)
			changes_add(result, changes->next);
		changes_advance(order > 0 ? keys : changes);
	}
	changes_end(keys);
	return result;
}

/* Tries the changes, and then what takes the place of those that are refused. */
static void
run_rounds(Trial *trial, Changes *changes)
{
	while (changes->count > 0)
	{
		int64 earlier = refusals_count(trial->refusals);
		Changes *tried = changes;

		try_changes(trial, tried);
		changes = keys_refused_since(tried, trial->refusals, earlier);
		if (tried != trial->changes)
			changes_end(tried);
	}
	changes_end(changes);
}

static void
run_trial(void *argument)
{
	Trial *trial = argument;
	Changes *changes = trial->changes;

	/* The rows that held writes would edit must stay where they are. */
	push_statement_snapshot();
	trial->sifter = sifter_begin(&trial->plan, trial->refusals);
	while (changes->count > 0)
	{
		int64 earlier;

		run_rounds(trial, changes);
		earlier = refusals_count(trial->refusals);
		sifter_settle(trial->sifter);
		changes = keys_refused_since(trial->changes, trial->refusals, earlier);
	}
	changes_end(changes);
	PopActiveSnapshot();
}

bool
find_refused_changes(Changes *changes, Refusals *refusals)
{
	Trial trial = {changes, refusals, *changes->plan->target.write};
	int64 earlier = refusals_count(refusals);

	trial.plan.sequences = NIL;
	guard_call_and_undo(run_trial, &trial);
	return refusals_count(refusals) > earlier;
}
