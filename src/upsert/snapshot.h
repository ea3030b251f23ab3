/*
 * snapshot.h
 *	  Making sure that a source is whole before "delete_missing" goes by it.
 */
#ifndef CSVPARSE_UPSERT_SNAPSHOT_H
#define CSVPARSE_UPSERT_SNAPSHOT_H

#include "upsert/plan/plan.h"

/* Once the source has been read, with so many rows that are not ignored. */
extern void require_whole_snapshot(const UpsertPlan *plan, int64 rows);
extern void refuse_empty_snapshot(const UpsertPlan *plan, const char *hint);

/* Once the target has been read. */
extern void limit_missing_rows(const UpsertPlan *plan, int64 missing, int64 in_scope);

#endif
