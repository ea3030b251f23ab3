/*
 * known_rows.c
 *	  Dropping, as they are read, the rows of a large stage that the target has already.
 *
 * Most of a snapshot is such rows, and sorting them would be most of the work. A stage row claims
 * the target's row with its fingerprint instead. Should its key have other changes, the target's
 * row later stands in for it, so the result is the same as if nothing had been dropped.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "upsert/fingerprint.h"
#include "upsert/known_rows.h"
#include "write/index_queue.h"

#define CLAIMED ((uint32) 1 << 31)

/* Rows wait in queues of this length while their entries are fetched from memory. */
#define QUEUE_LENGTH 16

typedef struct Entry
{
	Fingerprint fingerprint;
	uint32 mark; /* 0 if free; else the row's number in the scan, or CLAIMED and a stage position */
} Entry;

typedef struct Offer
{
	HeapTuple change;
	int64 position; /* 0 if the change can claim no row */
	Fingerprint fingerprint;
} Offer;

struct KnownRows
{
	const UpsertPlan *plan;
	Fingerprinter *fingerprinter;
	Snapshot snapshot;
	int64 scanned;
	Entry queue[QUEUE_LENGTH];

	Offer offers[QUEUE_LENGTH];
	int offered;
	int settled;
	Packer *packer;
	TupleTableSlot *unclaimed;

	/* A hash table that never grows. Rows past the limit just aren't known. */
	Entry *entries;
	uint32 capacity;
	uint32 limit;

	/* For a full snapshot: whether each row is claimed, and its key, in the order of the scan. */
	bool *claimed;
	Tuplestorestate *keys;
	TupleTableSlot *key;
};

static inline Entry *
home_of(const KnownRows *known, const Fingerprint *fingerprint)
{
	return &known->entries[(uint64) fingerprint->words[0] * known->capacity >> 32];
}

/* Returns the fingerprint's entry, or the free one where it belongs. */
static Entry *
find_entry(const KnownRows *known, const Fingerprint *fingerprint)
{
	Entry *entry = home_of(known, fingerprint);

	while (entry->mark != 0 && memcmp(&entry->fingerprint, fingerprint, sizeof(Fingerprint)) != 0)
		if (++entry == known->entries + known->capacity)
			entry = known->entries;
	return entry;
}

static bool
fingerprint_live_row(const KnownRows *known, TupleTableSlot *row, Fingerprint *fingerprint)
{
	return !DatumGetBool(row->tts_values[HELD_SOFT_DELETED(known->plan)]) &&
		   fingerprint_row(known->fingerprinter, row, fingerprint);
}

static void
enter_queued(KnownRows *known, Entry *queued)
{
	if (queued->mark != 0)
		*find_entry(known, &queued->fingerprint) = *queued;
	queued->mark = 0;
}

static void
add_row(TupleTableSlot *row, void *arg)
{
	KnownRows *known = arg;
	Entry *queued = &known->queue[++known->scanned % QUEUE_LENGTH];

	enter_queued(known, queued);
	if (known->scanned < known->limit && fingerprint_live_row(known, row, &queued->fingerprint))
	{
		queued->mark = known->scanned;
		__builtin_prefetch(home_of(known, &queued->fingerprint));
	}
	if (known->keys != NULL)
		tuplestore_puttupleslot(known->keys, project_row(known->key, row));
}

static KnownRows *
known_rows_create(const Changes *changes, uint32 capacity)
{
	const UpsertPlan *plan = changes->plan;
	KnownRows *known = palloc0(sizeof(KnownRows));

	known->plan = plan;
	known->fingerprinter = fingerprinter_create(plan);
	known->snapshot = RegisterSnapshot(GetTransactionSnapshot());
	known->packer = packer_create(changes->type);
	known->unclaimed = MakeSingleTupleTableSlot(changes->type, &TTSOpsHeapTuple);
	known->capacity = capacity;
	known->limit = capacity * 0.9;
	known->entries = palloc0(capacity * sizeof(Entry));
	if (plan->delete_missing)
	{
		known->claimed = palloc0(known->limit * sizeof(bool));
		known->keys = tuplestore_begin_heap(false, false, work_mem);
		known->key = MakeSingleTupleTableSlot(plan_row_type(plan, plan->nkeys, 0), &TTSOpsVirtual);
	}
	return known;
}

/* Returns NULL unless the stage is likely to repay reading the whole target. */
KnownRows *
known_rows_read(const Changes *changes, const UpsertQuery *stage)
{
	const UpsertPlan *plan = changes->plan;
	char *sql = plan_statement(plan, "known_rows_scan");
	KnownRows *known = NULL;
	UpsertQuery *scan;
	double rows;

	if (sql == NULL || (plan->nversions > 0 && !plan->target_has_version) ||
		IsolationUsesXactSnapshot())
		return NULL;

	/* The stage's query is running on the caller's connection. */
	SPI_connect();
	scan = query_prepare(sql, makeParamList(0));
	rows = query_estimate(scan);
	if (rows > MIN_LARGE_BATCH && query_estimate(stage) > rows / 2 &&
		rows * 1.5 * sizeof(Entry) < bulk_memory_limit())
	{
		query_expect_held_row(scan, plan);
		MemoryContextSwitchTo(plan->context);
		known = known_rows_create(changes, rows * 1.5);
		query_run_as_of(scan, known->snapshot, add_row, known);
		for (int i = 0; i < QUEUE_LENGTH; i++)
			enter_queued(known, &known->queue[i]);
	}
	SPI_finish();
	return known;
}

/* Returns true when known_rows_next_unclaimed is due. */
bool
known_rows_offer(KnownRows *known, TupleTableSlot *change)
{
	Offer *offer = &known->offers[known->offered++];

	offer->position = change_position(known->plan, change);
	if (change_operation(known->plan, change) == OPERATION_UPSERT && offer->position < CLAIMED &&
		fingerprint_row(known->fingerprinter, change, &offer->fingerprint))
		__builtin_prefetch(home_of(known, &offer->fingerprint));
	else
		offer->position = 0;
	offer->change = packer_form(known->packer, change->tts_values, change->tts_isnull);

	/* A row with no fingerprint may be very long. */
	return known->offered == QUEUE_LENGTH || offer->position == 0;
}

static bool
claim(KnownRows *known, const Offer *offer)
{
	Entry *entry = find_entry(known, &offer->fingerprint);

	if (entry->mark == 0 || (entry->mark & CLAIMED))
		return false;
	if (known->claimed != NULL)
		known->claimed[entry->mark] = true;
	entry->mark = CLAIMED | offer->position;
	return true;
}

/* Returns each offered change that the target lacks, and then NULL. Counts the others. */
TupleTableSlot *
known_rows_next_unclaimed(KnownRows *known, int64 *dropped)
{
	while (known->settled < known->offered)
	{
		const Offer *offer = &known->offers[known->settled++];

		if (offer->position == 0 || !claim(known, offer))
		{
			slot_getallattrs(ExecStoreHeapTuple(offer->change, known->unclaimed, false));
			return known->unclaimed;
		}
		(*dropped)++;
	}
	known->offered = known->settled = 0;
	packer_reset(known->packer);
	return NULL;
}

/* The position of the stage row that was dropped for being this one, or 0. Either may be NULL. */
int64
known_rows_claimant(KnownRows *known, TupleTableSlot *row)
{
	Fingerprint fingerprint;
	uint32 mark;

	if (known == NULL || row == NULL || !fingerprint_live_row(known, row, &fingerprint))
		return 0;
	mark = find_entry(known, &fingerprint)->mark;
	return (mark & CLAIMED) ? mark & ~CLAIMED : 0;
}

/* The rows that a full snapshot lacks are among those that nothing claimed. */
void
known_rows_bound_unclaimed(KnownRows *known, Bounds *bounds)
{
	TupleTableSlot *key;

	if (known->keys == NULL)
		return;

	key = MakeSingleTupleTableSlot(known->key->tts_tupleDescriptor, &TTSOpsMinimalTuple);
	for (int64 number = 1; read_stored_row(known->keys, key); number++)
	{
		/* No bounds take in a NULL. */
		if (memchr(key->tts_isnull, true, known->plan->nkeys) != NULL)
			return;
		if (number >= known->limit || !known->claimed[number])
			bounds_add(bounds, key);
	}
	bounds_cover_missing_rows(bounds);
}

/* A claimed row can only stand in for its claimant if the later scan sees it too. */
Snapshot
known_rows_snapshot(const KnownRows *known)
{
	return known != NULL ? known->snapshot : NULL;
}

void
known_rows_end(KnownRows *known)
{
	if (known->keys != NULL)
		tuplestore_end(known->keys);
	UnregisterSnapshot(known->snapshot);
}
