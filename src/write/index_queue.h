/*
 * index_queue.h
 *	  Adding a statement's B-tree entries in key order, where they come in none.
 */
#ifndef CSVPARSE_INDEX_QUEUE_H
#define CSVPARSE_INDEX_QUEUE_H

#include "nodes/execnodes.h"

/* Those of one statement, and those of one table in it. */
typedef struct IndexBacklog IndexBacklog;
typedef struct QueuedTable QueuedTable;

/* *position is read for each row, and is set if one of its entries fails later. */
extern IndexBacklog *index_backlog_create(int64 *position);

/* A sample of rows decides which indexes get a queue. Returns NULL if it is too small for that. */
extern QueuedTable *index_backlog_add_table(IndexBacklog *backlog, ResultRelInfo *table,
											TupleTableSlot **sample, int count);

/* Follows ExecInsertIndexTuples, which passes over the indexes that have a queue. */
extern void index_backlog_add_row(QueuedTable *table, TupleTableSlot *row);

/* Is due before anything may look for the rows, and before the indexes are closed. */
extern void index_backlog_flush(IndexBacklog *backlog);

extern Size bulk_memory_limit(void);

#endif
