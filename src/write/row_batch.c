/*
 * row_batch.c
 *	  The rows that wait to go into one table or partition together.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/rel.h"

#include "write/row_batch.h"

RowBatch *
row_batch_begin(ResultRelInfo *relation, int options)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RowBatch *batch = palloc0(sizeof(RowBatch));

	batch->relation = relation;
	batch->options = options;
	batch->context = context;
	batch->descriptor = CreateTupleDescCopyConstr(RelationGetDescr(relation->ri_RelationDesc));
	if (relation->ri_RelationDesc->rd_tableam == GetHeapamTableAmRoutine())
		batch->packer = packer_create(batch->descriptor);
	batch->bulk_state = GetBulkInsertState();
	MemoryContextSwitchTo(caller);
	return batch;
}

static TupleTableSlot *
make_slot(RowBatch *batch)
{
	MemoryContext caller = MemoryContextSwitchTo(batch->context);
	TupleTableSlot *slot = MakeSingleTupleTableSlot(
		batch->descriptor,
		batch->packer ? &TTSOpsHeapTuple : table_slot_callbacks(batch->relation->ri_RelationDesc));

	MemoryContextSwitchTo(caller);
	return slot;
}

/* Returns the row's size. */
size_t
row_batch_add(RowBatch *batch, TupleTableSlot *row, int64 line)
{
	TupleTableSlot **copy = &batch->slots[batch->count];
	size_t size;

	if (*copy == NULL)
		*copy = make_slot(batch);

	if (batch->packer != NULL)
	{
		HeapTuple tuple = packer_form(batch->packer, row->tts_values, row->tts_isnull);

		/* The heap would copy a tuple that its slot does not own. row_batch_clear takes it back. */
		ExecStoreHeapTuple(tuple, *copy, true);
		size = tuple->t_len;
	}
	else
	{
		ExecCopySlot(*copy, row)->tts_tableOid = row->tts_tableOid;
		size = heap_compute_data_size(batch->descriptor, row->tts_values, row->tts_isnull);
	}

	batch->lines[batch->count++] = line;
	batch->size += size;
	return size;
}

void
row_batch_insert(RowBatch *batch, CommandId command)
{
	table_multi_insert(batch->relation->ri_RelationDesc, batch->slots, batch->count, command,
					   batch->options, batch->bulk_state);
}

void
row_batch_clear(RowBatch *batch)
{
	for (int i = 0; i < batch->count; i++)
	{
		if (batch->packer != NULL)
			batch->slots[i]->tts_flags &= ~TTS_FLAG_SHOULDFREE;
		else
			ExecClearTuple(batch->slots[i]);
	}
	if (batch->packer != NULL)
		packer_reset(batch->packer);
	batch->count = batch->size = 0;
}

/* The batch is empty. */
void
row_batch_end(RowBatch *batch)
{
	FreeBulkInsertState(batch->bulk_state);
	table_finish_bulk_insert(batch->relation->ri_RelationDesc, batch->options);
	for (int i = 0; i < BATCH_ROWS && batch->slots[i] != NULL; i++)
		ExecDropSingleTupleTableSlot(batch->slots[i]);
	MemoryContextDelete(batch->context);
}
