/*
 * copy_hook.c
 *	  COPY ... FROM ... (FORMAT csvparse).
 *
 * The hooks below ours must see the statement, or pgaudit and pg_stat_statements would miss it. But
 * PostgreSQL, at the end of the chain, would refuse the format. So the statement goes on, with its
 * own text and query ID, as a CALL of a procedure that does the work.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "commands/copy.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "load/load.h"

PG_FUNCTION_INFO_V1(csvparse_run_copy);

typedef struct CopyCall
{
	const CopyStmt *copy;
	DefElem *format;
	QueryCompletion *completion;
} CopyCall;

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

static void __attribute__((noreturn)) refuse(const char *feature, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("format csvparse does not support %s", feature), errhint("%s", hint));
}

static void
check_statement(const CopyStmt *copy)
{
	ListCell *cell;

	if (!copy->is_from)
		refuse("COPY TO", "Use format csv.");
	if (copy->is_program)
		refuse("PROGRAM", "Use psql's \\copy ... from program, which runs it on the client.");
	if (copy->whereClause != NULL)
		refuse("WHERE", "Use INSERT ... SELECT from parse_csv_as.");
	if (copy->filename == NULL && whereToSendOutput != DestRemote)
		refuse("STDIN without a client", "Name a file.");
	foreach (cell, copy->options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, "freeze") == 0)
			refuse("FREEZE", "Run VACUUM FREEZE after the load.");
}

/* The client goes on sending after max_rows. */
static void
drain(Source *source)
{
	char buffer[BLCKSZ];

	while (source_read(source, buffer, sizeof(buffer)) > 0)
		;
}

static uint64
run_copy(const CopyStmt *copy, DefElem *format)
{
	List *definitions = list_delete_ptr(list_copy(copy->options), format);
	Settings *settings = settings_create(options_from_definitions(definitions, LOAD_OPTIONS), true);
	Relation target = table_openrv(copy->relation, RowExclusiveLock);
	List *attnums = CopyGetAttnums(RelationGetDescr(target), target, copy->attlist);
	LoadRequest request = {target, target, copy->attlist != NIL ? attnums : NIL, settings};
	Source *source = copy->filename ? source_from_file(copy->filename)
									: source_from_client(list_length(attnums));
	LoadCounts counts = load_source(&request, source);

	if (source->kind == SOURCE_CLIENT)
		drain(source);
	table_close(target, NoLock);
	return counts.loaded;
}

Datum
csvparse_run_copy(PG_FUNCTION_ARGS)
{
	const CopyCall *call = (CopyCall *) PG_GETARG_POINTER(0);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse copy", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	uint64 rows;

	if (PG_ARGISNULL(0))
		elog(ERROR, "run_copy was called without a statement");
	check_statement(call->copy);
	rows = run_copy(call->copy, call->format);
	if (call->completion != NULL)
		SetQueryCompletion(call->completion, CMDTAG_COPY, rows);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	PG_RETURN_VOID();
}

static Oid
find_procedure(void)
{
	Oid procedure = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("run_copy"),
									PointerGetDatum(buildoidvector((Oid[]){INTERNALOID}, 1)),
									ObjectIdGetDatum(get_namespace_oid("csvparse_internal", true)));

	if (OidIsValid(procedure))
		return procedure;
	if (OidIsValid(get_extension_oid("csvparse", true)))
		refuse("a database with an older version of the extension",
			   "Run ALTER EXTENSION csvparse UPDATE.");
	refuse("a database without the extension", "Run CREATE EXTENSION csvparse.");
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
	CopyCall call = {(CopyStmt *) statement->utilityStmt, find_our_format(statement->utilityStmt),
					 completion};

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
