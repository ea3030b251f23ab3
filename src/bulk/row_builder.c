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
#include "write/column_default.h"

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
	bool same_layout;		/* the source's rows are laid out as the type's */
	HeapTupleHeader header; /* of an earlier row, as PostgreSQL made it */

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
	builder->same_layout = source->natts == descriptor->natts;

	error_context_stack = &context;
	for (int i = 0; i < descriptor->natts; i++)
	{
		Filler *filler = &builder->fillers[i];

		builder->attribute = i;
		prepare_filler(builder, job, source, filler);
		builder->has_generated |= filler->kind == FILL_GENERATED;
		builder->same_layout &= filler->kind == FILL_AS_IS && filler->source_index == i;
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

/*
 * A compressed value starts at an aligned word, with a header that gives its size. Looking for such
 * a word is far cheaper than finding the attributes, and a false alarm only costs time.
 */
static bool
may_hold_compressed(HeapTuple tuple)
{
	const uint32 *words = (const uint32 *) GETSTRUCT(tuple);
	uint32 size = tuple->t_len - tuple->t_data->t_hoff;
	uint32 is_found = 0;
	varattrib_4b compressed;
	varattrib_4b longest;

	/* These show which bits of a header tell its kind, in this machine's byte order. */
	SET_VARSIZE_COMPRESSED(&compressed, 0);
	SET_VARSIZE(&longest, ~0U >> 2);

	/* With no branch, so that the compiler can check several words at once. */
	for (uint32 i = 0; i < size / sizeof(uint32); i++)
		is_found |= ((uint32) (VARSIZE_4B(&words[i]) - VARHDRSZ_COMPRESSED - 1) < size) &
					((words[i] & ~longest.va_4byte.va_header) == compressed.va_4byte.va_header);
	return is_found;
}

/* Returns the stored tuple behind a row of the source if it can serve as it is, else NULL. */
static HeapTuple
usable_tuple(const RowBuilder *builder, TupleTableSlot *source)
{
	HeapTuple tuple;

	if (!builder->same_layout || !TTS_IS_BUFFERTUPLE(source))
		return NULL;
	tuple = ExecFetchSlotHeapTuple(source, false, NULL);
	if (HeapTupleHeaderGetNatts(tuple->t_data) != source->tts_tupleDescriptor->natts ||
		HeapTupleHasExternal(tuple) || may_hold_compressed(tuple))
		return NULL;
	return tuple;
}

/* The result lasts until the next call. */
static HeapTupleHeader
build_row(RowBuilder *builder, TupleTableSlot *source, HeapTuple stored)
{
	ErrorContextCallback context = {error_context_stack, row_context, builder};
	ExprContext *econtext = GetPerTupleExprContext(builder->estate);
	MemoryContext caller;
	Datum row;

	ResetExprContext(econtext);
	caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	error_context_stack = &context;

	if (stored != NULL)
	{
		check_constraints(builder, source);
		row = heap_copy_tuple_as_datum(stored, builder->slot->tts_tupleDescriptor);
	}
	else
		row = form_row(builder, source, econtext);

	error_context_stack = context.previous;
	MemoryContextSwitchTo(caller);
	return DatumGetHeapTupleHeader(row);
}

/* All full-width values of a type have one header, but for their length and layout. */
static inline void
make_value(HeapTupleHeader row, int length, const HeapTupleHeaderData *model)
{
	memcpy(row, model, offsetof(HeapTupleHeaderData, t_infomask2));
	HeapTupleHeaderSetDatumLength(row, length);
	row->t_infomask2 &= HEAP_NATTS_MASK;
	row->t_infomask = (row->t_infomask & ~HEAP_XACT_MASK) | (model->t_infomask & HEAP_XACT_MASK);
}

void
row_builder_add(RowBuilder *builder, TupleTableSlot *source, Batches *batches)
{
	HeapTuple stored = usable_tuple(builder, source);
	HeapTupleHeader row;

	builder->row_number++;
	if (stored != NULL && builder->header != NULL && builder->constraints == NULL)
	{
		make_value(batches_add_row(batches, stored->t_data, stored->t_len), stored->t_len,
				   builder->header);
		return;
	}

	row = build_row(builder, source, stored);
	if (builder->header == NULL)
		builder->header =
			memcpy(MemoryContextAlloc(builder->estate->es_query_cxt, SizeofHeapTupleHeader), row,
				   SizeofHeapTupleHeader);
	batches_add_row(batches, row, HeapTupleHeaderGetDatumLength(row));
}

void
row_builder_end(RowBuilder *builder)
{
	ExecResetTupleTable(builder->estate->es_tupleTable, false);
	FreeExecutorState(builder->estate);

	/* Two callers that kept the lock would deadlock in a procedure that truncates this table. */
	relation_close(builder->relation, AccessShareLock);
}
