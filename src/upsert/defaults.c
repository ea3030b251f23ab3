/*
 * defaults.c
 *	  Giving a new row the defaults of the columns that a partial change did not send.
 *
 * Written out as SQL, a default would be looked up again on the caller's search path.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "upsert/defaults.h"
#include "schema/column.h"

struct Defaults
{
	const UpsertPlan *plan;
	ExprContext *context;
	TupleTableSlot *filled;
	ExprState **values; /* by column, NULL where there is none */
};

Defaults *
defaults_create(const Changes *changes)
{
	const UpsertPlan *plan = changes->plan;
	Defaults *defaults = palloc(sizeof(Defaults));

	defaults->plan = plan;
	defaults->context = CreateStandaloneExprContext();
	defaults->filled = MakeSingleTupleTableSlot(changes->type, &TTSOpsVirtual);
	defaults->values = palloc0(plan->ncolumns * sizeof(ExprState *));
	for (int i = plan->nkeys + plan->nversions; i < plan->ncolumns; i++)
		defaults->values[i] =
			ExecInitExpr(column_default(plan->target, plan->columns[i].attnum), NULL);
	return defaults;
}

/* The result lasts as long as the change and the current memory context do. */
TupleTableSlot *
defaults_fill(Defaults *defaults, TupleTableSlot *change)
{
	TupleTableSlot *filled = project_row(defaults->filled, change);

	for (int i = 0; i < defaults->plan->ncolumns; i++)
		if (filled->tts_isnull[i] && defaults->values[i] != NULL)
			filled->tts_values[i] =
				ExecEvalExpr(defaults->values[i], defaults->context, &filled->tts_isnull[i]);
	return filled;
}
