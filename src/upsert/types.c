/*
 * types.c
 *	  What the type cache knows about a column's type, for SQL that must not depend on search_path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

PG_FUNCTION_INFO_V1(csvparse_describe_type);
PG_FUNCTION_INFO_V1(csvparse_qualified_type);

Datum
csvparse_qualified_type(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(
		format_type_extended(PG_GETARG_OID(0), PG_GETARG_INT32(1),
							 FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY)));
}

/* Equal values can look different, as "a" and "A" do in citext, or 1.0 and 1.00 in numeric. */
static bool
equal_is_identical(const TypeCacheEntry *type, int32 typmod, Oid collation)
{
	Oid test = get_opfamily_proc(type->btree_opf, type->btree_opintype, type->btree_opintype,
								 BTEQUALIMAGE_PROC);

	if (type->type_id == NUMERICOID)
		return typmod >= 0;
	return OidIsValid(test) && DatumGetBool(OidFunctionCall1Coll(
								   test, collation, ObjectIdGetDatum(type->btree_opintype)));
}

static Datum
btree_operator(const TypeCacheEntry *type, StrategyNumber strategy)
{
	return ObjectIdGetDatum(
		get_opfamily_member(type->btree_opf, type->btree_opintype, type->btree_opintype, strategy));
}

Datum
csvparse_describe_type(PG_FUNCTION_ARGS)
{
	int32 typmod = PG_GETARG_INT32(1);
	Oid base = getBaseTypeAndTypmod(PG_GETARG_OID(0), &typmod);
	TypeCacheEntry *type = lookup_type_cache(base, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_LT_OPR);
	bool unordered = !OidIsValid(type->lt_opr);
	Datum values[] = {
		ObjectIdGetDatum(base),
		Int32GetDatum(typmod),
		btree_operator(type, BTEqualStrategyNumber),
		btree_operator(type, BTGreaterEqualStrategyNumber),
		btree_operator(type, BTLessEqualStrategyNumber),
		BoolGetDatum(equal_is_identical(type, typmod, PG_GETARG_OID(2))),
	};
	bool nulls[] = {false, false, unordered, unordered, unordered, false};
	TupleDesc result;

	get_call_result_type(fcinfo, NULL, &result);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), values, nulls));
}
