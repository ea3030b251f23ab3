/*
 * attempts.h
 *	  Applying a batch, again and again until it stands or has failed for good.
 */
#ifndef CSVPARSE_UPSERT_ATTEMPTS_H
#define CSVPARSE_UPSERT_ATTEMPTS_H

#include "upsert/changes/batch.h"
#include "write/side_table.h"

/* Gives the count of each Outcome but the rejects, which go to the stream. The output may be NULL.
 */
extern void apply_batch(Batch *batch, SideTable *output, int64 *counts);

#endif
