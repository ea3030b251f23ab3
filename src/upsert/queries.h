/*
 * queries.h
 *	  Running a plan's SQL, with each row handed over as the executor makes it.
 */
#ifndef CSVPARSE_UPSERT_QUERIES_H
#define CSVPARSE_UPSERT_QUERIES_H

#include "executor/spi.h"

#include "statement.h"
#include "upsert/plan.h"

typedef struct UpsertQuery
{
	SPIPlanPtr prepared;
	ParamListInfo parameters;
	TupleDesc columns;
} UpsertQuery;

typedef void (*RowHandler)(TupleTableSlot *row, void *arg);

extern UpsertQuery *query_prepare(const char *sql, ParamListInfo parameters);
extern void query_expect(const UpsertQuery *query, int index, Oid type);
extern void query_expect_columns(const UpsertQuery *query, const UpsertPlan *plan, int count);
extern void query_expect_held_row(const UpsertQuery *query, const UpsertPlan *plan);
extern double query_estimate(const UpsertQuery *query);
extern void query_run(const UpsertQuery *query, RowHandler handler, void *arg);
extern void query_run_as_of(const UpsertQuery *query, Snapshot snapshot, RowHandler handler,
							void *arg);
extern bool query_sees_latest(const UpsertQuery *query);

#endif
