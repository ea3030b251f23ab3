/*
 * column_default.c
 *	  What a column gets when a new row has no value for it.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "write/column_default.h"

/* Returns a planned expression, or NULL for a NULL that no domain could object to. */
Expr *
column_default(Relation table, AttrNumber attnum)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), attnum - 1);
	Node *value = build_column_default(table, attnum);

	if (value == NULL && DomainHasConstraints(column->atttypid))
	{
		int32 typmod = column->atttypmod;
		Oid base = getBaseTypeAndTypmod(column->atttypid, &typmod);

		value = coerce_to_domain((Node *) makeNullConst(base, typmod, column->attcollation), base,
								 typmod, column->atttypid, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST,
								 -1, false);
	}
	return value != NULL ? expression_planner((Expr *) value) : NULL;
}
