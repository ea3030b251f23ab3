/*
 * functions.c
 *	  The upsert's procedures, which report their counts, and its functions, which return them.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "upsert/upsert.h"

PG_FUNCTION_INFO_V1(csvparse_upsert_csv);
PG_FUNCTION_INFO_V1(csvparse_upsert_stage);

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

static char *
text_argument(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(argument));
}

static Oid
oid_argument(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? InvalidOid : PG_GETARG_OID(argument);
}

static Options *
last_argument_options(FunctionCallInfo fcinfo, int groups)
{
	return options_parse(PG_ARGISNULL(PG_NARGS() - 1) ? NULL : PG_GETARG_JSONB_P(PG_NARGS() - 1),
						 groups);
}

static UpsertCall
short_call(FunctionCallInfo fcinfo)
{
	return (UpsertCall){oid_argument(fcinfo, ARG_TARGET), text_argument(fcinfo, ARG_KEY),
						text_argument(fcinfo, ARG_VERSION), text_argument(fcinfo, ARG_INDICATOR)};
}

static UpsertCounts
upsert_csv(FunctionCallInfo fcinfo)
{
	UpsertCall call = short_call(fcinfo);
	Options *options =
		last_argument_options(fcinfo, OPTIONS_READ | OPTIONS_TYPED | OPTIONS_LOAD | OPTIONS_UPSERT);
	Source *source = PG_ARGISNULL(ARG_SOURCE) ? source_from_datum(CStringGetTextDatum(""), TEXTOID)
											  : source_from_argument(fcinfo, ARG_SOURCE);

	return upsert_stream(&call, stream_from_source(source, options));
}

/* The long form has the target, its key and version, the stage, its own, and the indicator. */
static UpsertCounts
upsert_stage(FunctionCallInfo fcinfo)
{
	bool is_long = PG_NARGS() > NUM_SHORT_ARGS;
	Oid stage = oid_argument(fcinfo, is_long ? 3 : ARG_SOURCE);
	UpsertCall call = !is_long ? short_call(fcinfo)
							   : (UpsertCall){.target = oid_argument(fcinfo, 0),
											  .key = text_argument(fcinfo, 1),
											  .target_version = text_argument(fcinfo, 2),
											  .source_key = text_argument(fcinfo, 4),
											  .version = text_argument(fcinfo, 5),
											  .indicator = text_argument(fcinfo, 6)};
	RowStream *stream;

	if (!OidIsValid(stage))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the source table is null"),
				errhint("Name a table or view that exists."));
	stream = stream_from_table(stage, last_argument_options(fcinfo, OPTIONS_UPSERT));
	stream->noun = "stage";
	return upsert_stream(&call, stream);
}

static Datum
call_upsert(FunctionCallInfo fcinfo, UpsertCounts (*upsert)(FunctionCallInfo))
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse upsert", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	UpsertCounts counts = upsert(fcinfo);
	Datum values[NUM_OUTCOMES];

	if (!fcinfo->flinfo->fn_retset)
		upsert_report(PG_GETARG_OID(ARG_TARGET), &counts);
	else
	{
		for (Outcome outcome = 0; outcome < NUM_OUTCOMES; outcome++)
			values[outcome] = Int64GetDatum(counts.of[outcome]);
		InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
		tuplestore_putvalues(result->setResult, result->setDesc, values,
							 (bool[NUM_OUTCOMES]){false});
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
