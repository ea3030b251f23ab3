/*
 * activity.c
 *	  The steps of copy_activity that work on its source and its sink.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"

#include "bulk/procedures.h"
#include "call.h"
#include "job/log.h"
#include "load/load.h"
#include "schema/relation.h"
#include "statement.h"
#include "stream/named.h"
#include "tsql/object_name.h"
#include "upsert/upsert.h"

PG_FUNCTION_INFO_V1(csvparse_describe_source);
PG_FUNCTION_INFO_V1(csvparse_copy_to_routine);
PG_FUNCTION_INFO_V1(csvparse_copy_to_table);

#define INSERT_OPTIONS (OPTIONS_TYPED | OPTIONS_LOAD | OPTIONS_LOG)

static char *
from_item(const char *source)
{
	ObjectName *name = object_name_try_parse(source);
	RawStmt *statement;
	char *query;

	if (name != NULL)
		return relation_sql_name(object_name_find_table(name, false));

	/* The semicolons go, and the line break ends a comment that the query may end with. */
	statement = linitial_node(RawStmt, pg_parse_query(source));
	query = pstrdup(source + statement->stmt_location);
	if (statement->stmt_len > 0)
		query[statement->stmt_len] = '\0';
	return psprintf("(%s\n)", query + strspn(query, " \t\r\n;"));
}

/* describe_source(source, OUT from_item, OUT names) */
Datum
csvparse_describe_source(PG_FUNCTION_ARGS)
{
	char *source = text_argument(fcinfo, 0);
	TupleDesc columns = stream_query_columns(stream_from_text(source, options_parse(NULL, 0)));
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	TupleDesc result;

	for (int i = 0; i < columns->natts; i++)
		if (!TupleDescAttr(columns, i)->attisdropped)
			accumArrayResult(names,
							 CStringGetTextDatum(NameStr(TupleDescAttr(columns, i)->attname)),
							 false, TEXTOID, CurrentMemoryContext);

	get_call_result_type(fcinfo, NULL, &result);
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(result),
						(Datum[]){CStringGetTextDatum(from_item(source)),
								  makeArrayResult(names, CurrentMemoryContext)},
						(bool[]){false, false}));
}

/* copy_to_routine(source, procedure_name, parameters, options, rows_parameter, table_name) */
Datum
csvparse_copy_to_routine(PG_FUNCTION_ARGS)
{
	BulkRequest request = bulk_request_from_call(fcinfo, OPTIONS_BULK | OPTIONS_LOG);
	LogEntry *entry;
	int64 count;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		elog(ERROR, "source and procedure_name must not be null");
	request.query = text_argument(fcinfo, 0);
	request.routine.rows_parameter = text_argument(fcinfo, 4);
	if (!PG_ARGISNULL(5))
		request.routine.likely_rows_parameter = object_name_parse(text_argument(fcinfo, 5))->object;
	entry = log_begin(request.options, request.routine.name,
					  option_string(request.options, OPT_SOURCE_NAME, request.query));
	count = bulk_write(&request);
	if (entry != NULL)
		log_counts(entry, 1, (const char *[]){"loaded"}, &count);
	PG_RETURN_VOID();
}

static Oid
find_sink_table(const ObjectName *name, const char *creation_query)
{
	if (creation_query != NULL && !OidIsValid(object_name_find_table(name, true)))
	{
		RangeVar *table = object_name_range_var(name);

		run_utility(psprintf("CREATE TABLE %s AS %s WITH NO DATA",
							 quote_qualified_identifier(table->schemaname, table->relname),
							 creation_query));
	}
	return object_name_find_table(name, false);
}

static void
insert_rows(Oid target, RowStream *stream, const LogEntry *entry)
{
	LoadCounts counts = load_stream(target, NIL, stream);

	ereport(NOTICE, errmsg_plural("copied %llu row to %s", "copied %llu rows to %s", counts.loaded,
								  (unsigned long long) counts.loaded, relation_sql_name(target)));
	if (entry != NULL)
		log_counts(entry, 2, (const char *[]){"loaded", "rejected"},
				   (int64[]){counts.loaded, counts.rejected});
}

static void
upsert_rows(Oid target, RowStream *stream, const LogEntry *entry)
{
	const Options *options = stream->settings->options;
	UpsertCall call = {target, option_string(options, OPT_KEY, NULL),
					   option_string(options, OPT_VERSION, NULL),
					   option_string(options, OPT_DML_INDICATOR, NULL)};
	UpsertCounts counts;

	if (option_given(options, OPT_MODE))
		option_reject(OPT_MODE, "Leave it out. The sink's writeBehavior decides.");
	counts = upsert_stream(&call, stream);
	upsert_report(target, &counts);
	if (entry != NULL)
		log_counts(entry, NUM_OUTCOMES, outcome_names, counts.of);
}

/* copy_to_table(source, table_name, creation_query, is_upsert, options) */
Datum
csvparse_copy_to_table(PG_FUNCTION_ARGS)
{
	Oid target =
		find_sink_table(object_name_parse(text_argument(fcinfo, 1)), text_argument(fcinfo, 2));
	bool is_upsert = !PG_ARGISNULL(3) && PG_GETARG_BOOL(3);
	Options *options =
		options_parse(PG_ARGISNULL(4) ? NULL : PG_GETARG_JSONB_P(4),
					  is_upsert ? INSERT_OPTIONS | OPTIONS_UPSERT | OPTIONS_MODE : INSERT_OPTIONS);
	RowStream *stream = stream_from_text(text_argument(fcinfo, 0), options);
	LogEntry *entry = log_begin(options, relation_sql_name(target), stream->name);

	stream->is_read_only = true;
	if (is_upsert)
		upsert_rows(target, stream, entry);
	else
		insert_rows(target, stream, entry);
	PG_RETURN_VOID();
}
