/*
 * copy_hook.c
 *	  COPY ... FROM ... (FORMAT csvparse).
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/copy.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "load/load.h"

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

static void
refuse(const char *feature, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("format csvparse does not support %s", feature), errhint("%s", hint));
}

static void
check_statement(const CopyStmt *copy)
{
	ListCell *cell;

	if (!OidIsValid(get_extension_oid("csvparse", true)))
		refuse("a database without the extension", "Run CREATE EXTENSION csvparse.");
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

static void
process_utility(PlannedStmt *statement, const char *query, bool is_read_only,
				ProcessUtilityContext context, ParamListInfo parameters,
				QueryEnvironment *environment, DestReceiver *destination,
				QueryCompletion *completion)
{
	DefElem *format = find_our_format(statement->utilityStmt);
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext load_context;
	uint64 loaded;

	if (format == NULL)
	{
		(next_utility_hook ? next_utility_hook : standard_ProcessUtility)(
			statement, query, is_read_only, context, parameters, environment, destination,
			completion);
		return;
	}

	check_statement((CopyStmt *) statement->utilityStmt);
	load_context = AllocSetContextCreate(caller, "csvparse load", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(load_context);
	loaded = run_copy((CopyStmt *) statement->utilityStmt, format);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(load_context);
	if (completion != NULL)
		SetQueryCompletion(completion, CMDTAG_COPY, loaded);
}

void
copy_hook_install(void)
{
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
