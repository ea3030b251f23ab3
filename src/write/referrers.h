/*
 * referrers.h
 *	  Sparing a deleted row the triggers of the foreign keys through which nothing refers to it.
 */
#ifndef CSVPARSE_WRITE_REFERRERS_H
#define CSVPARSE_WRITE_REFERRERS_H

#include "nodes/execnodes.h"

/* Returns a list with an element for each foreign key to the table that can be checked here. */
extern List *referrers_open(ResultRelInfo *table);

/* Between these two, the triggers that would find no row are off. The row is deleted already. */
extern void referrers_begin_row(List *referrers, TupleTableSlot *row);
extern void referrers_end_row(List *referrers);

extern void referrers_close(List *referrers);

#endif
