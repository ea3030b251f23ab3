/*
 * describe.c
 *	  Showing in errors the rows that start with a plan's columns.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "upsert/describe.h"

#define MAX_DESCRIBED_BYTES 200

char *
describe_value(TupleTableSlot *row, int index)
{
	Oid output;
	bool is_varlena;
	char *string;
	int length;

	if (row->tts_isnull[index])
		return "null";

	getTypeOutputInfo(TupleDescAttr(row->tts_tupleDescriptor, index)->atttypid, &output,
					  &is_varlena);
	string = OidOutputFunctionCall(output, row->tts_values[index]);
	length = pg_mbcliplen(string, strlen(string), MAX_DESCRIBED_BYTES);
	return psprintf("%.*s%s", length, string, string[length] != '\0' ? "..." : "");
}

/* As in PostgreSQL's messages: (region, id)=(eu, 7) */
static char *
describe_columns(const UpsertPlan *plan, TupleTableSlot *row, int first, int count)
{
	StringInfoData names;
	StringInfoData values;

	initStringInfo(&names);
	initStringInfo(&values);
	for (int i = first; i < first + count; i++)
	{
		const char *separator = i > first ? ", " : "";

		appendStringInfo(&names, "%s%s", separator, quote_identifier(plan->columns[i].name));
		appendStringInfo(&values, "%s%s", separator, describe_value(row, i));
	}
	return psprintf("(%s)=(%s)", names.data, values.data);
}

char *
describe_key(const UpsertPlan *plan, TupleTableSlot *row)
{
	return describe_columns(plan, row, 0, plan->nkeys);
}

char *
describe_version(const UpsertPlan *plan, TupleTableSlot *row)
{
	return describe_columns(plan, row, plan->nkeys, plan->nversions);
}

void
report_several_rows(const UpsertPlan *plan, TupleTableSlot *row)
{
	ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("key %s matches several rows of \"%s\"", describe_key(plan, row),
				   RelationGetRelationName(plan->target)),
			errhint("Remove the duplicates from the target, or add columns to the key."));
}
