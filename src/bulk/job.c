/*
 * job.c
 *	  What the rules in sql/bulk have decided about one bulk write.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bulk/job.h"
#include "bulk/type_layout.h"
#include "compat.h"
#include "convert/cast.h"

/* A NULL reads as zero. */
static Datum
field(HeapTupleHeader record, const char *name)
{
	bool isnull;
	Datum value = GetAttributeByName(record, name, &isnull);

	return isnull ? (Datum) 0 : value;
}

static char *
text_field(HeapTupleHeader record, const char *name)
{
	Datum value = field(record, name);

	return value ? TextDatumGetCString(value) : NULL;
}

/* Pointers to the elements of an array of text or of records, without its NULLs. */
static List *
list_field(HeapTupleHeader record, const char *name)
{
	Datum array = field(record, name);
	ArrayIterator iterator;
	List *elements = NIL;
	Datum element;
	bool isnull;

	if (!array)
		return NIL;
	iterator = array_create_iterator(DatumGetArrayTypePCopy(array), 0, NULL);
	while (array_iterate(iterator, &element, &isnull))
		if (!isnull)
			elements = lappend(elements, DatumGetPointer(element));
	return elements;
}

static const Spelling *
spelling_from(const Options *options)
{
	return spelling_create(settings_create(options, true), ',');
}

/* JSON has its own way with numbers and NULL, whatever the source's text does. */
static const Spelling *
argument_spelling(const Options *options)
{
	Options *kept = palloc0(sizeof(Options));

	kept->values[OPT_DATE_ORDER] = options->values[OPT_DATE_ORDER];
	kept->values[OPT_TIME_ZONE] = options->values[OPT_TIME_ZONE];
	kept->values[OPT_BINARY] = options->values[OPT_BINARY];
	return spelling_from(kept);
}

static void
argument_context(void *name)
{
	errcontext("parameter \"%s\"", (char *) name);
}

static void
bind_argument(ParamExternData *parameter, HeapTupleHeader argument, const Spelling *spelling,
			  ExprContext *econtext)
{
	ErrorContextCallback context = {error_context_stack, argument_context,
									text_field(argument, "name")};
	Datum value = field(argument, "value");

	error_context_stack = &context;
	parameter->ptype = DatumGetObjectId(field(argument, "type"));
	parameter->pflags = PARAM_FLAG_CONST;
	parameter->isnull = !value;
	parameter->value = cast_apply(cast_create_reading(TEXTOID, -1, parameter->ptype, -1, spelling),
								  econtext, value, &parameter->isnull);
	error_context_stack = context.previous;
}

static ParamListInfo
bind_arguments(Oid row_type, List *arguments, const Spelling *spelling)
{
	ParamListInfo list = makeParamList(1 + list_length(arguments));
	ExprContext *econtext = CreateStandaloneExprContext();
	ListCell *cell;

	/* The rows are not marked constant, or the planner would copy them into the plan. */
	list->params[0] = (ParamExternData){.ptype = get_array_type(row_type), .isnull = true};
	foreach (cell, arguments)
		bind_argument(&list->params[1 + foreach_current_index(cell)],
					  DatumGetHeapTupleHeader(PointerGetDatum(lfirst(cell))), spelling, econtext);
	FreeExprContext(econtext, true);
	return list;
}

BulkJob *
job_create(HeapTupleHeader sink, HeapTupleHeader settings)
{
	BulkJob *job = palloc0(sizeof(BulkJob));
	Datum spelling = field(settings, "spelling");
	Options *options = options_parse(spelling ? DatumGetJsonbPCopy(spelling) : NULL, OPTIONS_BULK);
	ListCell *cell;

	job->row_type = DatumGetObjectId(field(sink, "row_type"));
	job->is_table = DatumGetBool(field(sink, "is_table"));
	job->statement = text_field(sink, "statement");
	job->final_statement = text_field(sink, "final_statement");
	if (job->statement == NULL || !OidIsValid(get_typ_typrelid(job->row_type)))
		elog(ERROR, "a sink needs a statement and a composite type");
	job->arguments =
		bind_arguments(job->row_type, list_field(sink, "arguments"), argument_spelling(options));
	job->layouts = list_make1(type_layout_record(job->row_type));
	for (int i = 1; i < job->arguments->numParams; i++)
		job->layouts = lappend(job->layouts, type_layout_record(job->arguments->params[i].ptype));
	job->key_checks = list_field(sink, "key_checks");
	foreach (cell, job->key_checks)
		lfirst(cell) = text_to_cstring(lfirst(cell));

	job->spelling = spelling_from(options);
	job->batch_size = DatumGetInt64(field(settings, "batch_size"));
	job->max_call_size = DatumGetInt64(field(settings, "max_call_size"));
	job->before = text_field(settings, "before");
	job->after = text_field(settings, "after");
	job->commits = DatumGetBool(field(settings, "commits"));
	job->attempts = DatumGetInt64(field(settings, "attempts"));
	job->retry_delay = DatumGetFloat8(field(settings, "retry_delay"));
	job->batch_timeout = DatumGetFloat8(field(settings, "batch_timeout"));
	return job;
}

void
job_check_types(const BulkJob *job)
{
	ListCell *cell;

	foreach (cell, job->layouts)
		type_layout_check(lfirst(cell));
}

/* Runs SQL for its effect. If there are rows, it gets them and the arguments as parameters. */
void
job_execute(const BulkJob *job, const char *sql, ArrayType *rows)
{
	SPIExecuteOptions options = {.params = rows ? job->arguments : NULL, .dest = None_Receiver};
	int status;

	if (rows != NULL)
		job_check_types(job);
	job->arguments->params[0].value = PointerGetDatum(rows);
	job->arguments->params[0].isnull = rows == NULL;

	/* A connection of its own, because the source's query may be running on the caller's. */
	SPI_connect();
	status = SPI_execute_extended(sql, &options);
	SPI_finish();

	if (status < 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a script cannot control transactions or copy to or from the client"),
				errhint("The option \"commit\" decides when a bulk write commits."));
}
