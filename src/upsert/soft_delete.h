/*
 * soft_delete.h
 *	  The column that marks a row as deleted, for the code that stands in for the plan's statements.
 */
#ifndef CSVPARSE_UPSERT_SOFT_DELETE_H
#define CSVPARSE_UPSERT_SOFT_DELETE_H

#include "upsert/plan.h"

/* The row is one of the target itself. These do nothing if the plan has no such column. */
extern bool soft_delete_is_marked(const UpsertPlan *plan, TupleTableSlot *row);
extern void soft_delete_mark(const UpsertPlan *plan, TupleTableSlot *row, bool is_deleted);

#endif
