/*
 * appeals.c
 *	  Trying again the changes that may have been refused through the fault of others.
 *
 * A change may have lacked a parent row or a unique value that a change accepted since then
 * provides. And where a key's changes are folded into one write, a bad one makes the newer ones
 * fail too. So each such change is tried again, together with the accepted changes of its key and
 * no other refused one. It stays refused only if that fails.
 */
#include "postgres.h"

#include "upsert/appeals.h"

/* Each round tries all refused changes, and a chain of refusals could ask for any number. */
#define MAX_ROUNDS 8

/* All changes of some keys. It ends "keys". */
static Changes *
changes_of_keys(Changes *changes, Changes *keys)
{
	Changes *result = changes_begin(changes->plan);

	changes_rewind(keys);
	for (changes_rewind(changes); !TTS_EMPTY(keys->next) && !TTS_EMPTY(changes->next);)
	{
		int order = compare_keys(changes->plan, changes->next, keys->next);

		if (order == 0)
			changes_add(result, changes->next);
		changes_advance(order > 0 ? keys : changes);
	}
	changes_end(keys);
	return result;
}

Changes *
keys_refused_since(Changes *changes, const Refusals *refusals, int64 earlier)
{
	const UpsertPlan *plan = changes->plan;
	Changes *keys = changes_begin(plan);

	for (changes_rewind(changes); plan->nkeys > 0 && !TTS_EMPTY(changes->next);
		 changes_advance(changes))
		if (refusal_number(refusals, change_position(plan, changes->next)) > earlier)
			changes_add(keys, changes->next);
	return changes_of_keys(changes, keys);
}

/* Withdraws each key's earliest refusal up to number "last", and returns those keys' changes. */
static Changes *
withdraw_one_for_each_key(Changes *changes, Refusals *refusals, int64 last)
{
	const UpsertPlan *plan = changes->plan;
	Changes *keys = changes_begin(plan);
	TupleTableSlot *change = changes_make_slot(changes);

	for (changes_rewind(changes); !TTS_EMPTY(changes->next);)
	{
		int64 earliest = last + 1;
		int64 chosen = 0;
		bool is_folded = false;

		do
		{
			int64 position;
			int64 number;

			changes_take(changes, &change);
			is_folded |= folds_changes(plan) && key_continues(changes, change);
			position = change_position(plan, change);
			number = refusal_number(refusals, position);
			if (number > 0 && number < earliest &&
				(is_folded || refusal_depends_on_rows(refusals, position)))
			{
				earliest = number;
				chosen = position;
			}
		} while (key_continues(changes, change));

		if (chosen > 0)
		{
			refusals_withdraw(refusals, chosen);
			changes_add(keys, change);
		}
	}
	return changes_of_keys(changes, keys);
}

static void
appeal_each_once(Changes *all, Refusals *refusals, AppealHandler *handler, void *argument)
{
	int64 last = refusals_count(refusals);
	Changes *changes = withdraw_one_for_each_key(all, refusals, last);

	while (changes->count > 0)
	{
		Changes *tried = changes;

		handler(tried, argument);
		refusals_end_appeal(refusals);
		changes = withdraw_one_for_each_key(tried, refusals, last);
		changes_end(tried);
	}
	changes_end(changes);
}

void
appeal_refusals(Changes *changes, Refusals *refusals, AppealHandler *handler, void *argument)
{
	int64 standing = PG_INT64_MAX;

	if (changes->plan->nkeys == 0)
		return;
	for (int round = 0; round < MAX_ROUNDS && refusals_standing(refusals) < standing; round++)
	{
		standing = refusals_standing(refusals);
		appeal_each_once(changes, refusals, handler, argument);
	}
}
