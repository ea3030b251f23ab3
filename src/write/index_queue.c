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
#include "write/index_queue.h"

/* What an entry takes beside its values. */
#define ENTRY_OVERHEAD 16

/* The same in a sort's memory. */
#define SORT_OVERHEAD 64

typedef struct Queue
{
	Relation index;
	IndexInfo *info;
	Tuplesortstate *entries; /* NULL while there are none */
	Size size;
	Size max_size;
} Queue;

typedef struct RowLine
{
	ItemPointerData address;
	int64 line;
} RowLine;

struct TableQueues
{
	IndexQueues *all;
	ResultRelInfo *table;
	List *queues;
	StringInfoData lines; /* a RowLine for each row whose entries wait */
	ItemPointer in_hand;
};

struct IndexQueues
{
	MemoryContext context;
	int64 *line;
	List *tables;
	Size memory;
	Size size; /* of all entries, in memory or in temporary files */
};

/* In bytes. This is bulk work, like building an index or validating a foreign key. */
Size
bulk_memory_limit(void)
{
	return Min(Max(work_mem, maintenance_work_mem) * (Size) 1024, MaxAllocSize / 2);
}

IndexQueues *
index_queues_create(int64 *line)
{
	IndexQueues *queues = palloc(sizeof(IndexQueues));

	*queues = (IndexQueues){CurrentMemoryContext, line};
	return queues;
}

static bool
is_plain_btree(Relation index, const IndexInfo *info)
{
	return index->rd_rel->relam == BTREE_AM_OID && info->ii_ReadyForInserts &&
		   index->rd_index->indimmediate && !index->rd_index->indisexclusion &&
		   info->ii_Expressions == NIL && info->ii_Predicate == NIL;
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

static TableQueues *
choose_queues(IndexQueues *queues, ResultRelInfo *table, TupleTableSlot **sample, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(queues->context);
	TableQueues *result = palloc(sizeof(TableQueues));

	*result = (TableQueues){queues, table};
	initStringInfo(&result->lines);
	for (int i = 0; i < table->ri_NumIndices; i++)
	{
		Queue queue = {table->ri_IndexRelationDescs[i], table->ri_IndexRelationInfo[i]};

		if (is_plain_btree(queue.index, queue.info) && sorts_quickly(queue.index) &&
			is_scattered(queue.index, sample, count))
		{
			queue.info->ii_ReadyForInserts = false;
			result->queues =
				lappend(result->queues, memcpy(palloc(sizeof(Queue)), &queue, sizeof(Queue)));
		}
	}
	queues->tables = lappend(queues->tables, result);
	MemoryContextSwitchTo(caller);
	return result;
}

TableQueues *
index_queues_of(IndexQueues *queues, ResultRelInfo *table, TupleTableSlot **sample, int count)
{
	ListCell *cell;

	foreach (cell, queues->tables)
		if (((TableQueues *) lfirst(cell))->table == table)
			return lfirst(cell);
	return count > 0 ? choose_queues(queues, table, sample, count) : NULL;
}

/*
 * Many sorted entries among a few old ones would leave every page that they split half empty. So
 * unless the index is empty, no more are queued than it has.
 */
static void
start_queue(Queue *queue, Relation table)
{
	BlockNumber pages = RelationGetNumberOfBlocks(queue->index);

	queue->size = 0;
	queue->max_size = pages > BTREE_METAPAGE + 1 ? (Size) pages * BLCKSZ : SIZE_MAX;
	queue->entries = tuplesort_begin_index_btree(table, queue->index, false, false, work_mem, NULL,
												 TUPLESORT_NONE);
}

/* Returns whether the queue is full. */
static bool
add_entry(TableQueues *table, Queue *queue, TupleTableSlot *row)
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

/* Runs before the callback that puts the line into the error. */
static void
find_line(void *argument)
{
	const TableQueues *table = argument;
	RowLine *rows = (RowLine *) table->lines.data;

	*table->all->line = 0;
	for (int i = 0; table->in_hand != NULL && i < table->lines.len / sizeof(RowLine); i++)
		if (ItemPointerEquals(&rows[i].address, table->in_hand))
			*table->all->line = rows[i].line;
}

static void
insert_entries(TableQueues *table, Queue *queue)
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
flush_table(TableQueues *table)
{
	ErrorContextCallback context = {error_context_stack, find_line, table};
	MemoryContext caller = MemoryContextSwitchTo(table->all->context);
	ListCell *cell;

	error_context_stack = &context;
	foreach (cell, table->queues)
		insert_entries(table, lfirst(cell));
	error_context_stack = context.previous;

	pfree(table->lines.data);
	initStringInfo(&table->lines);
	MemoryContextSwitchTo(caller);
}

void
index_queues_flush(IndexQueues *queues)
{
	ListCell *cell;

	if (queues->size == 0)
		return;
	foreach (cell, queues->tables)
		if (((TableQueues *) lfirst(cell))->lines.len > 0)
			flush_table(lfirst(cell));
	queues->memory = queues->size = 0;
}

/* The user has not asked for a sort, so it must not fail for its temporary files. */
static bool
are_full(const IndexQueues *queues)
{
	return queues->memory > bulk_memory_limit() ||
		   (temp_file_limit >= 0 && queues->size / 1024 >= temp_file_limit / 4);
}

void
index_queues_add(TableQueues *table, TupleTableSlot *row)
{
	IndexQueues *all = table->all;
	MemoryContext caller;
	bool is_full = false;
	ListCell *cell;

	if (table->queues == NIL)
		return;

	caller = MemoryContextSwitchTo(all->context);
	foreach (cell, table->queues)
		is_full |= add_entry(table, lfirst(cell), row);
	appendBinaryStringInfo(&table->lines, (char *) &(RowLine){row->tts_tid, *all->line},
						   sizeof(RowLine));
	all->memory += sizeof(RowLine);
	MemoryContextSwitchTo(caller);

	if (is_full || are_full(all))
		index_queues_flush(all);
}
