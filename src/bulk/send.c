/*
 * send.c
 *	  The course of a bulk write: before, read the source, one call for each batch, after.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "bulk/attempts.h"
#include "bulk/query.h"
#include "guard.h"

PG_FUNCTION_INFO_V1(csvparse_send_rows);

typedef struct Progress
{
	int64 batch; /* the one being sent, from 1; else 0 */
	int64 batch_rows;
	int64 attempts;
	int64 rows_sent;
} Progress;

static void
script_context(void *option)
{
	errcontext("script in option \"%s\"", (char *) option);
}

static void
run_script(const BulkJob *job, char *option, const char *sql)
{
	ErrorContextCallback context = {error_context_stack, script_context, option};

	if (sql == NULL)
		return;
	error_context_stack = &context;
	job_execute(job, sql, NULL);
	error_context_stack = context.previous;
}

static void
send_batches(const BulkJob *job, BatchQueue *queue, Progress *progress)
{
	for (progress->batch = 1; progress->batch <= queue->count; progress->batch++)
	{
		ArrayType *rows = batch_queue_next(queue);

		progress->batch_rows = ArrayGetNItems(ARR_NDIM(rows), ARR_DIMS(rows));
		execute_with_retries(job, job->statement, rows, &progress->attempts);
		progress->rows_sent += progress->batch_rows;
		progress->attempts = 0;
	}
	progress->batch = 0;
}

static void
run_job(const char *query, ParamExternData parameter, BatchQueue *queue, Progress *progress)
{
	const BulkJob *job = queue->job;

	run_script(job, "before", job->before);
	job_check_types(job);
	query_fill_batches(query, parameter, queue);

	/* Otherwise a second attempt at the first batch would roll back the script. */
	if (job->commits)
		SPI_commit_and_chain();

	send_batches(job, queue, progress);
	if (job->final_statement != NULL)
		execute_with_retries(job, job->final_statement, NULL, &progress->attempts);

	run_script(job, "after", job->after);
	if (job->commits)
		SPI_commit_and_chain();
}

/* Adds where the job stopped and what is left of it, and keeps the rest of the error. */
static void
add_progress(ErrorData *error, const BatchQueue *queue, const Progress *progress)
{
	long long standing = queue->job->commits ? progress->rows_sent : 0;
	StringInfoData detail;

	if (progress->batch == 0 && progress->attempts <= 1 && !queue->job->commits)
		return;

	initStringInfo(&detail);
	if (error->detail != NULL)
		appendStringInfo(&detail, "%s\n", error->detail);
	if (progress->batch > 0)
		appendStringInfo(&detail, "Batch %lld of %lld failed. ", (long long) progress->batch,
						 (long long) queue->count);
	if (progress->attempts > 1)
		appendStringInfo(&detail, "%lld attempts were made. ", (long long) progress->attempts);
	if (standing == 0)
		appendStringInfoString(&detail, "No rows stand.");
	else
		appendStringInfo(&detail,
						 standing == 1 ? "%lld row is committed and stands."
									   : "%lld rows are committed and stand.",
						 standing);
	error->detail = detail.data;

	if (error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE && !queue->job->commits)
		error->hint = pstrdup("Run the transaction again, or set the option \"commit\" to "
							  "\"batch\", under which a batch is tried again in a new one.");
}

static void
run_job_or_explain(const char *query, ParamExternData parameter, BatchQueue *queue,
				   Progress *progress)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		run_job(query, parameter, queue, progress);
	}
	PG_CATCH();
	{
		ErrorData *error = take_error(context);

		batch_queue_close(queue);
		add_progress(error, queue, progress);
		ReThrowError(error);
	}
	PG_END_TRY();
	batch_queue_close(queue);
}

static bool
may_commit(FunctionCallInfo fcinfo)
{
	return fcinfo->context != NULL && IsA(fcinfo->context, CallContext) &&
		   !castNode(CallContext, fcinfo->context)->atomic && !IsSubTransaction();
}

/* send_rows(query, query_parameter, sink, settings, OUT row_count, OUT call_count) */
Datum
csvparse_send_rows(PG_FUNCTION_ARGS)
{
	ParamExternData parameter = {
		.value = PG_GETARG_DATUM(1),
		.isnull = PG_ARGISNULL(1),
		.ptype = get_fn_expr_argtype(fcinfo->flinfo, 1),
	};
	Progress progress = {0};
	BulkJob *job;
	BatchQueue *queue;
	TupleDesc result;
	Datum counts[2];
	bool nulls[2] = {false, false};

	if (PG_ARGISNULL(0) || PG_ARGISNULL(2) || PG_ARGISNULL(3))
		elog(ERROR, "query, sink and settings must not be null");

	SPI_connect_ext(may_commit(fcinfo) ? SPI_OPT_NONATOMIC : 0);
	job = job_create(PG_GETARG_HEAPTUPLEHEADER(2), PG_GETARG_HEAPTUPLEHEADER(3));
	if (job->commits && !may_commit(fcinfo))
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_TERMINATION),
				errmsg("cannot commit each batch inside a transaction block"),
				errdetail("A function or a block with an EXCEPTION clause counts as one."),
				errhint("Call with autocommit on, or set the option \"commit\" to \"end\"."));

	queue = batch_queue_create(job);
	run_job_or_explain(text_to_cstring(PG_GETARG_TEXT_PP(0)), parameter, queue, &progress);
	counts[0] = Int64GetDatum(progress.rows_sent);
	counts[1] = Int64GetDatum(queue->count);
	SPI_finish();

	get_call_result_type(fcinfo, NULL, &result);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), counts, nulls));
}
