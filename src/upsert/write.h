/*
 * write.h
 *	  Carrying out the verdicts: deletes before updates where that matters, and inserts last.
 */
#ifndef CSVPARSE_UPSERT_WRITE_H
#define CSVPARSE_UPSERT_WRITE_H

#include "upsert/batch.h"

typedef struct Writer Writer;

extern Writer *write_begin(Batch *batch);
extern void write_verdict(Writer *writer, Verdict verdict, TupleTableSlot *change,
						  TupleTableSlot *row, bool null_means_unsent);
extern void write_only_inserts_remain(Writer *writer);
extern void write_end(Writer *writer);

#endif
