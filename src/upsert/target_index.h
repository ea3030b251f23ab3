/*
 * target_index.h
 *	  Finding the rows of rising keys in the target's own B-tree.
 */
#ifndef CSVPARSE_UPSERT_TARGET_INDEX_H
#define CSVPARSE_UPSERT_TARGET_INDEX_H

#include "utils/snapshot.h"

#include "upsert/changes.h"

typedef struct TargetIndex TargetIndex;

/* An index of a plain table that starts with the plan's key, in the same order. May be NULL. */
extern Relation find_key_index(const UpsertPlan *plan);

/* Returns NULL if only the plan's scan can serve. Without a snapshot, takes a new one. */
extern TargetIndex *target_index_begin(const Changes *changes, Relation index, Snapshot snapshot);

/* The row as the plan's scan would give it, until the next call, or NULL. */
extern TupleTableSlot *target_index_find(TargetIndex *target, TupleTableSlot *change);
extern bool target_index_is_exhausted(const TargetIndex *target);
extern void target_index_end(TargetIndex *target);

#endif
