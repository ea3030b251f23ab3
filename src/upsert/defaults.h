/*
 * defaults.h
 *	  Giving a new row the defaults of the columns that a partial change did not send.
 */
#ifndef CSVPARSE_UPSERT_DEFAULTS_H
#define CSVPARSE_UPSERT_DEFAULTS_H

#include "upsert/changes.h"

typedef struct Defaults Defaults;

extern Defaults *defaults_create(const Changes *changes);
extern TupleTableSlot *defaults_fill(Defaults *defaults, TupleTableSlot *change);

#endif
