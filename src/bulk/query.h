/*
 * query.h
 *	  The query that a bulk write takes its rows from.
 */
#ifndef CSVPARSE_BULK_QUERY_H
#define CSVPARSE_BULK_QUERY_H

#include "bulk/batch_queue.h"

extern void query_fill_batches(const char *sql, ParamExternData parameter, BatchQueue *queue);

#endif
