/*
 * functions.c
 *	  diff_stage and diff_csv.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "call.h"
#include "upsert/diff/diff.h"

PG_FUNCTION_INFO_V1(csvparse_diff_csv);
PG_FUNCTION_INFO_V1(csvparse_diff_stage);

enum
{
	ARG_TARGET,
	ARG_SOURCE,
	ARG_KEY,
	ARG_VERSION,
	ARG_INDICATOR,
	ARG_OPTIONS
};

/* An upsert's options serve for its dry run. The tables that they name are not written. */
static Options *
options_argument(FunctionCallInfo fcinfo, int groups)
{
	return options_parse(PG_ARGISNULL(ARG_OPTIONS) ? NULL : PG_GETARG_JSONB_P(ARG_OPTIONS),
						 groups | OPTIONS_UPSERT);
}

static RowStream *
open_csv(FunctionCallInfo fcinfo)
{
	Options *options = options_argument(fcinfo, OPTIONS_READ | OPTIONS_TYPED | OPTIONS_LOAD);

	return stream_from_source(PG_ARGISNULL(ARG_SOURCE)
								  ? source_from_datum(CStringGetTextDatum(""), TEXTOID)
								  : source_from_argument(fcinfo, ARG_SOURCE),
							  options);
}

static RowStream *
open_stage(FunctionCallInfo fcinfo)
{
	RowStream *stream;

	if (PG_ARGISNULL(ARG_SOURCE))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the source table is null"),
				errhint("Name a table or view that exists."));
	stream = stream_from_table(PG_GETARG_OID(ARG_SOURCE), options_argument(fcinfo, 0));
	stream->noun = "stage";
	return stream;
}

static Datum
call_diff(FunctionCallInfo fcinfo, RowStream *(*open_source)(FunctionCallInfo))
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse diff", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	UpsertCall call = {.target = PG_ARGISNULL(ARG_TARGET) ? InvalidOid : PG_GETARG_OID(ARG_TARGET),
					   .key = text_argument(fcinfo, ARG_KEY),
					   .version = text_argument(fcinfo, ARG_VERSION),
					   .indicator = text_argument(fcinfo, ARG_INDICATOR),
					   .is_dry_run = true};

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	diff_stream(&call, open_source(fcinfo), (ReturnSetInfo *) fcinfo->resultinfo);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return (Datum) 0;
}

Datum
csvparse_diff_csv(PG_FUNCTION_ARGS)
{
	return call_diff(fcinfo, open_csv);
}

Datum
csvparse_diff_stage(PG_FUNCTION_ARGS)
{
	return call_diff(fcinfo, open_stage);
}
