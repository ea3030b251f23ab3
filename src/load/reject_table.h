/*
 * reject_table.h
 *	  The table that takes a load's bad records.
 */
#ifndef CSVPARSE_REJECT_TABLE_H
#define CSVPARSE_REJECT_TABLE_H

#include "utils/relcache.h"

#include "read/faults.h"

typedef struct RejectTable RejectTable;

extern RejectTable *reject_table_open(const char *name, Relation target, const char *source);
extern RejectSink reject_table_add;
extern void reject_table_close(RejectTable *rejects);

#endif
