/*
 * direct.h
 *	  Writing to a local table, its partitions and its children, as the executor would.
 */
#ifndef CSVPARSE_WRITE_DIRECT_H
#define CSVPARSE_WRITE_DIRECT_H

#include "write/table_writer.h"

typedef struct DirectWriter DirectWriter;

/* What the result points to is put in result_context. */
extern DirectWriter *direct_begin(const WritePlan *plan, WriteResult *result,
								  MemoryContext result_context);
extern void direct_forbid_batches(DirectWriter *writer);

/*
 * Writes must come kind by kind, except for an edit of which direct_may_edit_early says that no
 * trigger or constraint could notice its order.
 */
extern bool direct_may_edit_early(DirectWriter *writer, const RowWrite *write);
extern void direct_write(DirectWriter *writer, const RowWrite *write);
extern void direct_end(DirectWriter *writer);

extern void direct_fire_before_statement(const WritePlan *plan, WriteKind kind);

#endif
