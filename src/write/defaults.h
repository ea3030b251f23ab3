/*
 * defaults.h
 *	  What a column gets when a new row has no value for it.
 */
#ifndef CSVPARSE_WRITE_DEFAULTS_H
#define CSVPARSE_WRITE_DEFAULTS_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

extern Expr *column_default(Relation table, AttrNumber attnum);

#endif
