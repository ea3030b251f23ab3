/*
 * row_batch.h
 *	  The rows that wait to go into one table or partition together.
 */
#ifndef CSVPARSE_ROW_BATCH_H
#define CSVPARSE_ROW_BATCH_H

#include "access/heapam.h"
#include "nodes/execnodes.h"

#include "write/packer.h"

#define BATCH_ROWS 1000
#define BATCH_SIZE (128 * 1024)

typedef struct RowBatch
{
	ResultRelInfo *relation;
	int options; /* of table_multi_insert */
	MemoryContext context;
	TupleDesc descriptor; /* a copy, which spares the slots counting references */
	Packer *packer;		  /* for a table of heap tuples */
	BulkInsertState bulk_state;
	int count;
	size_t size;
	TupleTableSlot *slots[BATCH_ROWS];
	int64 lines[BATCH_ROWS];
} RowBatch;

extern RowBatch *row_batch_begin(ResultRelInfo *relation, int options);
extern size_t row_batch_add(RowBatch *batch, TupleTableSlot *row, int64 line);

/* The slots then have their addresses, and last until row_batch_clear. */
extern void row_batch_insert(RowBatch *batch, CommandId command);
extern void row_batch_clear(RowBatch *batch);
extern void row_batch_end(RowBatch *batch);

static inline bool
row_batch_is_full(const RowBatch *batch)
{
	return batch->count == BATCH_ROWS || batch->size >= BATCH_SIZE;
}

#endif
