/*
 * row_builder.h
 *	  Making a value of the table type from a row of the source.
 */
#ifndef CSVPARSE_ROW_BUILDER_H
#define CSVPARSE_ROW_BUILDER_H

#include "executor/tuptable.h"

#include "bulk/batch_queue.h"

typedef struct RowBuilder RowBuilder;

extern RowBuilder *row_builder_begin(const BulkJob *job, TupleDesc source);
extern void row_builder_add(RowBuilder *builder, TupleTableSlot *source, BatchQueue *queue);
extern void row_builder_end(RowBuilder *builder);

#endif
