/*
 * table_writer.h
 *	  Inserting rows with every check that COPY FROM makes.
 */
#ifndef CSVPARSE_TABLE_WRITER_H
#define CSVPARSE_TABLE_WRITER_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

#include "statement.h"

/* A NULL in a column that has a default is replaced by that. */
#define WRITER_NULLS_TAKE_DEFAULTS (1 << 0)

typedef struct TableWriter TableWriter;

/* The arguments of one table_writer_put. */
typedef struct NumberedRow
{
	Datum *values;
	bool *nulls;
	int64 line;
} NumberedRow;

/*
 * From begin to end is one statement, which needs an active snapshot. The caller holds
 * RowExclusiveLock on the target, and supplies the columns that "attnums" lists; the others get
 * their defaults. A row's arrays have an entry for every attribute of the target, NULL where it is
 * not supplied, and are not needed after the call. Errors name the row's line unless that is 0.
 */
extern TableWriter *table_writer_begin(Relation target, List *attnums, int flags);
extern void table_writer_put(TableWriter *writer, const Datum *values, const bool *nulls,
							 int64 line);
extern uint64 table_writer_end(TableWriter *writer);

/* What table_writer_begin checks first, for a caller that has other work to do before that. */
extern struct ParseState *table_writer_check_rights(Relation target, List *attnums);

/*
 * In place of table_writer_put: inserts all of the rows, foreign keys checked, or returns the
 * error and inserts none. *line is then the likely culprit's, or 0.
 */
extern bool table_writer_can_try(const TableWriter *writer);
extern ErrorData *table_writer_try(TableWriter *writer, const NumberedRow *rows, int count,
								   int64 *line);

#endif
