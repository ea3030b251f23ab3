/*
 * cast.c
 *	  Converting a value to the type that a procedure declares.
 *
 * SQL can only spell the explicit cast, which cuts a string to fit without a word.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bulk/cast.h"

Cast *
cast_create(Oid from_type, int32 from_typmod, Oid to_type, int32 to_typmod)
{
	Cast *cast = palloc0(sizeof(Cast));
	CaseTestExpr *input = makeNode(CaseTestExpr);
	bool from_text = TypeCategory(from_type) == TYPCATEGORY_STRING;
	Node *output = NULL;

	input->typeId = from_type;
	input->typeMod = from_typmod;
	input->collation = get_typcollation(from_type);
	if (get_typtype(to_type) != TYPTYPE_PSEUDO)
		output = coerce_to_target_type(NULL, (Node *) input, from_type, to_type, to_typmod,
									   from_text ? COERCION_PLPGSQL : COERCION_ASSIGNMENT,
									   COERCE_IMPLICIT_CAST, -1);
	if (output == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot assign type %s to type %s", format_type_be(from_type),
					   format_type_be(to_type)),
				errhint("Cast the value in a source query."));

	if (output != (Node *) input)
		cast->assignment = ExecInitExpr(expression_planner((Expr *) output), NULL);
	return cast;
}

Datum
cast_apply(const Cast *cast, ExprContext *econtext, Datum value, bool *isnull)
{
	if (cast->assignment == NULL)
		return value;

	econtext->caseValue_datum = value;
	econtext->caseValue_isNull = *isnull;
	return ExecEvalExpr(cast->assignment, econtext, isnull);
}
