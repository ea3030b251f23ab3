/*
 * known_rows.h
 *	  Dropping, as they are read, the rows of a large stage that the target has already.
 */
#ifndef CSVPARSE_UPSERT_KNOWN_ROWS_H
#define CSVPARSE_UPSERT_KNOWN_ROWS_H

#include "upsert/bounds.h"
#include "upsert/changes.h"
#include "upsert/queries.h"

typedef struct KnownRows KnownRows;

extern KnownRows *known_rows_read(const Changes *changes, const UpsertQuery *stage);
extern bool known_rows_offer(KnownRows *known, TupleTableSlot *change);
extern TupleTableSlot *known_rows_next_unclaimed(KnownRows *known, int64 *dropped);
extern int64 known_rows_claimant(KnownRows *known, TupleTableSlot *row);
extern void known_rows_bound_unclaimed(KnownRows *known, Bounds *bounds);
extern Snapshot known_rows_snapshot(const KnownRows *known);
extern void known_rows_end(KnownRows *known);

#endif
