/*
 * column_default.h
 *	  What a column gets when a new row has no value for it.
 */
#ifndef CSVPARSE_COLUMN_DEFAULT_H
#define CSVPARSE_COLUMN_DEFAULT_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

extern Expr *column_default(Relation table, AttrNumber attnum);

#endif
