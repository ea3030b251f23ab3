/*
 * bounds.h
 *	  What the stage's keys say about the part of the target that is worth reading.
 */
#ifndef CSVPARSE_UPSERT_BOUNDS_H
#define CSVPARSE_UPSERT_BOUNDS_H

#include "nodes/params.h"

#include "upsert/plan.h"

typedef struct Bounds Bounds;

extern Bounds *bounds_create(const UpsertPlan *plan);
extern void bounds_add(Bounds *bounds, TupleTableSlot *change);
extern void bounds_cover_missing_rows(Bounds *bounds);
extern Bounding bounds_kind(const Bounds *bounds);
extern ParamListInfo bounds_parameters(const Bounds *bounds);

#endif
