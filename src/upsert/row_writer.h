/*
 * row_writer.h
 *	  Updating and deleting rows at the addresses where the scan found them.
 */
#ifndef CSVPARSE_UPSERT_ROW_WRITER_H
#define CSVPARSE_UPSERT_ROW_WRITER_H

#include "upsert/spools.h"

typedef struct RowWriter RowWriter;

/* These two go by the tables that hold the edits made so far. */
extern bool can_write_rows(const Spools *spools);
extern RowWriter *row_writer_begin(const Spools *spools);

extern bool row_writer_put(RowWriter *writer, SpoolKind kind, TupleTableSlot *edit);
extern void row_writer_end(RowWriter *writer);

#endif
