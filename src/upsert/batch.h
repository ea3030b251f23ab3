/*
 * batch.h
 *	  The state of one attempt to apply a stage, and the steps that it goes through.
 */
#ifndef CSVPARSE_UPSERT_BATCH_H
#define CSVPARSE_UPSERT_BATCH_H

#include "upsert/bounds.h"
#include "upsert/changes.h"
#include "upsert/known_rows.h"
#include "upsert/queries.h"
#include "upsert/rules.h"

typedef struct Batch
{
	UpsertPlan *plan;
	Rules *rules;
	Changes *changes;
	bool locks_rows;	/* before it judges them */
	KnownRows *known;	/* NULL unless unchanged rows are dropped early */
	Relation key_index; /* or NULL */
	Bounds *bounds;
	ParamListInfo bound_values;
	int64 counts[NUM_OUTCOMES];
	int64 unwritten;	 /* updates and deletes that did not reach their row */
	char *unwritten_key; /* one of them, where the plan asks for it */
} Batch;

extern void read_stage(Batch *batch, const UpsertQuery *stage);
extern void judge_changes(Batch *batch);

/* Prepares one of a field's statements. Returns NULL if the plan has no need of it. */
static inline UpsertQuery *
bounded_query(const Batch *batch, const char *field, Bounding bounding)
{
	char *sql = plan_bounded_statement(batch->plan, field, bounding);

	return sql != NULL ? query_prepare(sql, batch->bound_values) : NULL;
}

#endif
