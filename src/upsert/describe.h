/*
 * describe.h
 *	  Showing in errors the rows that start with a plan's columns.
 */
#ifndef CSVPARSE_UPSERT_DESCRIBE_H
#define CSVPARSE_UPSERT_DESCRIBE_H

#include "upsert/plan.h"

extern char *describe_value(TupleTableSlot *row, int index);
extern char *describe_key(const UpsertPlan *plan, TupleTableSlot *row);
extern char *describe_version(const UpsertPlan *plan, TupleTableSlot *row);
extern void report_several_rows(const UpsertPlan *plan, TupleTableSlot *row);

#endif
