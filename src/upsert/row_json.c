/*
 * row_json.c
 *	  Some columns of a table's row as the object that to_jsonb would make.
 *
 * That function looks up each column's type and sorts the names, for every row. Here both are done
 * once, and it is called only for the values of types that have no plain form in JSON.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "schema/column.h"
#include "upsert/row_json.h"

typedef struct JsonColumn
{
	JsonbValue name;
	int index;
	Oid type; /* never a domain */
	FmgrInfo to_jsonb;
	ExprState *generated; /* for a column that is computed when it is read */
} JsonColumn;

struct RowJson
{
	ExprContext *context;
	int count;
	JsonColumn columns[FLEXIBLE_ARRAY_MEMBER];
};

/* The order in which jsonb keeps an object's names. */
static int
by_length_then_bytes(const void *one, const void *other)
{
	const JsonbValue *a = &((const JsonColumn *) one)->name;
	const JsonbValue *b = &((const JsonColumn *) other)->name;

	if (a->val.string.len != b->val.string.len)
		return a->val.string.len - b->val.string.len;
	return memcmp(a->val.string.val, b->val.string.val, a->val.string.len);
}

static JsonbValue
string_value(const char *text, int length)
{
	return (JsonbValue){jbvString, .val.string = {length, unconstify(char *, text)}};
}

static void
describe_json_column(JsonColumn *column, Relation table, AttrNumber attnum)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(table), attnum - 1);
	char *name = pstrdup(NameStr(attribute->attname));

	*column = (JsonColumn){string_value(name, strlen(name)), attnum - 1,
						   getBaseType(attribute->atttypid)};
	fmgr_info(F_TO_JSONB, &column->to_jsonb);
	fmgr_info_set_expr(
		(Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
							  list_make1(makeNullConst(attribute->atttypid, -1, InvalidOid)),
							  InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
		&column->to_jsonb);
	if (attribute->attgenerated != '\0' && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED)
		column->generated = ExecInitExpr(column_default(table, attnum), NULL);
}

RowJson *
row_json_create(Relation table, List *attnums)
{
	RowJson *json;

	attnums = list_concat_unique_int(NIL, attnums);
	json = palloc(offsetof(RowJson, columns) + list_length(attnums) * sizeof(JsonColumn));
	json->context = CreateStandaloneExprContext();
	json->count = list_length(attnums);
	for (int i = 0; i < json->count; i++)
		describe_json_column(&json->columns[i], table, list_nth_int(attnums, i));
	qsort(json->columns, json->count, sizeof(JsonColumn), by_length_then_bytes);
	return json;
}

static JsonbValue
number_value(Numeric number)
{
	return (JsonbValue){jbvNumeric, .val.numeric = number};
}

static JsonbValue
any_value(JsonColumn *column, Datum value)
{
	Jsonb *jsonb = DatumGetJsonbP(FunctionCall1(&column->to_jsonb, value));
	JsonbParseState *state = NULL;
	JsonbValue result;

	if (JsonbExtractScalar(&jsonb->root, &result))
		return result;

	/* Pushing a container unpacks it, which is how it must be inside another value. */
	JsonbToJsonbValue(jsonb, &result);
	return *pushJsonbValue(&state, WJB_ELEM, &result);
}

static JsonbValue
json_value(JsonColumn *column, Datum value)
{
	text *string;
	char *time;

	switch (column->type)
	{
		case BOOLOID:
			return (JsonbValue){jbvBool, .val.boolean = DatumGetBool(value)};
		case INT2OID:
		case INT4OID:
			return number_value(int64_to_numeric(DatumGetInt32(value)));
		case INT8OID:
			return number_value(int64_to_numeric(DatumGetInt64(value)));
		case NUMERICOID:
			if (numeric_is_nan(DatumGetNumeric(value)) || numeric_is_inf(DatumGetNumeric(value)))
				return any_value(column, value);
			return number_value(DatumGetNumeric(value));
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			string = DatumGetTextPP(value);
			return string_value(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			time = JsonEncodeDateTime(NULL, value, column->type, NULL);
			return string_value(time, strlen(time));
		default:
			return any_value(column, value);
	}
}

Datum
row_json(RowJson *json, TupleTableSlot *row)
{
	JsonbPair *pairs = palloc(json->count * sizeof(JsonbPair));

	slot_getallattrs(row);
	json->context->ecxt_scantuple = row;
	for (int i = 0; i < json->count; i++)
	{
		JsonColumn *column = &json->columns[i];
		bool isnull = row->tts_isnull[column->index];
		Datum value = column->generated != NULL
						  ? ExecEvalExpr(column->generated, json->context, &isnull)
						  : row->tts_values[column->index];

		pairs[i] =
			(JsonbPair){column->name, isnull ? (JsonbValue){jbvNull} : json_value(column, value)};
	}
	return JsonbPGetDatum(
		JsonbValueToJsonb(&(JsonbValue){jbvObject, .val.object = {json->count, pairs}}));
}
