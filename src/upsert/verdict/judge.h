/*
 * judge.h
 *	  Walking the changes, the target and its tombstones together, all in key order.
 */
#ifndef CSVPARSE_UPSERT_JUDGE_H
#define CSVPARSE_UPSERT_JUDGE_H

#include "upsert/verdict/winner.h"
#include "write/spool.h"

typedef struct Judgement
{
	/* What the caller gives. */
	Changes *changes;
	KnownRows *known; /* or NULL, as are the next and the last two */
	const Refusals *refusals;
	Snapshot snapshot;
	WriteHandler *write;
	void *argument;
	void (*only_inserts_remain)(void *argument);
	WriteSpool *tombstone_writes;

	/* What it finds. */
	int64 counts[NUM_OUTCOMES]; /* dropped rows that turn out to count are taken from "unchanged" */
	int64 rows_in_scope;		/* of a full snapshot: those of the target that are not marked */
	bool has_read_target;
	uint64 digest; /* of the target's rows for the keys, once it has been read */
} Judgement;

extern void judge_changes(Judgement *judgement);

/* What the judge would find of the target under a snapshot, or of the tombstones. */
extern uint64 digest_rows(Changes *changes, const KnownRows *known, const KeyedTable *table,
						  Snapshot snapshot);

/* Whether every row of the target has to be looked at. */
static inline bool
needs_all_rows(const UpsertPlan *plan, const KnownRows *known)
{
	return plan->delete_missing && known == NULL;
}

#endif
