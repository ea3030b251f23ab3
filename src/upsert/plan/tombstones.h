/*
 * tombstones.h
 *	  The table in which a target remembers its deletes: finding it, checking it and asking for it.
 */
#ifndef CSVPARSE_UPSERT_TOMBSTONES_H
#define CSVPARSE_UPSERT_TOMBSTONES_H

#include "upsert/plan/plan.h"

extern void plan_tombstones(UpsertPlan *plan);

/* For a batch that has a delete. The target is opened anew if they have to be created. */
extern void plan_require_tombstones(UpsertPlan *plan);

#endif
