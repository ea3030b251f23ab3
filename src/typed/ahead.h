/*
 * ahead.h
 *	  Converting a run of records in one subtransaction, for a reader that survives bad values.
 */
#ifndef CSVPARSE_AHEAD_H
#define CSVPARSE_AHEAD_H

#include "typed/row.h"

typedef struct Ahead Ahead;

extern Ahead *ahead_create(Records *records, Row *row);

/* In place of row_fill on the current record. */
extern bool ahead_fill(Ahead *ahead, Fault *fault);

#endif
