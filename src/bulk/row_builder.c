/*
 * row_builder.c
 *	  Making a value of the table type from a row of the source.
 *
 * PostgreSQL's row types know nothing of their table's defaults and constraints, whereas a table
 * type on SQL Server enforces them. So a row is built here as INSERT would build it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bulk/cast.h"
#include "bulk/row_builder.h"
#include "compat.h"

/* How one attribute gets its value. With neither a cast nor an expression it is NULL. */
typedef struct Filler
{
	int source_index;
	Cast *cast;
	ExprState *expression;
	bool is_generated;
	bool is_varlena;
} Filler;

struct RowBuilder
{
	Relation relation;
	EState *estate;
	ResultRelInfo *constraints; /* NULL if there are none to check */
	TupleTableSlot *slot;
	Filler *fillers;
	bool has_generated;

	/* For the context of errors. */
	int64 row_number;
	int attribute;
};

#define NO_ATTRIBUTE (-1)

static void
row_context(void *argument)
{
	RowBuilder *builder = argument;
	const char *column;

	if (builder->attribute == NO_ATTRIBUTE)
	{
		errcontext("source row %lld", (long long) builder->row_number);
		return;
	}

	column = NameStr(*attnumAttName(builder->relation, builder->attribute + 1));
	if (builder->row_number == 0)
		errcontext("column \"%s\"", column);
	else
		errcontext("source row %lld, column \"%s\"", (long long) builder->row_number, column);
}

/* An identity column's default checks no privilege, because it expects INSERT to have done so. */
static void
require_identity_rights(Relation relation)
{
	Oid table = RelationGetRelid(relation);
	Oid user = GetUserId();

	if (pg_class_aclcheck(table, user, ACL_INSERT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(table, user, ACL_INSERT, ACLMASK_ANY) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to draw identity values of table %s",
					   RelationGetRelationName(relation)),
				errhint("Supply the column, or ask for GRANT INSERT ON %s TO %s.",
						format_type_be_qualified(relation->rd_rel->reltype),
						quote_identifier(GetUserNameFromId(user, false))));
}

static ExprState *
prepare_default(RowBuilder *builder, Form_pg_attribute attribute)
{
	Expr *value = (Expr *) build_column_default(builder->relation, attribute->attnum);

	if (attribute->attidentity)
		require_identity_rights(builder->relation);

	/* A domain has a say about NULL too. */
	if (value == NULL)
		value =
			(Expr *) coerce_to_target_type(NULL, (Node *) makeNullConst(UNKNOWNOID, -1, InvalidOid),
										   UNKNOWNOID, attribute->atttypid, attribute->atttypmod,
										   COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	return ExecPrepareExpr(value, builder->estate);
}

static void
prepare_filler(RowBuilder *builder, const BulkJob *job, TupleDesc source, Filler *filler)
{
	Form_pg_attribute to = TupleDescAttr(RelationGetDescr(builder->relation), builder->attribute);

	if (to->attisdropped)
		return;

	filler->is_varlena = to->attlen == -1;
	filler->source_index = SPI_fnumber(source, NameStr(to->attname)) - 1;
	if (filler->source_index >= 0)
	{
		Form_pg_attribute from = TupleDescAttr(source, filler->source_index);

		filler->cast = cast_create_reading(from->atttypid, from->atttypmod, to->atttypid,
										   to->atttypmod, job->spelling);
	}
	else if (!job->is_table)
	{
		filler->expression = prepare_default(builder, to);
		filler->is_generated = to->attgenerated != '\0';
		builder->has_generated |= filler->is_generated;
	}
}

/* The source's columns bear the names of the attributes that they are for. */
RowBuilder *
row_builder_begin(const BulkJob *job, TupleDesc source)
{
	RowBuilder *builder = palloc0(sizeof(RowBuilder));
	ErrorContextCallback context = {error_context_stack, row_context, builder};
	TupleDesc descriptor;

	builder->relation = relation_open(get_typ_typrelid(job->row_type), AccessShareLock);
	descriptor = RelationGetDescr(builder->relation);
	builder->estate = CreateExecutorState();
	builder->slot = ExecInitExtraTupleSlot(builder->estate, descriptor, &TTSOpsVirtual);
	builder->slot->tts_tableOid = RelationGetRelid(builder->relation);
	builder->fillers = palloc0(descriptor->natts * sizeof(Filler));

	error_context_stack = &context;
	for (builder->attribute = 0; builder->attribute < descriptor->natts; builder->attribute++)
		prepare_filler(builder, job, source, &builder->fillers[builder->attribute]);
	error_context_stack = context.previous;

	if (!job->is_table && descriptor->constr != NULL)
	{
		builder->constraints = makeNode(ResultRelInfo);
		InitResultRelInfo(builder->constraints, builder->relation, 0, NULL, 0);
	}
	return builder;
}

static void
fill_from_source(RowBuilder *builder, TupleTableSlot *source, ExprContext *econtext)
{
	TupleTableSlot *slot = builder->slot;

	slot_getallattrs(source);
	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		const Filler *filler = &builder->fillers[i];
		bool isnull = true;
		Datum value = 0;

		builder->attribute = i;
		if (filler->cast != NULL)
		{
			isnull = source->tts_isnull[filler->source_index];
			value = cast_apply(filler->cast, econtext, source->tts_values[filler->source_index],
							   &isnull);
		}
		else if (filler->expression != NULL && !filler->is_generated)
			value = ExecEvalExpr(filler->expression, econtext, &isnull);

		/* A batch is measured by what the procedure will have to unpack. */
		if (filler->is_varlena && !isnull)
			value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));

		slot->tts_values[i] = value;
		slot->tts_isnull[i] = isnull;
	}
	ExecStoreVirtualTuple(slot);
}

static void
fill_generated(RowBuilder *builder, ExprContext *econtext)
{
	TupleTableSlot *slot = builder->slot;

	econtext->ecxt_scantuple = slot;
	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		builder->attribute = i;
		if (builder->fillers[i].is_generated)
			slot->tts_values[i] =
				ExecEvalExpr(builder->fillers[i].expression, econtext, &slot->tts_isnull[i]);
	}
}

/* The result lasts until the next call. */
HeapTupleHeader
row_builder_build(RowBuilder *builder, TupleTableSlot *source)
{
	ErrorContextCallback context = {error_context_stack, row_context, builder};
	ExprContext *econtext = GetPerTupleExprContext(builder->estate);
	TupleTableSlot *slot = builder->slot;
	MemoryContext caller;
	HeapTuple tuple;
	HeapTupleHeader row;

	ExecClearTuple(slot);
	ResetExprContext(econtext);
	caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	builder->row_number++;
	error_context_stack = &context;

	fill_from_source(builder, source, econtext);
	if (builder->has_generated)
		fill_generated(builder, econtext);
	builder->attribute = NO_ATTRIBUTE;
	if (builder->constraints != NULL)
		ExecConstraints(builder->constraints, slot, builder->estate);
	tuple = heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
	row = DatumGetHeapTupleHeader(HeapTupleGetDatum(tuple));

	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	return row;
}

void
row_builder_end(RowBuilder *builder)
{
	ExecResetTupleTable(builder->estate->es_tupleTable, false);
	FreeExecutorState(builder->estate);

	/* Two callers that kept the lock would deadlock in a procedure that truncates this table. */
	relation_close(builder->relation, AccessShareLock);
}
