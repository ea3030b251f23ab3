/*
 * index_queue.h
 *	  Adding a statement's B-tree entries in key order, where they come in none.
 */
#ifndef CSVPARSE_INDEX_QUEUE_H
#define CSVPARSE_INDEX_QUEUE_H

#include "nodes/execnodes.h"

/* Those of one statement, and those of one table in it. */
typedef struct IndexQueues IndexQueues;
typedef struct TableQueues TableQueues;

/* *line is read for each row, and is set if one of its entries fails later. */
extern IndexQueues *index_queues_create(int64 *line);

/*
 * A table's first sample of rows decides which of its indexes get a queue. Until there has been
 * one, the result is NULL.
 */
extern TableQueues *index_queues_of(IndexQueues *queues, ResultRelInfo *table,
									TupleTableSlot **sample, int count);

/* Follows ExecInsertIndexTuples, which passes over the indexes that have a queue. */
extern void index_queues_add(TableQueues *table, TupleTableSlot *row);

/* Is due before anything may look for the rows, and before the indexes are closed. */
extern void index_queues_flush(IndexQueues *queues);

extern Size bulk_memory_limit(void);

#endif
