/*
 * row_builder.c
 *	  Making a value of the table type from a row of the source.
 *
 * PostgreSQL's row types know nothing of their table's defaults and constraints, whereas a table
 * type on SQL Server enforces them. So a row is built here as INSERT would build it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bulk/row_builder.h"
#include "compat.h"
#include "convert/cast.h"
#include "schema/column.h"

typedef enum FillKind
{
	FILL_NULL,
	FILL_AS_IS,
	FILL_CAST,
	FILL_DEFAULT,
	FILL_GENERATED
} FillKind;

/* How one attribute gets its value. */
typedef struct Filler
{
	FillKind kind;
	bool is_varlena;
	int source_index;
	Cast *cast;
	ExprState *expression;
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
				errhint("Supply the column, or run GRANT INSERT ON %s TO %s.",
						format_type_be_qualified(relation->rd_rel->reltype),
						quote_identifier(GetUserNameFromId(user, false))));
}

static ExprState *
prepare_default(RowBuilder *builder, Form_pg_attribute attribute)
{
	if (attribute->attidentity)
		require_identity_rights(builder->relation);
	return ExecInitExpr(column_default(builder->relation, attribute->attnum), NULL);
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
		filler->kind = filler->cast->reader || filler->cast->assignment ? FILL_CAST : FILL_AS_IS;
	}
	else if (!job->is_table)
	{
		filler->expression = prepare_default(builder, to);
		if (filler->expression != NULL)
			filler->kind = to->attgenerated ? FILL_GENERATED : FILL_DEFAULT;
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
	for (int i = 0; i < descriptor->natts; i++)
	{
		Filler *filler = &builder->fillers[i];

		builder->attribute = i;
		prepare_filler(builder, job, source, filler);
		builder->has_generated |= filler->kind == FILL_GENERATED;
	}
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
	int count = slot->tts_tupleDescriptor->natts;
	Datum *values = slot->tts_values;
	bool *nulls = slot->tts_isnull;

	ExecClearTuple(slot);
	slot_getallattrs(source);
	for (int i = 0; i < count; i++)
	{
		const Filler *filler = &builder->fillers[i];

		builder->attribute = i;
		nulls[i] = true;
		if (likely(filler->kind == FILL_AS_IS || filler->kind == FILL_CAST))
		{
			values[i] = source->tts_values[filler->source_index];
			nulls[i] = source->tts_isnull[filler->source_index];
		}
		if (filler->kind == FILL_CAST)
			values[i] = cast_apply(filler->cast, econtext, values[i], &nulls[i]);
		else if (filler->kind == FILL_DEFAULT)
			values[i] = ExecEvalExpr(filler->expression, econtext, &nulls[i]);

		/* A batch is measured by what the procedure will have to unpack. */
		if (filler->is_varlena && !nulls[i])
			values[i] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[i]));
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
		if (builder->fillers[i].kind == FILL_GENERATED)
			slot->tts_values[i] =
				ExecEvalExpr(builder->fillers[i].expression, econtext, &slot->tts_isnull[i]);
	}
}

static void
check_constraints(RowBuilder *builder, TupleTableSlot *slot)
{
	builder->attribute = NO_ATTRIBUTE;
	if (builder->constraints != NULL)
		ExecConstraints(builder->constraints, slot, builder->estate);
}

static Datum
form_row(RowBuilder *builder, TupleTableSlot *source, ExprContext *econtext)
{
	TupleTableSlot *slot = builder->slot;

	fill_from_source(builder, source, econtext);
	if (builder->has_generated)
		fill_generated(builder, econtext);
	check_constraints(builder, slot);
	return HeapTupleGetDatum(
		heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull));
}

void
row_builder_add(RowBuilder *builder, TupleTableSlot *source, BatchQueue *queue)
{
	ErrorContextCallback context = {error_context_stack, row_context, builder};
	ExprContext *econtext = GetPerTupleExprContext(builder->estate);
	MemoryContext caller;
	HeapTupleHeader row;

	builder->row_number++;
	ResetExprContext(econtext);
	caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	error_context_stack = &context;
	row = DatumGetHeapTupleHeader(form_row(builder, source, econtext));
	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);

	batch_queue_add_row(queue, row, HeapTupleHeaderGetDatumLength(row));
}

void
row_builder_end(RowBuilder *builder)
{
	ExecResetTupleTable(builder->estate->es_tupleTable, false);
	FreeExecutorState(builder->estate);

	/* Two callers that kept the lock would deadlock in a procedure that truncates this table. */
	relation_close(builder->relation, AccessShareLock);
}
