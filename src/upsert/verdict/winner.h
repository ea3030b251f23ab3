/*
 * winner.h
 *	  Reducing the changes of each key to the one that counts.
 */
#ifndef CSVPARSE_UPSERT_WINNER_H
#define CSVPARSE_UPSERT_WINNER_H

#include "sift/refusals.h"
#include "upsert/changes/known_rows.h"
#include "upsert/verdict/rules.h"

typedef struct Contest
{
	Changes *changes;
	KnownRows *known;		  /* or NULL */
	const Refusals *refusals; /* changes that are passed over, or NULL */

	TupleTableSlot *key; /* the first change of the key in hand */
	TupleTableSlot *best;
	TupleTableSlot *rival;
	TupleTableSlot *beaten_insert; /* the latest, or empty */
	TupleTableSlot *predecessor; /* the best change of a lower version than the winner, or empty */
	bool has_unused_key;
	bool is_new_key;
} Contest;

typedef struct Winner
{
	TupleTableSlot *change; /* NULL if the key has none. It lasts until the next key */
	bool keeps_on_null;		/* it is partial, and no delete went before it */
	bool follows_delete;
	int64 superseded;
	bool was_dropped; /* one of the key's changes, for being the same as the target's row */
} Winner;

extern Contest contest_begin(Changes *changes, KnownRows *known, const Refusals *refusals);

/* Moves to the next key, which contest->key then has. Its winner must be chosen before the next. */
extern void contest_next_key(Contest *contest);
extern Winner choose_winner(Contest *contest, const Held *held);

/* In its place: a Winner for each of the key's versions, the earliest first. The row may be NULL.
 */
extern List *choose_version_winners(Contest *contest, TupleTableSlot *open_row);

#endif
