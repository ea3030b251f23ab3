/*
 * direct_insert.c
 *	  Inserting complete rows straight into a table or its partitions.
 *
 * Triggers may start another load, so nothing here is static.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/execPartition.h"
#include "executor/nodeModifyTable.h"
#include "foreign/fdwapi.h"
#include "storage/bufmgr.h"

#include "compat.h"
#include "write/direct_insert.h"
#include "write/index_queue.h"
#include "write/row_batch.h"

/* All batches are written, and given up, when there are this many, or this many bytes in them. */
#define MAX_BATCHES 256
#define MAX_BATCHED_SIZE (8 * 1024 * 1024)

#define WAL_BETWEEN_WAKES (512 * 1024)

struct DirectInsert
{
	EState *estate;
	ResultRelInfo *root;
	ModifyTableState *modify;
	PartitionTupleRouting *routing;
	TransitionCaptureState *transition;
	CommandId command;
	int options;
	bool may_batch;
	List *batches;
	size_t batched_size;
	IndexQueues *index_queues;
	int64 *line;
	uint64 count;
	XLogRecPtr woken_at;

	DirectInsert *whole;
	List *part_rows; /* for the transition table, from the part in progress */
};

/*
 * Free space would let a short row land before an earlier long one. An empty table has none worth
 * finding, and may be a stage whose order settles an upsert's ties.
 */
static bool
only_appends(Relation table)
{
	return table->rd_rel->relkind == RELKIND_RELATION &&
		   (has_new_storage(table) || RelationGetNumberOfBlocks(table) == 0);
}

DirectInsert *
direct_insert_begin(ParseState *range_table, bool may_batch, int64 *line, DirectInsert *whole)
{
	EState *estate = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	DirectInsert *insert = palloc0(sizeof(DirectInsert));
	ModifyTableState *modify = makeNode(ModifyTableState);
	Relation table;

	insert->estate = estate;
	insert->modify = modify;
	insert->line = line;
	insert->index_queues = index_queues_create(line);
	insert->whole = whole;
	insert->may_batch = may_batch;
	insert->command = estate->es_output_cid = GetCurrentCommandId(true);

	insert->root = makeNode(ResultRelInfo);
	init_range_table(estate, range_table);
	ExecInitResultRelation(estate, insert->root, 1);
	check_result_relation(insert->root, CMD_INSERT);
	ExecOpenIndices(insert->root, false);
	table = insert->root->ri_RelationDesc;

	/* Partition routing and foreign partitions expect to be inside a ModifyTable node. */
	modify->ps.state = estate;
	modify->operation = CMD_INSERT;
	modify->mt_nrels = 1;
	modify->resultRelInfo = modify->rootResultRelInfo = insert->root;

	AfterTriggerBeginQuery();
	insert->transition = modify->mt_transition_capture =
		MakeTransitionCaptureState(table->trigdesc, RelationGetRelid(table), CMD_INSERT);
	if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		insert->routing = ExecSetupPartitionTupleRouting(estate, table);
	else if (only_appends(table))
		insert->options = TABLE_INSERT_SKIP_FSM;

	if (whole == NULL)
		ExecBSInsertTriggers(estate, insert->root);
	MemoryContextSwitchTo(caller);
	return insert;
}

static void
remember_for_whole(DirectInsert *insert, ResultRelInfo *relation, TupleTableSlot *slot)
{
	TupleConversionMap *map = ExecGetChildToRootMap(relation);
	HeapTuple tuple = ExecCopySlotHeapTuple(slot);
	MemoryContext caller = MemoryContextSwitchTo(insert->whole->estate->es_query_cxt);

	insert->whole->part_rows = lappend(
		insert->whole->part_rows, map ? execute_attr_map_tuple(tuple, map) : heap_copytuple(tuple));
	MemoryContextSwitchTo(caller);
}

void
direct_insert_settle_part(DirectInsert *whole, bool is_kept)
{
	if (is_kept && whole->part_rows != NIL)
	{
		/* The part has fired the row triggers. Without them, this only captures the row. */
		ResultRelInfo no_triggers = *whole->root;
		TupleTableSlot *slot = MakeSingleTupleTableSlot(
			RelationGetDescr(no_triggers.ri_RelationDesc), &TTSOpsHeapTuple);
		ListCell *cell;

		no_triggers.ri_TrigDesc = NULL;
		foreach (cell, whole->part_rows)
			ExecARInsertTriggers(whole->estate, &no_triggers,
								 ExecStoreHeapTuple(lfirst(cell), slot, false), NIL,
								 whole->transition);
		ExecDropSingleTupleTableSlot(slot);
	}
	list_free_deep(whole->part_rows);
	whole->part_rows = NIL;
}

/* What follows once a row is in its table. */
static void
after_insert(DirectInsert *insert, ResultRelInfo *relation, TupleTableSlot *slot)
{
	List *rechecks = NIL;

	if (relation->ri_NumIndices > 0)
		rechecks = insert_index_entries(relation, slot, insert->estate);
	ExecARInsertTriggers(insert->estate, relation, slot, rechecks, insert->transition);
	if (insert->transition != NULL && insert->whole != NULL)
		remember_for_whole(insert, relation, slot);
	list_free(rechecks);
}

static void
write_batch(DirectInsert *insert, RowBatch *batch)
{
	ResultRelInfo *relation = batch->relation;
	bool has_more_to_do =
		relation->ri_NumIndices > 0 || relation->ri_TrigDesc != NULL || insert->transition != NULL;
	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(insert->estate));
	int64 line = *insert->line;
	TableQueues *queues;

	*insert->line = 0;
	row_batch_insert(batch, insert->command);
	MemoryContextSwitchTo(caller);

	queues = index_queues_of(insert->index_queues, relation, batch->slots,
							 row_batch_is_full(batch) ? batch->count : 0);
	for (int i = 0; has_more_to_do && i < batch->count; i++)
	{
		*insert->line = batch->lines[i];
		after_insert(insert, relation, batch->slots[i]);
		if (queues != NULL)
			index_queues_add(queues, batch->slots[i]);
	}
	*insert->line = line;
	insert->batched_size -= batch->size;
	row_batch_clear(batch);
}

static void
write_all_batches(DirectInsert *insert)
{
	ListCell *cell;

	foreach (cell, insert->batches)
		if (((RowBatch *) lfirst(cell))->count > 0)
			write_batch(insert, lfirst(cell));
}

static void
close_batches(DirectInsert *insert)
{
	ListCell *cell;

	write_all_batches(insert);
	foreach (cell, insert->batches)
	{
		RowBatch *batch = lfirst(cell);

		batch->relation->ri_CopyMultiInsertBuffer = NULL;
		row_batch_end(batch);
	}
	list_free(insert->batches);
	insert->batches = NIL;
}

static RowBatch *
open_batch(DirectInsert *insert, ResultRelInfo *relation)
{
	RowBatch *batch;

	if (list_length(insert->batches) == MAX_BATCHES)
		close_batches(insert);
	batch = row_batch_begin(relation, insert->options);
	insert->batches = lappend(insert->batches, batch);

	/* The field is reserved for COPY, whose place this takes. */
	relation->ri_CopyMultiInsertBuffer = (struct CopyMultiInsertBuffer *) batch;
	return batch;
}

/* Has it start on what there is now, so that less is left to wait for later. */
static void
wake_wal_writer(DirectInsert *insert)
{
	if (XactLastRecEnd < insert->woken_at + WAL_BETWEEN_WAKES)
		return;
	XLogSetAsyncXactLSN(XactLastRecEnd);
	insert->woken_at = XactLastRecEnd;
}

static void
add_to_batch(DirectInsert *insert, ResultRelInfo *relation, TupleTableSlot *slot)
{
	RowBatch *batch = (RowBatch *) relation->ri_CopyMultiInsertBuffer;

	if (batch == NULL)
		batch = open_batch(insert, relation);
	insert->batched_size += row_batch_add(batch, slot, *insert->line);

	if (row_batch_is_full(batch))
	{
		write_batch(insert, batch);
		wake_wal_writer(insert);
	}
	else if (insert->batched_size >= MAX_BATCHED_SIZE)
		close_batches(insert);
}

static void
insert_alone(DirectInsert *insert, ResultRelInfo *relation, TupleTableSlot *slot)
{
	Relation table = relation->ri_RelationDesc;

	if (relation->ri_FdwRoutine != NULL)
		slot = relation->ri_FdwRoutine->ExecForeignInsert(insert->estate, relation, slot, NULL);
	else
		table_tuple_insert(table, slot, insert->command, insert->options, NULL);
	if (slot == NULL)
		return;

	slot->tts_tableOid = RelationGetRelid(table);
	after_insert(insert, relation, slot);
	insert->count++;
}

/* Finds the row's partition, and gives the row that partition's layout. */
static ResultRelInfo *
route_row(DirectInsert *insert, TupleTableSlot **slot)
{
	ResultRelInfo *partition =
		ExecFindPartition(insert->modify, insert->root, insert->routing, *slot, insert->estate);
	TupleConversionMap *map = root_to_partition_map(partition, insert->estate);

	if (map != NULL)
		*slot = execute_attr_map_slot(map->attrMap, *slot, partition->ri_PartitionTupleSlot);
	return partition;
}

static void
insert_into(DirectInsert *insert, ResultRelInfo *relation, TupleTableSlot *slot)
{
	EState *estate = insert->estate;
	Relation table = relation->ri_RelationDesc;
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	bool has_before_trigger =
		relation->ri_TrigDesc != NULL && relation->ri_TrigDesc->trig_insert_before_row;
	bool is_batched = insert->may_batch && !has_before_trigger && relation->ri_FdwRoutine == NULL;

	/* A trigger must find the rows before its own in place. */
	if (!is_batched)
	{
		if (insert->batched_size > 0)
			write_all_batches(insert);
		index_queues_flush(insert->index_queues);
		slot = ExecCopySlot(ExecGetReturningSlot(estate, relation), slot);
	}
	slot->tts_tableOid = RelationGetRelid(table);
	if (has_before_trigger && !ExecBRInsertTriggers(estate, relation, slot))
		return;

	if (constraints != NULL && constraints->has_generated_stored)
		ExecComputeStoredGenerated(relation, estate, slot, CMD_INSERT);
	if (constraints != NULL && relation->ri_FdwRoutine == NULL)
		ExecConstraints(relation, slot, estate);
	if (table->rd_rel->relispartition && (insert->routing == NULL || has_before_trigger))
		ExecPartitionCheck(relation, slot, estate, true);

	if (!is_batched)
		insert_alone(insert, relation, slot);
	else
	{
		add_to_batch(insert, relation, slot);
		insert->count++;
	}
}

void
direct_insert_row(DirectInsert *insert, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(insert->estate->es_query_cxt);
	ResultRelInfo *relation = insert->root;

	CHECK_FOR_INTERRUPTS();
	ResetPerTupleExprContext(insert->estate);
	if (insert->routing != NULL)
		relation = route_row(insert, &slot);
	insert_into(insert, relation, slot);
	MemoryContextSwitchTo(caller);
}

uint64
direct_insert_end(DirectInsert *insert)
{
	EState *estate = insert->estate;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	uint64 count = insert->count;

	close_batches(insert);
	index_queues_flush(insert->index_queues);
	if (insert->whole == NULL)
		ExecASInsertTriggers(estate, insert->root, insert->transition);
	AfterTriggerEndQuery(estate);

	ExecResetTupleTable(estate->es_tupleTable, false);
	if (insert->routing != NULL)
		ExecCleanupTupleRouting(insert->modify, insert->routing);
	ExecCloseResultRelations(estate);
	ExecCloseRangeTableRelations(estate);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(estate);
	return count;
}
