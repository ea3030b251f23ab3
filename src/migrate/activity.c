/*
 * activity.c
 *	  The steps of copy_activity that work on its source and its table.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "parser/scansup.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "load/load.h"
#include "schema/relation.h"
#include "statement.h"
#include "stream/named.h"
#include "tsql/object_name.h"

PG_FUNCTION_INFO_V1(csvparse_describe_source);
PG_FUNCTION_INFO_V1(csvparse_create_sink_table);
PG_FUNCTION_INFO_V1(csvparse_copy_to_table);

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
	char *source = PG_ARGISNULL(0) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(0));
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

/* create_sink_table(name, query). The name is folded, so that it needs no quotes. */
Datum
csvparse_create_sink_table(PG_FUNCTION_ARGS)
{
	ObjectName *name = object_name_parse(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	List *schemas = object_name_schemas(name, false, false);

	if (OidIsValid(object_name_find_table(name, true)))
		PG_RETURN_VOID();
	if (schemas == NIL || !OidIsValid(linitial_oid(schemas)))
		ereport(ERROR, errcode(ERRCODE_INVALID_SCHEMA_NAME),
				errmsg("no schema to create \"%s\" in", name->text),
				errhint("Name a schema in the dataset, or set search_path."));

	run_utility(psprintf("CREATE TABLE %s AS %s WITH NO DATA",
						 quote_qualified_identifier(
							 get_namespace_name(linitial_oid(schemas)),
							 downcase_identifier(name->object, strlen(name->object), false, true)),
						 text_to_cstring(PG_GETARG_TEXT_PP(1))));
	PG_RETURN_VOID();
}

/* copy_to_table(source, target, options) */
Datum
csvparse_copy_to_table(PG_FUNCTION_ARGS)
{
	Options *options =
		options_parse(PG_GETARG_JSONB_P(2), OPTIONS_TYPED | OPTIONS_LOAD | OPTIONS_LOG);
	RowStream *stream = stream_from_text(text_to_cstring(PG_GETARG_TEXT_PP(0)), options);
	uint64 count;

	stream->is_read_only = true;
	count = load_stream(PG_GETARG_OID(1), NIL, stream).loaded;
	ereport(NOTICE, errmsg_plural("copied %llu row to %s", "copied %llu rows to %s", count,
								  (unsigned long long) count, relation_sql_name(PG_GETARG_OID(1))));
	PG_RETURN_INT64(count);
}
