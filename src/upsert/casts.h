/*
 * casts.h
 *	  Turning a value of the stage into one of the target.
 */
#ifndef CSVPARSE_UPSERT_CASTS_H
#define CSVPARSE_UPSERT_CASTS_H

#include "upsert/plan.h"

typedef struct ColumnCast ColumnCast;

extern ColumnCast *column_cast_create(const UpsertPlan *plan, int index, Form_pg_attribute source);
extern bool column_cast_apply(ColumnCast *cast, Datum *value, bool *isnull);

#endif
