/*
 * trial.c
 *	  Finding the changes that the target refuses, by writing them and undoing it all.
 *
 * When a key's winner is refused, its next best change takes over and may be refused in turn. So
 * there are rounds, each on the keys that the one before has left without their write.
 * A change that takes over may supply the parent, or give up the value, for want of which another
 * was refused. So those refusals are then appealed.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "guard.h"
#include "sift/sifter.h"
#include "upsert/trial.h"
#include "upsert/verdict/judge.h"
#include "write/table_writer.h"

/* Each costs a pass over the changes, and a chain of refusals could ask for any number. */
#define MAX_APPEALS 8

typedef struct Trial
{
	Changes *changes;
	Refusals *refusals;
	WritePlan plan;
	Sifter *sifter;
	bool has_fired[NUM_WRITE_KINDS];
	HTAB *postponed;	  /* the positions of changes that are not tried in this round */
	bool has_fallen_back; /* on a change that is not its key's best */
} Trial;

static void
keep_write(const RowWrite *write, TupleTableSlot *row, void *spool)
{
	spool_add(spool, write);
}

/* The changes of some keys, but for those that are refused. It ends "keys". */
static Changes *
changes_of_keys(Changes *changes, Changes *keys, const Refusals *refusals)
{
	const UpsertPlan *plan = changes->plan;
	Changes *result = changes_begin(plan);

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

/* The changes of the keys that have had one refused since there were "earlier" refusals. */
static Changes *
keys_refused_since(Changes *changes, const Refusals *refusals, int64 earlier)
{
	const UpsertPlan *plan = changes->plan;
	Changes *keys = changes_begin(plan);

	for (changes_rewind(changes); plan->nkeys > 0 && !TTS_EMPTY(changes->next);
		 changes_advance(changes))
		if (refusal_number(refusals, change_position(plan, changes->next)) > earlier)
			changes_add(keys, changes->next);
	return changes_of_keys(changes, keys, refusals);
}

/* Under "partial" a key's changes are folded into one write, so a bad one takes others with it. */
static Changes *
keys_on_appeal(Changes *changes, Refusals *refusals)
{
	const UpsertPlan *plan = changes->plan;
	Changes *keys = changes_begin(plan);
	TupleTableSlot *change = changes_make_slot(changes);
	StringInfoData positions;

	initStringInfo(&positions);
	for (changes_rewind(changes); !TTS_EMPTY(changes->next);)
	{
		changes_take(changes, &change);
		appendBinaryStringInfo(&positions, (char *) &(int64){change_position(plan, change)},
							   sizeof(int64));
		if (plan->partial && key_continues(changes, change))
			continue;
		if (refusals_withdraw(refusals, (int64 *) positions.data, positions.len / sizeof(int64)))
			changes_add(keys, change);
		resetStringInfo(&positions);
	}
	return changes_of_keys(changes, keys, refusals);
}

static void
sift_edit(const RowWrite *write, void *trial)
{
	if (write->kind != WRITE_INSERT)
		sifter_add(write, ((Trial *) trial)->sifter);
}

static void
sift_insert(const RowWrite *write, void *argument)
{
	Trial *trial = argument;

	if (write->kind == WRITE_INSERT &&
		hash_search(trial->postponed, &write->position, HASH_FIND, NULL) == NULL)
		sifter_add(write, trial->sifter);
}

/* A row that could not be ended is in the way of its key's new ones, so those wait a round. */
static void
sift_history(Trial *trial, Changes *changes, WriteSpool *spool)
{
	HASHCTL control = {
		.keysize = sizeof(int64), .entrysize = sizeof(int64), .hcxt = CurrentMemoryContext};
	int64 earlier = refusals_count(trial->refusals);
	Changes *postponed;

	spool_read(spool, sift_edit, trial);
	sifter_flush(trial->sifter);

	trial->postponed = hash_create("csvparse postponed changes", 64, &control,
								   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	postponed = keys_refused_since(changes, trial->refusals, earlier);
	for (changes_rewind(postponed); !TTS_EMPTY(postponed->next); changes_advance(postponed))
		hash_search(trial->postponed, &(int64){change_position(changes->plan, postponed->next)},
					HASH_ENTER, NULL);
	changes_end(postponed);
	spool_read(spool, sift_insert, trial);
	hash_destroy(trial->postponed);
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
		trial->has_fallen_back |= spool_count(spool, kind) > 0 && changes != trial->changes;
	}
	if (changes->plan->history != NULL)
		sift_history(trial, changes, spool);
	else
		spool_read(spool, sifter_add, trial->sifter);
	sifter_flush(trial->sifter);
	PopActiveSnapshot();
	spool_end(spool);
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

/* The same, until no write is held back either. */
static void
run_and_settle(Trial *trial, Changes *changes)
{
	while (changes->count > 0)
	{
		int64 earlier;

		run_rounds(trial, changes);
		earlier = refusals_count(trial->refusals);
		sifter_settle(trial->sifter);
		changes = keys_refused_since(trial->changes, trial->refusals, earlier);
	}
	changes_end(changes);
}

static void
run_trial(void *argument)
{
	Trial *trial = argument;

	/* A second trial means that the first has let through too much, which must not happen again. */
	int appeals = refusals_count(trial->refusals) == 0 ? MAX_APPEALS : 0;
	int64 standing = PG_INT64_MAX;

	/* The rows that held writes would edit must stay where they are. */
	push_statement_snapshot();
	trial->sifter = sifter_begin(&trial->plan, trial->refusals);
	run_and_settle(trial, trial->changes);
	while (trial->has_fallen_back && appeals-- > 0 && refusals_standing(trial->refusals) < standing)
	{
		standing = refusals_standing(trial->refusals);
		run_and_settle(trial, keys_on_appeal(trial->changes, trial->refusals));
	}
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
