/*
 * statement.h
 *	  Running one SQL statement, with each row handed over as the executor makes it.
 */
#ifndef CSVPARSE_STATEMENT_H
#define CSVPARSE_STATEMENT_H

#include "executor/tuptable.h"
#include "nodes/params.h"
#include "utils/snapshot.h"

typedef struct Statement Statement;

/* Gets a row with all its values extracted, in a memory context that lasts for that row. */
typedef void SlotHandler(TupleTableSlot *row, void *argument);

/* It runs with the caller's privileges and search_path, and lasts as the memory context does. */
extern Statement *statement_prepare(const char *sql, ParamListInfo parameters);
extern void statement_expect(Statement *statement, int column, Oid type);
extern struct PlannedStmt *statement_plan(Statement *statement);
extern double statement_estimate(Statement *statement);

/* Without a snapshot it takes a new one, as any statement of a procedure does. */
extern uint64 statement_run(Statement *statement, Snapshot snapshot, SlotHandler *handler,
							void *argument);

/* For what the executor does not run, such as CREATE TABLE and CALL. */
extern void run_utility(const char *sql);

extern void set_parameter(ParamListInfo parameters, int index, Oid type, Datum value, bool isnull);
extern void push_statement_snapshot(void);
extern char *slot_value_text(TupleTableSlot *row, int index, const char *if_null);

#endif
