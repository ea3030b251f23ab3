/*
 * judgement.h
 *	  What the judge is given, and what it finds.
 */
#ifndef CSVPARSE_UPSERT_JUDGEMENT_H
#define CSVPARSE_UPSERT_JUDGEMENT_H

#include "upsert/changes/batch.h"
#include "upsert/verdict/winner.h"
#include "write/spool.h"

/* The row is the one to be edited, as a finder gives it, or NULL for an insert. */
typedef void JudgedWriteHandler(const RowWrite *write, TupleTableSlot *row, void *argument);

typedef struct Judgement
{
	/* What the caller gives. */
	const Batch *batch;
	const Refusals *refusals; /* or NULL, as are the last two */
	Snapshot snapshot;
	JudgedWriteHandler *write;
	void *argument;
	void (*only_inserts_remain)(void *argument);
	WriteSpool *tombstone_writes;

	/* What it finds. */
	int64 counts[NUM_OUTCOMES]; /* dropped rows that turn out to count are taken from "unchanged" */
	int64 writes[NUM_WRITE_KINDS];
	int64 rows_in_scope; /* of a snapshot: those that it could remove */
	bool has_read_target;
	uint64 digest; /* of the target's rows for the keys, once it has been read */
} Judgement;

static inline void
judgement_write(Judgement *judgement, const RowWrite *write, TupleTableSlot *row)
{
	judgement->writes[write->kind]++;
	judgement->write(write, row, judgement->argument);
}

static inline void
judgement_count(Judgement *judgement, const Winner *winner, Outcome outcome)
{
	judgement->counts[outcome]++;
	judgement->counts[OUTCOME_SUPERSEDED] += winner->superseded;
	judgement->counts[OUTCOME_UNCHANGED] -= winner->was_dropped;
}

#endif
