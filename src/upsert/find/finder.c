/*
 * finder.c
 *	  Finding the rows of a target or its tombstones, for keys that come in ascending order.
 *
 * A table that is written directly is read through its own index, if it has one that fits. That
 * fetches only the rows that have a change. Anything else is read by a query.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/datum.h"

#include "upsert/find/finder.h"

#define ENTRIES_WALKED_PER_LOOKUP 25
#define GOLDEN_RATIO UINT64CONST(0x9E3779B97F4A7C15)

struct Finder
{
	const UpsertPlan *plan;
	const KeyedTable *table;
	TupleTableSlot *row;
	uint64 digest;

	/* One of the two, or neither for an empty table. */
	KeyLookup *lookup;
	KeyScan scan;

	bool is_unique;
	TupleTableSlot *scanned; /* the scan's current row, or NULL at its end */
	bool is_given;			 /* that row was returned, so the next call skips it */

	Finder *fallback;	  /* or NULL */
	bool has_fallen_back; /* for the key in hand */
};

static TupleTableSlot *
make_row(const UpsertPlan *plan)
{
	TupleDesc type = plan_row_type(plan, plan->ncolumns, 1);

	TupleDescInitEntry(type, plan->ncolumns + 1, NULL,
					   plan->mark.attnum != 0 ? plan->mark.type : BOOLOID, -1, 0);
	return ExecStoreAllNullTuple(MakeSingleTupleTableSlot(type, &TTSOpsVirtual));
}

static KeyLookup *
begin_lookup(Finder *finder, int64 count, double rows, Snapshot snapshot)
{
	LookupKey key = lookup_key(finder->plan, finder->table);

	if (!finder->table->write->is_direct || finder->table->condition != NULL ||
		(key.table->rd_rel->relkind == RELKIND_RELATION && key.table->rd_rel->relhassubclass))
		return NULL;
	finder->is_unique = key_is_unique(&key);
	return key_lookup_begin(&key, snapshot, AccessShareLock,
							rows >= 0 && count * ENTRIES_WALKED_PER_LOOKUP > rows);
}

static void
open_scan(Finder *finder, KeyScan scan, Snapshot snapshot)
{
	finder->scan = scan;
	statement_open(scan.statement, snapshot);
	finder->scanned = statement_next(scan.statement);
}

Finder *
finder_begin(const UpsertPlan *plan, const KeyedTable *table, const WantedKeys *keys,
			 Snapshot snapshot)
{
	Finder *finder = palloc(sizeof(Finder));
	bool is_large = keys != NULL && keys->count >= MIN_LARGE_BATCH;

	/* SERIALIZABLE needs predicate locks on just the keys, which only a lookup of each takes. */
	double rows = is_large && !IsolationIsSerializable() ? estimate_rows(table) : -1;

	*finder = (Finder){plan, table, make_row(plan)};
	if (plan->nkeys == 0 || rows == 0 || (keys != NULL && keys->count == 0))
		return finder;
	if (keys != NULL &&
		(finder->lookup = begin_lookup(finder, keys->count, rows, snapshot)) != NULL)
		return finder;

	open_scan(finder, scan_prepare(plan, table, keys), snapshot);
	return finder;
}

Finder *
finder_begin_groups(const UpsertPlan *plan, const WantedKeys *groups, Snapshot snapshot)
{
	Finder *finder = palloc(sizeof(Finder));

	*finder = (Finder){plan, &plan->target, make_row(plan)};
	if (groups->count > 0)
		open_scan(finder, scan_prepare_groups(plan, groups), snapshot);
	return finder;
}

void
finder_set_fallback(Finder *finder, Finder *fallback)
{
	finder->fallback = fallback;
}

static inline uint64
hash_tid(TupleTableSlot *row)
{
	uint64 hash = ((uint64) ItemPointerGetBlockNumber(&row->tts_tid) << 16 |
				   ItemPointerGetOffsetNumber(&row->tts_tid)) *
					  GOLDEN_RATIO +
				  row->tts_tableOid;

	hash = (hash ^ hash >> 32) * GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static uint64
hash_values(TupleTableSlot *row)
{
	uint64 hash = 1;

	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);

		hash = hash_bytes_uint32_extended(
			row->tts_isnull[i]
				? 0
				: datum_image_hash(row->tts_values[i], column->attbyval, column->attlen),
			hash);
	}
	return hash;
}

/* The digest is a sum, because rows of one key come in no certain order. */
static inline TupleTableSlot *
give_row(Finder *finder)
{
	TupleTableSlot *row = finder->row;

	finder->digest += finder->table->write->is_direct ? hash_tid(row) : hash_values(row);
	return row;
}

static TupleTableSlot *
give_stored_row(Finder *finder, TupleTableSlot *stored)
{
	TupleTableSlot *row = finder->row;
	const AttrNumber *map;

	if (stored == NULL)
		return NULL;
	map = key_lookup_map(finder->lookup);
	slot_getallattrs(stored);
	for (int i = 0; i <= finder->plan->ncolumns; i++)
	{
		AttrNumber attnum = finder->table->attnums[i];

		if (attnum == 0)
			continue;
		attnum = map != NULL ? map[attnum - 1] : attnum;
		row->tts_values[i] = stored->tts_values[attnum - 1];
		row->tts_isnull[i] = stored->tts_isnull[attnum - 1];
	}
	row->tts_tableOid = stored->tts_tableOid;
	row->tts_tid = stored->tts_tid;
	return give_row(finder);
}

static TupleTableSlot *
give_scanned_row(Finder *finder)
{
	TupleTableSlot *row = finder->row;
	int width = finder->plan->ncolumns + 1;

	memcpy(row->tts_values, finder->scanned->tts_values, width * sizeof(Datum));
	memcpy(row->tts_isnull, finder->scanned->tts_isnull, width * sizeof(bool));
	if (finder->table->write->is_direct)
	{
		row->tts_tableOid = DatumGetObjectId(finder->scanned->tts_values[width]);
		row->tts_tid = *(ItemPointer) DatumGetPointer(finder->scanned->tts_values[width + 1]);
	}
	finder->is_given = true;
	return give_row(finder);
}

/*
 * Compares the scan's first row that has not been returned with a key. The end of the scan is above
 * every key, and a NULL key above every row.
 */
static int
compare_scanned(Finder *finder, TupleTableSlot *key)
{
	if (finder->is_given)
		finder->scanned = statement_next(finder->scan.statement);
	finder->is_given = false;
	if (finder->scanned == NULL)
		return 1;
	return key != NULL ? compare_keys(finder->plan, finder->scanned, key) : -1;
}

static TupleTableSlot *
next_scanned(Finder *finder, TupleTableSlot *key)
{
	int order;

	while ((order = compare_scanned(finder, key)) < 0)
		finder->is_given = true;
	return order == 0 ? give_scanned_row(finder) : NULL;
}

TupleTableSlot *
finder_first(Finder *finder, TupleTableSlot *key)
{
	TupleTableSlot *row;

	if (finder->lookup != NULL)
		row = give_stored_row(finder, key_lookup_first(finder->lookup, key->tts_values));
	else
	{
		/* Rows that a snapshot lacks may ask for one key twice. */
		if (finder->is_given && compare_keys(finder->plan, finder->scanned, key) == 0)
			finder->is_given = false;
		row = next_scanned(finder, key);
	}
	finder->has_fallen_back = row == NULL && finder->fallback != NULL;
	return finder->has_fallen_back ? finder_first(finder->fallback, key) : row;
}

TupleTableSlot *
finder_next(Finder *finder, TupleTableSlot *key)
{
	if (finder->has_fallen_back)
		return finder_next(finder->fallback, key);
	if (finder->lookup == NULL)
		return next_scanned(finder, key);
	return finder->is_unique
			   ? NULL
			   : give_stored_row(finder, key_lookup_next(finder->lookup, key->tts_values));
}

TupleTableSlot *
finder_next_before(Finder *finder, TupleTableSlot *key)
{
	Assert(finder->lookup == NULL);
	finder->has_fallen_back = false;
	return compare_scanned(finder, key) < 0 ? give_scanned_row(finder) : NULL;
}

bool
finder_has_fallen_back(const Finder *finder)
{
	return finder->has_fallen_back;
}

bool
finder_is_exhausted(const Finder *finder)
{
	if (finder->fallback != NULL && !finder_is_exhausted(finder->fallback))
		return false;
	return finder->lookup != NULL ? key_lookup_is_exhausted(finder->lookup)
								  : finder->scanned == NULL;
}

uint64
finder_end(Finder *finder)
{
	if (finder->lookup != NULL)
		key_lookup_end(finder->lookup);
	if (finder->scan.statement != NULL)
		statement_close(finder->scan.statement);
	if (finder->scan.keys != NULL)
		tuplestore_end(finder->scan.keys);
	return finder->digest + (finder->fallback != NULL ? finder_end(finder->fallback) : 0);
}
