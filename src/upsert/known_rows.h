/*
 * known_rows.h
 *	  Dropping, as they are read, the rows of a large stage that the target has already.
 */
#ifndef CSVPARSE_UPSERT_KNOWN_ROWS_H
#define CSVPARSE_UPSERT_KNOWN_ROWS_H

#include "upsert/bounds.h"
#include "upsert/queries.h"

typedef struct KnownRows KnownRows;

extern KnownRows *known_rows_read(const UpsertPlan *plan, const UpsertQuery *stage);
extern bool known_rows_claim(KnownRows *known, TupleTableSlot *change, int64 position);
extern int64 known_rows_claimant(KnownRows *known, TupleTableSlot *row);
extern void known_rows_bound_unclaimed(KnownRows *known, Bounds *bounds);
extern Snapshot known_rows_snapshot(const KnownRows *known);
extern void known_rows_end(KnownRows *known);

#endif
