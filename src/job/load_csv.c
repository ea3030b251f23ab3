/*
 * load_csv.c
 *	  The function load_csv.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/memutils.h"

#include "job/job.h"

PG_FUNCTION_INFO_V1(csvparse_load);

Datum
csvparse_load(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *rows = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse load", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Options *options = options_parse(PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2), JOB_OPTIONS);
	Job job = job_define(PG_ARGISNULL(0) ? InvalidOid : PG_GETARG_OID(0), options);
	JobResult result;

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	result = job_run(&job, PG_ARGISNULL(1) ? NULL : source_from_argument(fcinfo, 1));
	tuplestore_putvalues(rows->setResult, rows->setDesc,
						 (Datum[]){Int64GetDatum(result.written), Int64GetDatum(result.rejected)},
						 (bool[]){false, false});
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return (Datum) 0;
}
