/*
 * upsert_functions.c
 *	  The upsert's procedures, which report their counts, and its functions, which return them.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "call.h"
#include "job/job.h"
#include "stream/named.h"

PG_FUNCTION_INFO_V1(csvparse_upsert_csv);
PG_FUNCTION_INFO_V1(csvparse_upsert_stage);
PG_FUNCTION_INFO_V1(csvparse_upsert_query);

/* Of the short forms. */
enum
{
	ARG_TARGET,
	ARG_SOURCE,
	ARG_KEY,
	ARG_VERSION,
	ARG_INDICATOR,
	ARG_OPTIONS,
	NUM_SHORT_ARGS
};

static Oid
oid_argument(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? InvalidOid : PG_GETARG_OID(argument);
}

/* The options are the last argument of every form. */
static Job
upsert_job(FunctionCallInfo fcinfo, int groups)
{
	int last = PG_NARGS() - 1;
	Options *options = options_parse(PG_ARGISNULL(last) ? NULL : PG_GETARG_JSONB_P(last),
									 groups | OPTIONS_UPSERT | OPTIONS_LOG);
	Job job;

	option_set_string(options, OPT_MODE, "upsert");
	job = job_define(oid_argument(fcinfo, ARG_TARGET), options);
	job.returns_outcomes = fcinfo->flinfo->fn_retset;

	/* The long form has the target, its key and version, the stage, its own, and the indicator. */
	if (PG_NARGS() > NUM_SHORT_ARGS)
		job.upsert = (UpsertCall){.key = text_argument(fcinfo, 1),
								  .target_version = text_argument(fcinfo, 2),
								  .source_key = text_argument(fcinfo, 4),
								  .version = text_argument(fcinfo, 5),
								  .indicator = text_argument(fcinfo, 6)};
	else
		job.upsert = (UpsertCall){.key = text_argument(fcinfo, ARG_KEY),
								  .version = text_argument(fcinfo, ARG_VERSION),
								  .indicator = text_argument(fcinfo, ARG_INDICATOR)};
	return job;
}

static JobResult
upsert_csv(FunctionCallInfo fcinfo)
{
	Job job = upsert_job(fcinfo, OPTIONS_READ | OPTIONS_TYPED | OPTIONS_LOAD);

	return job_run(&job,
				   PG_ARGISNULL(ARG_SOURCE) ? NULL : source_from_argument(fcinfo, ARG_SOURCE));
}

static JobResult
upsert_stage(FunctionCallInfo fcinfo)
{
	Job job = upsert_job(fcinfo, 0);
	Oid stage = oid_argument(fcinfo, PG_NARGS() > NUM_SHORT_ARGS ? 3 : ARG_SOURCE);
	RowStream *stream;

	if (!OidIsValid(stage))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the source table is null"),
				errhint("Name a table or view that exists."));
	stream = stream_from_table(stage, job.options);
	stream->noun = "stage";
	return job_upsert_rows(&job, stream);
}

static JobResult
upsert_query(FunctionCallInfo fcinfo)
{
	Job job = upsert_job(fcinfo, 0);

	return job_upsert_rows(&job, stream_from_text(text_argument(fcinfo, ARG_SOURCE), job.options));
}

static Datum
call_upsert(FunctionCallInfo fcinfo, JobResult (*upsert)(FunctionCallInfo))
{
	ReturnSetInfo *rows = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse upsert", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	UpsertCounts counts = upsert(fcinfo).outcomes;
	Datum values[NUM_OUTCOMES];

	if (fcinfo->flinfo->fn_retset)
	{
		for (Outcome outcome = 0; outcome < NUM_OUTCOMES; outcome++)
			values[outcome] = Int64GetDatum(counts.of[outcome]);
		InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
		tuplestore_putvalues(rows->setResult, rows->setDesc, values, (bool[NUM_OUTCOMES]){false});
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return (Datum) 0;
}

Datum
csvparse_upsert_csv(PG_FUNCTION_ARGS)
{
	return call_upsert(fcinfo, upsert_csv);
}

Datum
csvparse_upsert_stage(PG_FUNCTION_ARGS)
{
	return call_upsert(fcinfo, upsert_stage);
}

Datum
csvparse_upsert_query(PG_FUNCTION_ARGS)
{
	return call_upsert(fcinfo, upsert_query);
}
