/*
 * copy_hook.c
 *	  Taking over COPY ... (FORMAT csvparse).
 *
 * The hooks below ours must see the statement, or pgaudit and pg_stat_statements would miss it. But
 * PostgreSQL, at the end of the chain, would refuse the format. So the statement goes on, with its
 * own text and query ID, as a CALL of a procedure that does the work.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "job/copy.h"
#include "job/copy_hook.h"

static ProcessUtility_hook_type next_utility_hook;

static DefElem *
find_our_format(Node *statement)
{
	ListCell *cell;

	if (!IsA(statement, CopyStmt))
		return NULL;
	foreach (cell, ((CopyStmt *) statement)->options)
	{
		DefElem *option = lfirst_node(DefElem, cell);

		if (strcmp(option->defname, "format") == 0 && strcmp(defGetString(option), "csvparse") == 0)
			return option;
	}
	return NULL;
}

static Oid
find_procedure(void)
{
	Oid procedure = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("run_copy"),
									PointerGetDatum(buildoidvector((Oid[]){INTERNALOID}, 1)),
									ObjectIdGetDatum(get_namespace_oid("csvparse_internal", true)));

	if (!OidIsValid(get_extension_oid("csvparse", true)))
		copy_refuse("a database without the extension", "Run CREATE EXTENSION csvparse.");
	if (!OidIsValid(procedure))
		copy_refuse("a database with an older version of the extension",
					"Run ALTER EXTENSION csvparse UPDATE.");
	return procedure;
}

static PlannedStmt *
as_call(const PlannedStmt *statement, const CopyCall *argument)
{
	List *name = list_make2(makeString("csvparse_internal"), makeString("run_copy"));
	PlannedStmt *result = makeNode(PlannedStmt);
	CallStmt *call = makeNode(CallStmt);

	call->funccall = makeFuncCall(name, NIL, COERCE_EXPLICIT_CALL, -1);
	call->funcexpr = makeFuncExpr(find_procedure(), VOIDOID,
								  list_make1(makeConst(INTERNALOID, -1, InvalidOid, sizeof(Pointer),
													   PointerGetDatum(argument), false, true)),
								  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	*result = *statement;
	result->utilityStmt = (Node *) call;
	return result;
}

static void
process_utility(PlannedStmt *statement, const char *query, bool is_read_only,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	CopyCall call = {statement,	  find_our_format(statement->utilityStmt),
					 query,		  parameters,
					 environment, completion};

	(next_utility_hook ? next_utility_hook : standard_ProcessUtility)(
		call.format != NULL ? as_call(statement, &call) : statement, query, is_read_only, context,
		parameters, environment, destination, completion);
}

void
copy_hook_install(void)
{
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
