/*
 * winners.c
 *	  Reducing the changes of each key to the one that counts.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "upsert/compare.h"
#include "upsert/describe.h"
#include "upsert/winners.h"

/* Positive if change a beats change b, and 0 for a tie. */
static int
precedence(const UpsertPlan *plan, TupleTableSlot *a, TupleTableSlot *b)
{
	int order = compare_versions(plan, a, b);

	if (order == 0 && change_operation(plan, a) != change_operation(plan, b))
		order =
			change_operation(plan, a) == OPERATION_DELETE ? plan->delete_rank : -plan->delete_rank;
	if (order == 0 && plan->last_wins_ties)
		order = change_position(plan, a) > change_position(plan, b) ? 1 : -1;
	return order;
}

static bool
tied_changes_differ(const UpsertPlan *plan, TupleTableSlot *a, TupleTableSlot *b)
{
	return change_operation(plan, a) == OPERATION_UPSERT && !same_values(plan, a, b, false);
}

static void
report_tie(const UpsertPlan *plan, TupleTableSlot *change, int64 other_position)
{
	long long first = Min(change_position(plan, change), other_position);
	long long second = Max(change_position(plan, change), other_position);

	ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("key %s has different changes that tie", describe_key(plan, change)),
			plan->nversions > 0
				? errdetail("Stage rows %lld and %lld both have version %s.", first, second,
							describe_version(plan, change))
				: errdetail("No version orders stage rows %lld and %lld.", first, second),
			errhint("Add a version column that tells them apart, or set the option \"on_tie\" to "
					"\"last\"."));
}

/* Without a key, every change stands alone. */
static bool
key_continues(const Batch *batch, TupleTableSlot *change)
{
	return batch->plan->nkeys > 0 && !TTS_EMPTY(batch->changes->next) &&
		   compare_keys(batch->plan, batch->changes->next, change) == 0;
}

static void
keep_best(Batch *batch, Winner *winner)
{
	const UpsertPlan *plan = batch->plan;
	int64 tied_position = 0;

	while (key_continues(batch, winner->change))
	{
		TupleTableSlot *best = winner->change;
		int order;

		changes_take(batch->changes, &winner->rival);
		batch->counts[OUTCOME_SUPERSEDED]++;

		order = precedence(plan, winner->rival, best);
		if (order > 0)
		{
			winner->change = winner->rival;
			winner->rival = best;
			tied_position = 0;
		}
		else if (order == 0 && tied_changes_differ(plan, best, winner->rival))
			tied_position = change_position(plan, winner->rival);
	}

	if (tied_position > 0)
		report_tie(plan, winner->change, tied_position);
}

static int
newest_first(const void *a, const void *b, void *plan)
{
	CHECK_FOR_INTERRUPTS();
	return precedence(plan, lfirst((const ListCell *) b), lfirst((const ListCell *) a));
}

static TupleTableSlot *
copy_change(const Batch *batch, TupleTableSlot *change)
{
	return ExecCopySlot(MakeSingleTupleTableSlot(batch->changes->type, &TTSOpsVirtual), change);
}

/* Takes the key's changes, newest first. Any of them may supply a value, so none may tie. */
static List *
take_history(Batch *batch, Winner *winner)
{
	List *history = list_make1(copy_change(batch, winner->change));

	while (key_continues(batch, winner->change))
	{
		changes_take(batch->changes, &winner->rival);
		batch->counts[OUTCOME_SUPERSEDED]++;
		history = lappend(history, copy_change(batch, winner->rival));
	}
	qsort_arg(history->elements, list_length(history), sizeof(ListCell), newest_first, batch->plan);

	for (int i = 1; i < list_length(history); i++)
	{
		TupleTableSlot *newer = list_nth(history, i - 1);
		TupleTableSlot *older = list_nth(history, i);

		if (precedence(batch->plan, newer, older) == 0 &&
			tied_changes_differ(batch->plan, newer, older))
			report_tie(batch->plan, newer, change_position(batch->plan, older));
	}
	return history;
}

/* Fills the newest change's gaps from older ones, back to a delete or to what the target knows. */
static void
fold_partial_changes(Batch *batch, const Held *held, Winner *winner)
{
	const UpsertPlan *plan = batch->plan;
	List *history = take_history(batch, winner);
	TupleTableSlot *folded = linitial(history);
	ListCell *cell;

	foreach (cell, history)
	{
		TupleTableSlot *change = lfirst(cell);
		Operation operation = change_operation(plan, change);

		if (rules_verdict(batch->rules, operation, change, held, true).outcome == OUTCOME_STALE)
			break;
		if (operation == OPERATION_DELETE)
		{
			winner->null_means_unsent = false;
			break;
		}

		for (int i = 0; i < plan->ncolumns; i++)
		{
			if (!folded->tts_isnull[i])
				continue;
			folded->tts_values[i] = change->tts_values[i];
			folded->tts_isnull[i] = change->tts_isnull[i];
		}
	}
	slot_getallattrs(ExecCopySlot(winner->change, folded));
}

/* Makes the change that was dropped for being the same as the target's row. */
static void
restore_dropped_change(Batch *batch, TupleTableSlot *row, int64 position, TupleTableSlot *slot)
{
	TupleTableSlot *change = MakeSingleTupleTableSlot(batch->changes->type, &TTSOpsVirtual);

	memcpy(change->tts_values, row->tts_values, batch->plan->ncolumns * sizeof(Datum));
	memcpy(change->tts_isnull, row->tts_isnull, batch->plan->ncolumns * sizeof(bool));
	change_complete(batch->plan, change, OPERATION_UPSERT, position);
	slot_getallattrs(ExecCopySlot(slot, change));
	batch->counts[OUTCOME_UNCHANGED]--;
}

/* Consumes the changes of the next key. */
void
choose_winner(Batch *batch, const Held *held, Winner *winner)
{
	int64 dropped = known_rows_claimant(batch->known, held->row);

	if (dropped > 0)
		restore_dropped_change(batch, held->row, dropped, winner->change);
	else
		changes_take(batch->changes, &winner->change);
	winner->null_means_unsent = batch->plan->partial;

	if (batch->plan->partial && key_continues(batch, winner->change))
		fold_partial_changes(batch, held, winner);
	else
		keep_best(batch, winner);
}
