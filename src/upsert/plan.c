/*
 * plan.c
 *	  Reading a plan.
 *
 * Anyone can make up a plan, so types come from the target and from the queries themselves.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "parser/parse_coerce.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "upsert/plan.h"

static Datum
required_field(const UpsertPlan *plan, const char *field)
{
	bool isnull;
	Datum value = GetAttributeByName(plan->fields, field, &isnull);

	if (isnull)
		elog(ERROR, "upsert plan has no \"%s\"", field);
	return value;
}

static Datum
element(const UpsertPlan *plan, const char *field, int index, bool *isnull)
{
	ArrayType *array = DatumGetArrayTypeP(required_field(plan, field));
	int subscript = index + 1;
	int16 length;
	bool by_value;
	char align;

	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &align);
	return array_ref(array, 1, &subscript, -1, length, by_value, align, isnull);
}

bool
plan_flag(const UpsertPlan *plan, const char *field)
{
	return DatumGetBool(required_field(plan, field));
}

/* This and the next return NULL for a statement that the plan has no need of. */
char *
plan_statement(const UpsertPlan *plan, const char *field)
{
	bool isnull;
	Datum value = GetAttributeByName(plan->fields, field, &isnull);

	return isnull ? NULL : TextDatumGetCString(value);
}

char *
plan_bounded_statement(const UpsertPlan *plan, const char *field, Bounding bounding)
{
	bool isnull;
	Datum value = element(plan, field, bounding, &isnull);

	return isnull ? NULL : TextDatumGetCString(value);
}

UpsertPlan *
plan_open(HeapTupleHeader fields)
{
	UpsertPlan *plan = palloc0(sizeof(UpsertPlan));

	plan->context = CurrentMemoryContext;
	plan->fields = fields;
	plan->target = relation_open(DatumGetObjectId(required_field(plan, "target")), AccessShareLock);
	if (!plan->target->rd_islocaltemp)
		PreventCommandIfReadOnly("an upsert");
	plan->nkeys = DatumGetInt16(required_field(plan, "key_count"));
	plan->nversions = DatumGetInt16(required_field(plan, "version_count"));
	plan->has_indicator = plan_flag(plan, "has_indicator");
	plan->partial = plan_flag(plan, "partial");
	plan->delete_missing = plan_flag(plan, "delete_missing");
	plan->last_wins_ties = plan_flag(plan, "last_wins_ties");
	plan->delete_rank = DatumGetInt16(required_field(plan, "delete_rank"));
	return plan;
}

static void
describe_column(UpsertColumn *column, Form_pg_attribute attribute)
{
	column->name = pstrdup(NameStr(attribute->attname));
	column->typmod = attribute->atttypmod;
	column->type = getBaseTypeAndTypmod(attribute->atttypid, &column->typmod);
	column->collation = attribute->attcollation;
	column->length = attribute->attlen;
	column->by_value = attribute->attbyval;
	column->is_text = column->length == -1 && TypeCategory(column->type) == TYPCATEGORY_STRING;
}

static void
describe_target_column(const UpsertPlan *plan, UpsertColumn *column)
{
	TupleDesc target = RelationGetDescr(plan->target);

	if (column->attnum <= 0 || column->attnum > target->natts)
		elog(ERROR, "upsert plan does not fit its target");
	describe_column(column, TupleDescAttr(target, column->attnum - 1));
}

static void
describe_soft_delete(const UpsertPlan *plan, UpsertColumn *column)
{
	describe_target_column(plan, column);

	/* The C writers would not check a domain. */
	if ((column->type != BOOLOID && column->type != TIMESTAMPOID &&
		 column->type != TIMESTAMPTZOID) ||
		(plan_flag(plan, "inserts_apart") &&
		 get_atttype(RelationGetRelid(plan->target), column->attnum) != column->type))
		elog(ERROR, "upsert plan does not fit its target");
}

static void
prepare_order(UpsertColumn *column)
{
	get_sort_group_operators(column->type, true, false, false, &column->less_than, NULL, NULL,
							 NULL);
	column->order.ssup_cxt = CurrentMemoryContext;
	column->order.ssup_collation = column->collation;
	PrepareSortSupportFromOrderingOp(column->less_than, &column->order);
}

/* The stage's query returns the plan's columns and then the indicator, if any. */
void
plan_describe_columns(UpsertPlan *plan, TupleDesc stage)
{
	plan->ncolumns = stage->natts - plan->has_indicator;
	if (plan->nkeys < 0 || plan->nversions < 0 || plan->ncolumns < plan->nkeys + plan->nversions)
		elog(ERROR, "upsert plan does not fit its stage");
	plan->columns = palloc0(plan->ncolumns * sizeof(UpsertColumn));
	plan->target_has_version = plan->nversions > 0;

	for (int i = 0; i < plan->ncolumns; i++)
	{
		UpsertColumn *column = &plan->columns[i];
		bool is_version = i >= plan->nkeys && i < plan->nkeys + plan->nversions;
		bool isnull;

		column->updatable = DatumGetBool(element(plan, "updatable", i, &isnull));
		column->attnum = DatumGetInt16(element(plan, "attnums", i, &isnull));
		column->is_partition_key =
			column->attnum != 0 && DatumGetBool(element(plan, "partition_keys", i, &isnull));
		if (column->attnum == 0 && is_version)
		{
			describe_column(column, TupleDescAttr(stage, i));
			plan->target_has_version = false;
		}
		else
			describe_target_column(plan, column);

		if (i < plan->nkeys + plan->nversions)
			prepare_order(column);
	}

	plan->soft_delete.attnum = DatumGetInt16(required_field(plan, "soft_delete_attnum"));
	if (plan->soft_delete.attnum != 0)
		describe_soft_delete(plan, &plan->soft_delete);
}

void
plan_close(UpsertPlan *plan)
{
	relation_close(plan->target, NoLock);
}

/* The plan's first columns, as c1, c2 and so on, with room for the caller to add others. */
TupleDesc
plan_row_type(const UpsertPlan *plan, int ncolumns, int nextra)
{
	TupleDesc type = CreateTemplateTupleDesc(ncolumns + nextra);

	for (int i = 0; i < ncolumns; i++)
	{
		const UpsertColumn *column = &plan->columns[i];

		TupleDescInitEntry(type, i + 1, psprintf("c%d", i + 1), column->type, column->typmod, 0);
		TupleDescInitEntryCollation(type, i + 1, column->collation);
	}
	return type;
}

Oid
internal_function(const char *name)
{
	List *qualified = list_make2(makeString("csvparse_internal"), makeString(pstrdup(name)));

	return LookupFuncName(qualified, -1, NULL, false);
}
