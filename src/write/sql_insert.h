/*
 * sql_insert.h
 *	  Inserting rows with one INSERT statement, where only that can serve.
 */
#ifndef CSVPARSE_SQL_INSERT_H
#define CSVPARSE_SQL_INSERT_H

#include "executor/tuptable.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

typedef struct SqlInsert SqlInsert;

extern bool sql_insert_is_needed(Relation target, List *attnums);

/* *line is read for each row, and is set while the statement has a row in hand. */
extern SqlInsert *sql_insert_begin(Relation target, List *attnums, int64 *line);
extern void sql_insert_row(SqlInsert *insert, TupleTableSlot *slot);
extern uint64 sql_insert_end(SqlInsert *insert);
extern void sql_insert_discard(SqlInsert *insert);

extern char *sql_table_name(Relation table);

#endif
