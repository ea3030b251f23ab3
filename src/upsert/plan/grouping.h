/*
 * grouping.h
 *	  The option "replace_by", resolved against the columns of a plan.
 */
#ifndef CSVPARSE_UPSERT_GROUPING_H
#define CSVPARSE_UPSERT_GROUPING_H

#include "upsert/plan/plan.h"

/* Is due after the plan's history, if it has one. */
extern void plan_grouping(UpsertPlan *plan);

#endif
