/*
 * history.h
 *	  Judging a key of a table that keeps each of its states as a row.
 */
#ifndef CSVPARSE_UPSERT_HISTORY_H
#define CSVPARSE_UPSERT_HISTORY_H

#include "upsert/verdict/judgement.h"

typedef struct Historian Historian;

extern Historian *historian_create(Judgement *judgement);

/* Consumes the contest's key in hand. Either finder may be NULL. */
extern void history_judge_key(Historian *historian, Contest *contest, Finder *rows,
							  Finder *tombstones);

/* For the first row of a key that a snapshot lacks. The finder passes the others. */
extern void history_judge_missing_row(Historian *historian, Finder *rows, TupleTableSlot *row);

#endif
