/*
 * direct_insert.h
 *	  Inserting complete rows straight into a table or its partitions.
 */
#ifndef CSVPARSE_DIRECT_INSERT_H
#define CSVPARSE_DIRECT_INSERT_H

#include "executor/tuptable.h"
#include "parser/parse_node.h"

typedef struct DirectInsert DirectInsert;

/*
 * *line is read for each row, and is set while a batched row is in hand again.
 *
 * With "whole", this is a part of that insert, in a subtransaction. It fires row triggers only, and
 * direct_insert_settle_part then adds its rows to the whole's transition table, or drops them.
 */
extern DirectInsert *direct_insert_begin(ParseState *range_table, bool may_batch, int64 *line,
										 DirectInsert *whole);
extern void direct_insert_row(DirectInsert *insert, TupleTableSlot *slot);
extern void direct_insert_settle_part(DirectInsert *whole, bool is_kept);
extern uint64 direct_insert_end(DirectInsert *insert);

#endif
