/*
 * sifter.c
 *	  Inserting the rows that a table accepts, and rejecting those that break its constraints.
 *
 * Rows are tried in runs, each in a subtransaction. A run that fails is tried again in pieces, and
 * a row is rejected only when it fails alone, with all the good rows before it in place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "guard.h"
#include "load/sifter.h"
#include "schema/sequence.h"

/* Each run uses up a transaction ID, so they are long. */
#define MAX_RUN_ROWS 16384
#define MAX_RUN_SIZE (6 * 1024 * 1024)

typedef struct RawRecord
{
	const char *text;
	size_t length;
} RawRecord;

typedef struct RowSet
{
	MemoryContext context;
	int count;
	int capacity;
	NumberedRow *rows;
	RawRecord *records;
} RowSet;

struct Sifter
{
	TupleDesc descriptor;
	TableWriter *writer;
	Reader *reader;
	List *identities;
	MemoryContext attempt_context;
	RowSet pending;
	int run_length; /* shorter where bad rows are many, as a failed run leaves dead tuples */

	/* In a table that refers to itself, a row's parent may come later in the file. */
	bool holds_orphans;
	RowSet orphans;
};

static RowSet
create_set(MemoryContext parent)
{
	return (RowSet){AllocSetContextCreate(parent, "csvparse sifted rows", ALLOCSET_DEFAULT_SIZES)};
}

static void
enlarge_set(RowSet *set)
{
	RowSet old = *set;

	set->capacity = Max(set->capacity * 4, 256);
	set->rows = MemoryContextAllocHuge(set->context, set->capacity * sizeof(NumberedRow));
	set->records = MemoryContextAllocHuge(set->context, set->capacity * sizeof(RawRecord));
	for (int i = 0; i < old.count; i++)
		set->rows[i] = old.rows[i], set->records[i] = old.records[i];
}

/* Copies a row and its record. */
static void
add_to_set(RowSet *set, TupleDesc descriptor, NumberedRow row, RawRecord record)
{
	MemoryContext caller = MemoryContextSwitchTo(set->context);
	int width = descriptor->natts;
	Datum *values = palloc(width * (sizeof(Datum) + sizeof(bool)) + record.length);
	bool *nulls = (bool *) (values + width);

	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		nulls[i] = row.nulls[i];
		values[i] = nulls[i] || column->attbyval ? row.values[i]
												 : datumCopy(row.values[i], false, column->attlen);
	}

	if (set->count == set->capacity)
		enlarge_set(set);
	set->rows[set->count] = (NumberedRow){values, nulls, row.line};
	set->records[set->count++] =
		(RawRecord){memcpy(nulls + width, record.text, record.length), record.length};
	MemoryContextSwitchTo(caller);
}

static bool
refers_to_itself(Relation target)
{
	ListCell *cell;

	foreach (cell, RelationGetFKeyList(target))
		if (lfirst_node(ForeignKeyCacheInfo, cell)->confrelid == RelationGetRelid(target))
			return true;
	return false;
}

Sifter *
sifter_begin(Relation target, TableWriter *writer, Reader *reader, List *identities)
{
	Sifter *sifter = palloc(sizeof(Sifter));

	*sifter = (Sifter){
		RelationGetDescr(target),
		writer,
		reader,
		identities,
		AllocSetContextCreate(CurrentMemoryContext, "csvparse attempt", ALLOCSET_DEFAULT_SIZES),
		create_set(CurrentMemoryContext),
		.run_length = MAX_RUN_ROWS,
		.holds_orphans = refers_to_itself(target),
		.orphans = create_set(CurrentMemoryContext),
	};
	return sifter;
}

static void
accept_rows(Sifter *sifter, const NumberedRow *rows, int count)
{
	for (int i = 0; i < count; i++)
		sequences_see(sifter->identities, rows[i].values, rows[i].nulls);
}

static void
refuse_row(Sifter *sifter, NumberedRow row, RawRecord record, const ErrorData *error)
{
	Fault fault;

	if (sifter->holds_orphans && error->sqlerrcode == ERRCODE_FOREIGN_KEY_VIOLATION)
	{
		add_to_set(&sifter->orphans, sifter->descriptor, row, record);
		return;
	}
	fault_from_error(&fault, error);
	fault.line = row.line;
	rejects_add(&sifter->reader->records->rejects, &fault, record.text, record.length);
}

/* The index of the row of a line, or -1. */
static int
find_line(const NumberedRow *rows, int count, int64 line)
{
	while (--count >= 0 && rows[count].line != line)
		;
	return count;
}

static void
sift(Sifter *sifter, const RowSet *set)
{
	MemoryContext caller = MemoryContextSwitchTo(sifter->attempt_context);
	int suspect = -1;

	for (int start = 0; start < set->count;)
	{
		const NumberedRow *rows = set->rows + start;
		int count = suspect >= start ? Max(suspect - start, 1)
									 : Min(sifter->run_length, set->count - start);
		int64 line;
		ErrorData *error = table_writer_try(sifter->writer, rows, count, &line);

		if (error == NULL)
		{
			accept_rows(sifter, rows, count);
			if (count == sifter->run_length)
				sifter->run_length = Min(count * 2, MAX_RUN_ROWS);
			start += count;
		}
		else if (!error_blames_data(error->sqlerrcode))
			ReThrowError(error);
		else if (count == 1)
		{
			refuse_row(sifter, *rows, set->records[start], error);
			start++;
		}
		else
		{
			/* A foreign key is checked after the run, when no row is in hand. */
			suspect = start + find_line(rows, count, line);
			sifter->run_length = count / 2;
		}
		MemoryContextReset(sifter->attempt_context);
	}
	MemoryContextSwitchTo(caller);
}

static void
sift_pending(Sifter *sifter)
{
	sift(sifter, &sifter->pending);
	MemoryContextReset(sifter->pending.context);
	sifter->pending = (RowSet){sifter->pending.context};
}

/* Takes the reader's current row. */
void
sifter_add(Sifter *sifter)
{
	const Reader *reader = sifter->reader;
	const Record *record = &reader->records->record;

	add_to_set(&sifter->pending, sifter->descriptor,
			   (NumberedRow){reader->row.values, reader->row.nulls, reader->records->position.line},
			   (RawRecord){record->text, record->length});
	if (sifter->pending.count == MAX_RUN_ROWS ||
		MemoryContextMemAllocated(sifter->pending.context, false) > MAX_RUN_SIZE)
		sift_pending(sifter);
}

static void
reverse_set(RowSet *set)
{
	for (int i = 0, j = set->count - 1; i < j; i++, j--)
	{
		NumberedRow row = set->rows[i];
		RawRecord record = set->records[i];

		set->rows[i] = set->rows[j], set->records[i] = set->records[j];
		set->rows[j] = row, set->records[j] = record;
	}
}

/* Orphans are tried for as long as some find a parent, backwards since parents came later. */
void
sifter_end(Sifter *sifter)
{
	sift_pending(sifter);
	while (sifter->orphans.count > 0)
	{
		RowSet orphans = sifter->orphans;

		sifter->orphans = create_set(MemoryContextGetParent(orphans.context));
		sifter->run_length = orphans.count;
		reverse_set(&orphans);
		sift(sifter, &orphans);
		sifter->holds_orphans = sifter->orphans.count < orphans.count;
		MemoryContextDelete(orphans.context);
	}
}
