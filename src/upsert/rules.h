/*
 * rules.h
 *	  Asking the rules in sql/upsert/rules.sql, once for each distinct question.
 */
#ifndef CSVPARSE_UPSERT_RULES_H
#define CSVPARSE_UPSERT_RULES_H

#include "upsert/plan.h"

typedef enum Operation
{
	OPERATION_UPSERT,
	OPERATION_DELETE,
	OPERATION_IGNORE,
	OPERATION_MISSING, /* a full snapshot lacks the target's row */
	OPERATION_UNKNOWN
} Operation;

/* In the order of csvparse_internal.upsert_tally. */
typedef enum Outcome
{
	OUTCOME_INSERTED,
	OUTCOME_UPDATED,
	OUTCOME_DELETED,
	OUTCOME_UNCHANGED,
	OUTCOME_STALE,
	OUTCOME_SUPERSEDED,
	OUTCOME_IGNORED,
	OUTCOME_MISSING,
	NUM_OUTCOMES
} Outcome;

/* What the database holds for one key. Either may be NULL. */
typedef struct Held
{
	TupleTableSlot *row; /* the plan's columns, then those below */
	TupleTableSlot *tombstone;
} Held;

#define HELD_SOFT_DELETED(plan) ((plan)->ncolumns)
#define HELD_TABLE(plan) ((plan)->ncolumns + 1)
#define HELD_ADDRESS(plan) ((plan)->ncolumns + 2)

typedef struct Verdict
{
	bool known;
	Outcome outcome;
	bool leaves_tombstone;
} Verdict;

typedef struct Rules Rules;

extern Rules *rules_create(const UpsertPlan *plan);
extern Operation rules_operation(Rules *rules, Datum indicator, bool isnull);
extern Verdict rules_verdict(Rules *rules, Operation operation, TupleTableSlot *change,
							 const Held *held, bool null_means_unsent);

#endif
