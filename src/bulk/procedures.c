/*
 * procedures.c
 *	  The bulk writer's entry points from SQL.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "nodes/parsenodes.h"
#include "utils/builtins.h"

#include "bulk/send.h"
#include "tsql/object_name.h"

PG_FUNCTION_INFO_V1(csvparse_bulk_write);
PG_FUNCTION_INFO_V1(csvparse_bulk_write_csv);
PG_FUNCTION_INFO_V1(csvparse_copy_to_routine);

static char *
text_argument(FunctionCallInfo fcinfo, int argument)
{
	if (PG_ARGISNULL(argument))
		return NULL;
	return text_to_cstring(PG_GETARG_TEXT_PP(argument));
}

/* The arguments are the source, procedure_name, parameters and options. */
static BulkRequest
read_request(FunctionCallInfo fcinfo, int option_groups)
{
	return (BulkRequest){
		.routine = {text_argument(fcinfo, 1), PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2)},
		.options = options_parse(PG_ARGISNULL(3) ? NULL : PG_GETARG_JSONB_P(3), option_groups),
		.may_commit = fcinfo->context != NULL && IsA(fcinfo->context, CallContext) &&
					  !castNode(CallContext, fcinfo->context)->atomic && !IsSubTransaction(),
	};
}

Datum
csvparse_bulk_write(PG_FUNCTION_ARGS)
{
	BulkRequest request = read_request(fcinfo, OPTIONS_BULK);

	request.query = text_argument(fcinfo, 0);
	bulk_write(&request);
	PG_RETURN_VOID();
}

/* The further arguments are rows_parameter, table_name and OUT row_count. */
Datum
csvparse_copy_to_routine(PG_FUNCTION_ARGS)
{
	BulkRequest request = read_request(fcinfo, OPTIONS_BULK | OPTIONS_LOG);
	TupleDesc result;
	Datum count;

	request.query = text_argument(fcinfo, 0);
	request.routine.rows_parameter = text_argument(fcinfo, 4);
	if (!PG_ARGISNULL(5))
		request.routine.likely_rows_parameter = object_name_parse(text_argument(fcinfo, 5))->object;
	count = Int64GetDatum(bulk_write(&request));

	get_call_result_type(fcinfo, NULL, &result);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), &count, &(bool){false}));
}

Datum
csvparse_bulk_write_csv(PG_FUNCTION_ARGS)
{
	BulkRequest request = read_request(fcinfo, BULK_FILE_OPTIONS);
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse source", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	/* To a procedure that replaces what it holds, a NULL would look like a file with no rows. */
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("csv_data is null"),
				errhint("To call the procedure with no rows, pass an empty string."));
	request.source = source_from_argument(fcinfo, 0);
	bulk_write(&request);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	PG_RETURN_VOID();
}
