/*
 * copy.c
 *	  Running COPY ... (FORMAT csvparse).
 */
#include "postgres.h"

#include "access/relation.h"
#include "commands/copy.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "job/copy.h"
#include "job/job.h"

PG_FUNCTION_INFO_V1(csvparse_run_copy);

void
copy_refuse(const char *feature, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("format csvparse does not support %s", feature), errhint("%s", hint));
}

static void
check_statement(const CopyStmt *copy)
{
	ListCell *cell;

	if (!copy->is_from)
		copy_refuse("COPY TO", "Use format csv.");
	if (copy->is_program)
		copy_refuse("PROGRAM", "Use psql's \\copy with program, which runs it on the client.");
	if (copy->whereClause != NULL)
		copy_refuse("WHERE", "Use INSERT ... SELECT from parse_csv_as.");
	if (copy->filename == NULL && whereToSendOutput != DestRemote)
		copy_refuse("STDIN or STDOUT without a client", "Name a file.");
	foreach (cell, copy->options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, "freeze") == 0)
			copy_refuse("FREEZE", "Run VACUUM FREEZE after the load.");
}

static Source *
open_source(const CopyStmt *copy, int columns)
{
	return copy->filename != NULL ? source_from_file(copy->filename) : source_from_client(columns);
}

/* The client goes on sending after max_rows. */
static void
drain(Source *source)
{
	char buffer[BLCKSZ];

	while (source->kind == SOURCE_CLIENT && source_read(source, buffer, sizeof(buffer)) > 0)
		;
}

static uint64
copy_into_table(const CopyStmt *copy, const Options *options)
{
	Relation target = relation_openrv(copy->relation, RowExclusiveLock);
	List *attnums = CopyGetAttnums(RelationGetDescr(target), target, copy->attlist);
	Job job = job_define(RelationGetRelid(target), options);
	Source *source;
	JobResult result;

	/* Two sessions that kept this lock would deadlock on their way to TRUNCATE. */
	relation_close(target, job.mode == MODE_REPLACE ? RowExclusiveLock : NoLock);

	job.attnums = copy->attlist != NIL ? attnums : NIL;
	source = open_source(copy, list_length(attnums));
	result = job_run(&job, source);
	drain(source);
	return result.written;
}

static uint64
run_copy(const CopyCall *call)
{
	const CopyStmt *copy = castNode(CopyStmt, call->statement->utilityStmt);
	List *definitions = list_delete_ptr(list_copy(copy->options), call->format);

	check_statement(copy);
	return copy_into_table(copy, options_from_definitions(definitions, JOB_OPTIONS));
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
	rows = run_copy(call);
	if (call->completion != NULL)
		SetQueryCompletion(call->completion, CMDTAG_COPY, rows);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	PG_RETURN_VOID();
}
