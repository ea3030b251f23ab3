/*
 * index_queue.c
 *	  Adding a statement's B-tree entries in key order, where they come in none.
 *
 * An entry for a random place misses every cache on its way down the tree, and may have to read and
 * write a page of its own. Sorted, entries share their pages. Each still goes through index_insert,
 * with its check and its WAL record. Until then, only this transaction can see its row.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "compat.h"
#include "write/index_build.h"
#include "write/index_queue.h"

#define MIN_SAMPLE_ROWS 100

/* What an entry takes beside its values. */
#define ENTRY_OVERHEAD 16

/* The same in a sort's memory. */
#define SORT_OVERHEAD 64

typedef struct SortedIndex
{
	Relation index;
	IndexInfo *info;
	Tuplesortstate *entries; /* NULL while there are none */
	Size size;
	Size max_size;
} SortedIndex;

typedef struct RowPosition
{
	ItemPointerData tid;
	int64 position;
} RowPosition;

struct QueuedTable
{
	IndexBacklog *all;
	ResultRelInfo *table;
	IndexBuild *build; /* NULL unless the table is new */
	List *queues;
	StringInfoData positions; /* a RowPosition for each row whose entries wait */
	ItemPointer in_hand;
};

struct IndexBacklog
{
	MemoryContext context;
	int64 *position;
	List *tables;
	List *builds; /* that are postponed */
	Size memory;
	Size size; /* of all entries, in memory or in temporary files */
};

/* In bytes. This is bulk work, like building an index or validating a foreign key. */
Size
bulk_memory_limit(void)
{
	return Min(Max(work_mem, maintenance_work_mem) * (Size) 1024, MaxAllocSize / 2);
}

IndexBacklog *
index_backlog_create(int64 *position)
{
	IndexBacklog *backlog = palloc(sizeof(IndexBacklog));

	*backlog = (IndexBacklog){CurrentMemoryContext, position};
	return backlog;
}

/* A sort would double the calls to strcoll, which are most of the work on such a key. */
static bool
sorts_quickly(Relation index)
{
	SortSupportData order = {CurrentMemoryContext, index->rd_indcollation[0], .ssup_attno = 1,
							 .abbreviate = true};

	prepare_index_order(index, &order);
	return TupleDescAttr(RelationGetDescr(index), 0)->attbyval || order.abbrev_converter != NULL;
}

/* Keys that mostly run one way, or that have few values, go to pages that stay in the cache. */
static bool
is_scattered(Relation index, TupleTableSlot **sample, int count)
{
	SortSupportData order = {CurrentMemoryContext, index->rd_indcollation[0], .ssup_attno = 1};
	int column = index->rd_index->indkey.values[0] - 1;
	int falls = 0;
	int rises = 0;

	prepare_index_order(index, &order);
	for (int i = 0; i < count; i++)
		slot_getsomeattrs(sample[i], column + 1);
	for (TupleTableSlot **row = sample + 1; row < sample + count; row++)
	{
		int step =
			ApplySortComparator(row[0]->tts_values[column], row[0]->tts_isnull[column],
								row[-1]->tts_values[column], row[-1]->tts_isnull[column], &order);

		falls += step < 0;
		rises += step > 0;
	}
	return Min(falls, rises) > count / 4 && count - 1 - falls - rises <= count / 50;
}

QueuedTable *
index_backlog_add_table(IndexBacklog *backlog, ResultRelInfo *table, TupleTableSlot **sample,
						int count)
{
	MemoryContext caller;
	QueuedTable *result;

	if (count < MIN_SAMPLE_ROWS || table->ri_NumIndices == 0)
		return NULL;
	caller = MemoryContextSwitchTo(backlog->context);
	result = palloc(sizeof(QueuedTable));
	*result = (QueuedTable){backlog, table, index_build_create(table)};
	initStringInfo(&result->positions);
	for (int i = 0; i < table->ri_NumIndices; i++)
	{
		SortedIndex queue = {table->ri_IndexRelationDescs[i], table->ri_IndexRelationInfo[i]};

		if (index_may_lag(table->ri_RelationDesc, queue.index, queue.info) &&
			sorts_quickly(queue.index) && is_scattered(queue.index, sample, count))
		{
			queue.info->ii_ReadyForInserts = false;
			result->queues = lappend(
				result->queues, memcpy(palloc(sizeof(SortedIndex)), &queue, sizeof(SortedIndex)));
		}
	}
	backlog->tables = lappend(backlog->tables, result);
	MemoryContextSwitchTo(caller);
	return result;
}

/*
 * Many sorted entries among a few old ones would leave every page that they split half empty. So
 * unless the index is empty, no more are queued than it has.
 */
static void
start_queue(SortedIndex *queue, Relation table)
{
	BlockNumber pages = RelationGetNumberOfBlocks(queue->index);

	queue->size = 0;
	queue->max_size = pages > BTREE_METAPAGE + 1 ? (Size) pages * BLCKSZ : SIZE_MAX;
	queue->entries = tuplesort_begin_index_btree(table, queue->index, false, false, work_mem, NULL,
												 TUPLESORT_NONE);
}

/* Returns whether the queue is full. */
static bool
add_entry(QueuedTable *table, SortedIndex *queue, TupleTableSlot *row)
{
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	Size size;

	if (queue->entries == NULL)
		start_queue(queue, table->table->ri_RelationDesc);
	FormIndexDatum(queue->info, row, NULL, values, nulls);
	tuplesort_putindextuplevalues(queue->entries, queue->index, &row->tts_tid, values, nulls);

	size = heap_compute_data_size(RelationGetDescr(queue->index), values, nulls);
	if (queue->size < work_mem * (Size) 1024)
		table->all->memory += size + SORT_OVERHEAD;
	queue->size += size + ENTRY_OVERHEAD;
	table->all->size += size + ENTRY_OVERHEAD;
	return queue->size > queue->max_size;
}

/* Runs before the callback that puts the position into the error. */
static void
find_position(void *argument)
{
	const QueuedTable *table = argument;
	RowPosition *rows = (RowPosition *) table->positions.data;

	*table->all->position = 0;
	for (int i = 0; table->in_hand != NULL && i < table->positions.len / sizeof(RowPosition); i++)
		if (ItemPointerEquals(&rows[i].tid, table->in_hand))
			*table->all->position = rows[i].position;
}

static void
insert_entries(QueuedTable *table, SortedIndex *queue)
{
	IndexUniqueCheck check = queue->info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO;
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	IndexTuple entry;

	tuplesort_performsort(queue->entries);
	while ((entry = tuplesort_getindextuple(queue->entries, true)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		table->in_hand = &entry->t_tid;
		index_deform_tuple(entry, RelationGetDescr(queue->index), values, nulls);
		index_insert(queue->index, values, nulls, &entry->t_tid, table->table->ri_RelationDesc,
					 check, false, queue->info);
		table->in_hand = NULL;
	}
	tuplesort_end(queue->entries);
	queue->entries = NULL;
}

static void
flush_table(QueuedTable *table)
{
	ErrorContextCallback context = {error_context_stack, find_position, table};
	MemoryContext caller = MemoryContextSwitchTo(table->all->context);
	ListCell *cell;

	error_context_stack = &context;
	foreach (cell, table->queues)
		insert_entries(table, lfirst(cell));
	error_context_stack = context.previous;

	pfree(table->positions.data);
	initStringInfo(&table->positions);
	MemoryContextSwitchTo(caller);
}

static void
flush_queues(IndexBacklog *backlog)
{
	ListCell *cell;

	if (backlog->size == 0)
		return;
	foreach (cell, backlog->tables)
		if (((QueuedTable *) lfirst(cell))->positions.len > 0)
			flush_table(lfirst(cell));
	backlog->memory = backlog->size = 0;
}

void
index_backlog_flush(IndexBacklog *backlog)
{
	ListCell *cell;

	flush_queues(backlog);
	foreach (cell, backlog->builds)
		index_build_finish(lfirst(cell));
	backlog->builds = NIL;
}

/* The build takes the place of the queues for its indexes. */
static pg_noinline void
switch_to_build(QueuedTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->all->context);
	ListCell *cell;

	foreach (cell, table->queues)
	{
		SortedIndex *queue = lfirst(cell);

		if (!index_build_covers(table->build, queue->index))
			continue;
		if (queue->entries != NULL)
			tuplesort_end(queue->entries);
		table->queues = foreach_delete_current(table->queues, cell);
	}
	index_build_postpone(table->build);
	table->all->builds = lappend(table->all->builds, table->build);
	MemoryContextSwitchTo(caller);
}

/* The user has not asked for a sort, so it must not fail for its temporary files. */
static bool
are_full(const IndexBacklog *backlog)
{
	return backlog->memory > bulk_memory_limit() ||
		   (temp_file_limit >= 0 && backlog->size / 1024 >= temp_file_limit / 4);
}

void
index_backlog_add_row(QueuedTable *table, TupleTableSlot *row)
{
	IndexBacklog *all = table->all;
	MemoryContext caller;
	bool is_full = false;
	ListCell *cell;

	if (table->build != NULL && index_build_add_row(table->build, row))
		switch_to_build(table);
	if (table->queues == NIL)
		return;

	caller = MemoryContextSwitchTo(all->context);
	foreach (cell, table->queues)
		is_full |= add_entry(table, lfirst(cell), row);
	appendBinaryStringInfo(&table->positions, (char *) &(RowPosition){row->tts_tid, *all->position},
						   sizeof(RowPosition));
	all->memory += sizeof(RowPosition);
	MemoryContextSwitchTo(caller);

	if (is_full || are_full(all))
		flush_queues(all);
}
