/*
 * winners.h
 *	  Reducing the changes of each key to the one that counts.
 */
#ifndef CSVPARSE_UPSERT_WINNERS_H
#define CSVPARSE_UPSERT_WINNERS_H

#include "upsert/batch.h"

typedef struct Winner
{
	TupleTableSlot *change;
	TupleTableSlot *rival;	/* room for the others */
	bool null_means_unsent; /* it is partial, and no delete went before it */
} Winner;

extern void choose_winner(Batch *batch, const Held *held, Winner *winner);

#endif
