/*
 * timeline.h
 *	  All that is known to have happened to one key, in the order of time.
 */
#ifndef CSVPARSE_UPSERT_TIMELINE_H
#define CSVPARSE_UPSERT_TIMELINE_H

#include "upsert/verdict/winner.h"

/* A time at which a row starts or ends. At least one of the pointers is set, or else is_end. */
typedef struct Moment
{
	NullableDatum time;
	Held held;	 /* the row that starts then, and the tombstone of that version */
	bool is_end; /* of a row that the target has */
	const Winner *winner;
	Verdict verdict; /* on the winner */
} Moment;

/* Returns Moments, from lists of rows, of tombstones and of Winners. */
extern List *make_timeline(const UpsertPlan *plan, List *rows, List *tombstones, List *winners);

#endif
