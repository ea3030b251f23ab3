/*
 * key_sort.c
 *	  Putting rows that are in memory into key order, without moving them.
 *
 * Rows are sorted by one column at a time, and those that tie by the next, so a comparison never
 * has to take a row apart. Integers, and abbreviations that are integers, need no comparisons.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "upsert/changes/key_sort.h"

/* For fewer rows it does not pay to abbreviate keys or to count their bytes. */
#define MIN_LARGE_SORT 256

#define ST_SORT comparison_sort
#define ST_ELEMENT_TYPE SortItem
#define ST_COMPARE(a, b, order) (order)->comparator((a)->key, (b)->key, order)
#define ST_COMPARE_ARG_TYPE SortSupportData
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
is_signed_order(SortSupport order)
{
#if SIZEOF_DATUM >= 8
	if (order->comparator == ssup_datum_signed_cmp)
		return true;
#endif
	return order->comparator == ssup_datum_int32_cmp;
}

static inline uint8
key_byte(const SortItem *item, Datum sign, int shift)
{
	return (item->key ^ sign) >> shift;
}

static void
distribute(const SortItem *from, SortItem *to, int count, Datum sign, int shift)
{
	int places[PG_UINT8_MAX + 1] = {0};

	for (int i = 0; i < count; i++)
		places[key_byte(&from[i], sign, shift)]++;
	for (int byte = PG_UINT8_MAX, end = count; byte >= 0; byte--)
		places[byte] = end -= places[byte];
	for (int i = 0; i < count; i++)
		to[places[key_byte(&from[i], sign, shift)]++] = from[i];
}

/* Goes from the lowest byte to the highest, and passes over those that all keys share. */
static void
radix_sort(SortItem *items, int count, bool is_signed)
{
	Datum sign = (Datum) is_signed << (SIZEOF_DATUM * BITS_PER_BYTE - 1);
	SortItem *spare = palloc(count * sizeof(SortItem));
	SortItem *from = items;
	Datum varying = 0;

	for (int i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	for (int shift = 0; varying != 0; shift += BITS_PER_BYTE, varying >>= BITS_PER_BYTE)
	{
		SortItem *to = from == items ? spare : items;

		CHECK_FOR_INTERRUPTS();
		if ((varying & PG_UINT8_MAX) == 0)
			continue;
		distribute(from, to, count, sign, shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(SortItem));
	pfree(spare);
}

/* Moves the rows that have a NULL to the end, and returns the number of the others. */
static int
fetch_keys(TupleDesc type, int column, SortItem *items, int count)
{
	for (int i = 0; i < count;)
	{
		MinimalTuple row = items[i].row;
		HeapTupleData tuple = {.t_data = (HeapTupleHeader) ((char *) row - MINIMAL_TUPLE_OFFSET)};
		bool isnull;

		CHECK_FOR_INTERRUPTS();
		items[i].key = heap_getattr(&tuple, column + 1, type, &isnull);
		if (isnull)
		{
			items[i].row = items[--count].row;
			items[count].row = row;
		}
		else
			i++;
	}
	return count;
}

/* Returns false, and leaves the keys spoilt, if the abbreviations tell too few of them apart. */
static bool
abbreviate_keys(SortSupport order, SortItem *items, int count)
{
	for (int i = 0, next_check = MIN_LARGE_SORT; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i == next_check)
		{
			if (order->abbrev_abort(i, order))
				return false;
			next_check *= 2;
		}
		items[i].key = order->abbrev_converter(items[i].key, order);
	}
	return true;
}

static void
sort_items(SortSupport order, SortItem *items, int count)
{
	if (count >= MIN_LARGE_SORT &&
		(is_signed_order(order) || order->comparator == ssup_datum_unsigned_cmp))
		radix_sort(items, count, is_signed_order(order));
	else
		comparison_sort(items, count, order);
}

static void sort_from_column(const UpsertPlan *plan, TupleDesc type, int column, SortItem *items,
							 int count, SortSupport order);

static void
break_tie(const UpsertPlan *plan, TupleDesc type, int column, SortItem *items, int count)
{
	if (count > 1 && column < plan->nkeys)
		sort_from_column(plan, type, column, items, count, &plan->columns[column].order);
}

static void
sort_from_column(const UpsertPlan *plan, TupleDesc type, int column, SortItem *items, int count,
				 SortSupport order)
{
	int not_null = fetch_keys(type, column, items, count);
	bool is_abbreviated = order->abbrev_converter != NULL;
	int next_column = is_abbreviated ? column : column + 1;

	check_stack_depth();
	if (is_abbreviated && !abbreviate_keys(order, items, not_null))
	{
		break_tie(plan, type, column, items, count);
		return;
	}
	sort_items(order, items, not_null);

	for (int first = 0, end = 1; next_column < plan->nkeys && first < not_null; end++)
	{
		CHECK_FOR_INTERRUPTS();
		if (end < not_null && order->comparator(items[first].key, items[end].key, order) == 0)
			continue;
		break_tie(plan, type, next_column, items + first, end - first);
		first = end;
	}
	break_tie(plan, type, column + 1, items + not_null, count - not_null);
}

void
sort_by_key(const UpsertPlan *plan, TupleDesc type, SortItem *items, int count)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse key sort", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	SortSupportData order = {context, plan->columns[0].collation,
							 .abbreviate = count >= MIN_LARGE_SORT};

	Assert(plan->nkeys > 0);
	PrepareSortSupportFromOrderingOp(plan->columns[0].less_than, &order);
	sort_from_column(plan, type, 0, items, count, &order);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}
