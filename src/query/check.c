/*
 * check.c
 *	  check_csv: the bad records of a source, with nothing changed.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "typed/reader.h"

PG_FUNCTION_INFO_V1(csvparse_check_csv);

/* A default, a generated column or a CHECK constraint. */
typedef struct Rule
{
	int index;		  /* of the column that it fills, or -1 */
	const char *name; /* of the constraint */
	const char *column;
	ExprState *expression;
} Rule;

typedef struct Checker
{
	Relation table;
	Reader *reader;
	ExprContext *context;
	List *rules;
	Bitmapset *unknown; /* the columns whose value only an insert would tell */
	const Rule *broken;
} Checker;

static int
column_member(int index)
{
	return index + 1 - FirstLowInvalidHeapAttributeNumber;
}

/* Returns false for an expression that could change something, or needs an unknown column. */
static bool
add_rule(Checker *checker, int index, const char *name, Node *expression)
{
	Bitmapset *columns = NULL;
	Rule *rule = palloc0(sizeof(Rule));
	int only;

	pull_varattnos(expression, 1, &columns);
	if (bms_overlap(columns, checker->unknown) ||
		(index >= 0 && contain_volatile_functions(expression)))
		return false;

	rule->index = index;
	rule->name = name;
	rule->expression = ExecInitExpr(expression_planner((Expr *) expression), NULL);
	if (bms_get_singleton_member(columns, &only) && only >= column_member(0))
		rule->column = get_attname(RelationGetRelid(checker->table),
								   only + FirstLowInvalidHeapAttributeNumber, false);
	checker->rules = lappend(checker->rules, rule);
	return true;
}

static void
add_column_rules(Checker *checker, bool generated)
{
	TupleDesc descriptor = RelationGetDescr(checker->table);
	List *supplied = row_attnums(&checker->reader->row);

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		Node *value;

		if (column->attisdropped || (column->attgenerated != '\0') != generated ||
			list_member_int(supplied, i + 1))
			continue;
		value = build_column_default(checker->table, i + 1);
		if (value != NULL && !add_rule(checker, i, NULL, value))
			checker->unknown = bms_add_member(checker->unknown, column_member(i));
	}
}

static void
prepare_rules(Checker *checker)
{
	const TupleConstr *constraints = RelationGetDescr(checker->table)->constr;

	add_column_rules(checker, false);
	add_column_rules(checker, true);
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		add_rule(checker, -1, pstrdup(constraints->check[i].ccname),
				 stringToNode(constraints->check[i].ccbin));
}

static void
run_rules(void *argument)
{
	Checker *checker = argument;
	TupleTableSlot *row = checker->context->ecxt_scantuple;
	ListCell *cell;

	foreach (cell, checker->rules)
	{
		const Rule *rule = lfirst(cell);
		bool is_null;
		Datum value = ExecEvalExprSwitchContext(rule->expression, checker->context, &is_null);

		if (rule->index >= 0)
			row->tts_values[rule->index] = value, row->tts_isnull[rule->index] = is_null;
		else if (!is_null && !DatumGetBool(value) && checker->broken == NULL)
			checker->broken = rule;
	}
}

static bool
check_row(Checker *checker, Fault *fault)
{
	TupleTableSlot *row = ExecClearTuple(checker->context->ecxt_scantuple);
	TupleDesc descriptor = row->tts_tupleDescriptor;

	ResetExprContext(checker->context);
	memcpy(row->tts_values, checker->reader->row.values, descriptor->natts * sizeof(Datum));
	memcpy(row->tts_isnull, checker->reader->row.nulls, descriptor->natts * sizeof(bool));
	ExecStoreVirtualTuple(row)->tts_tableOid = RelationGetRelid(checker->table);

	checker->broken = NULL;
	if (checker->rules != NIL &&
		!input_guard_call(&(InputGuard){.needs_subtransaction = true}, run_rules, checker, fault))
		return false;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (!row->tts_isnull[i] || !column->attnotnull ||
			bms_is_member(column_member(i), checker->unknown))
			continue;
		fault_set(fault, ERRCODE_NOT_NULL_VIOLATION, HINT_CARRY_ON,
				  "the column is NOT NULL, and has no value");
		fault->column = NameStr(column->attname);
		return false;
	}

	if (checker->broken == NULL)
		return true;
	fault_set(fault, ERRCODE_CHECK_VIOLATION, HINT_CARRY_ON,
			  "the row breaks check constraint \"%s\"", checker->broken->name);
	fault->column = checker->broken->column;
	return false;
}

static void
return_fault(void *argument, const Fault *fault, const char *raw)
{
	ReturnSetInfo *result = argument;
	NullableDatum row[FAULT_COLUMNS];
	Datum values[FAULT_COLUMNS];
	bool nulls[FAULT_COLUMNS];

	fault_to_columns(fault, raw, row);
	for (int i = 0; i < FAULT_COLUMNS; i++)
		values[i] = row[i].value, nulls[i] = row[i].isnull;
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static void
check_records(Records *records, Oid type)
{
	TupleDesc descriptor = shape_row_type(type);
	Shape *shape = shape_from_descriptor(descriptor, NIL);
	Checker checker = {relation_open(get_typ_typrelid(type), NoLock)};

	shape->gets_defaults = true;
	for (int i = 0; i < shape->count; i++)
		shape->columns[i].is_ignored = shape->columns[i].is_generated;
	checker.reader = reader_open(records, shape, NULL, NULL);
	checker.context = CreateStandaloneExprContext();
	checker.context->ecxt_scantuple = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	prepare_rules(&checker);

	while (reader_next(checker.reader))
	{
		MemoryContext caller = MemoryContextSwitchTo(records->record_context);
		Fault fault;

		if (!check_row(&checker, &fault))
		{
			fault.line = records->position.line;
			rejects_add(&records->rejects, &fault, records->record.text, records->record.length);
		}
		MemoryContextSwitchTo(caller);
	}
	reader_report(checker.reader);
	rejects_check_share(&records->rejects, records->count);
	FreeExprContext(checker.context, true);
	relation_close(checker.table, NoLock);
}

Datum
csvparse_check_csv(PG_FUNCTION_ARGS)
{
	Options *options =
		options_parse(PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2), OPTIONS_READ | OPTIONS_TYPED);
	Settings *settings = settings_create(options, true);
	Records *records;

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	if (PG_ARGISNULL(1))
		return (Datum) 0;

	settings->is_tolerant = true;
	records = records_open(source_from_argument(fcinfo, 1), settings);
	records->rejects.sink = return_fault;
	records->rejects.sink_argument = fcinfo->resultinfo;
	check_records(records, get_fn_expr_argtype(fcinfo->flinfo, 0));
	return (Datum) 0;
}
