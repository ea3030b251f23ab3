/*
 * casts.c
 *	  Turning a value of the stage into one of the target.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/cast.h"
#include "upsert/casts.h"

struct ColumnCast
{
	ExprContext *context;
	Cast *parser; /* NULL unless text goes into another type */
	Cast *assign;
	Cast *restore; /* shows whether a key or version was rounded; NULL for other columns */
	TypeCacheEntry *restored_type;
};

static bool
is_string(Oid type)
{
	return TypeCategory(type) == TYPCATEGORY_STRING;
}

static bool
can_assign(Oid from, Oid to)
{
	return can_coerce_type(1, &from, &to, COERCION_ASSIGNMENT);
}

/* Text in a stage means what it would in a file. */
static Cast *
create_parser(Oid from, Oid to)
{
	Settings *settings = settings_create(options_parse(NULL, OPTIONS_TYPED), true);
	Cast *parser = cast_create_reading(from, -1, to, -1, spelling_create(settings, ','));

	parser->advice = "Correct the value, or convert the column in a view over the stage.";
	return parser;
}

static void
prepare_round_trip(ColumnCast *cast, Oid stored, Oid given)
{
	cast->restored_type = lookup_type_cache(given, TYPECACHE_EQ_OPR_FINFO);
	if (can_assign(stored, given) && OidIsValid(cast->restored_type->eq_opr))
		cast->restore = cast_create(stored, -1, given, -1);
}

/* Returns NULL if the stage's values serve as they are. */
ColumnCast *
column_cast_create(const UpsertPlan *plan, int index, Form_pg_attribute source)
{
	const UpsertColumn *column = &plan->columns[index];
	bool must_be_exact = index < plan->nkeys + plan->nversions && !is_string(column->type);
	Oid type = source->atttypid;
	int32 typmod = source->atttypmod;
	Form_pg_attribute target;
	ColumnCast *cast;

	if (column->attnum == 0)
		return NULL;
	target = TupleDescAttr(RelationGetDescr(plan->target), column->attnum - 1);
	if (type == target->atttypid && typmod == target->atttypmod && type == column->type)
		return NULL;

	cast = palloc0(sizeof(ColumnCast));
	cast->context = CreateStandaloneExprContext();
	if (is_string(type) && source->attlen == -1 && !is_string(column->type))
	{
		/* The input function of date would drop a time of day unseen. */
		type = must_be_exact && column->type == DATEOID ? TIMESTAMPOID : column->type;
		typmod = -1;
		cast->parser = create_parser(source->atttypid, type);
	}

	if (!can_assign(type, target->atttypid))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s but the stage's is of type %s", column->name,
					   format_type_be(target->atttypid), format_type_be(type)),
				errhint("Cast it in a view over the stage, or drop it with the option "
						"\"columns\"."));

	/* Starting from the base type checks a domain even on a NULL that an outer join made. */
	type = getBaseTypeAndTypmod(type, &typmod);
	cast->assign = cast_create(type, typmod, target->atttypid, target->atttypmod);
	if (must_be_exact && cast->assign->assignment != NULL)
		prepare_round_trip(cast, column->type, type);
	return cast;
}

/* Returns false if it had to round a key or a version. */
bool
column_cast_apply(ColumnCast *cast, Datum *value, bool *isnull)
{
	Datum given = cast->parser ? cast_apply(cast->parser, cast->context, *value, isnull) : *value;
	bool lost = false;
	Datum restored;

	*value = cast_apply(cast->assign, cast->context, given, isnull);
	if (cast->restore == NULL || *isnull)
		return true;

	restored = cast_apply(cast->restore, cast->context, *value, &lost);
	return !lost &&
		   DatumGetBool(FunctionCall2Coll(&cast->restored_type->eq_opr_finfo,
										  cast->restored_type->typcollation, given, restored));
}
