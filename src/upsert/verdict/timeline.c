/*
 * timeline.c
 *	  All that is known to have happened to one key, in the order of time.
 *
 * The end of a row counts even without a tombstone, so that a gap stays a gap.
 */
#include "postgres.h"

#include "upsert/verdict/periods.h"
#include "upsert/verdict/timeline.h"

static int
by_time(const void *a, const void *b, void *plan)
{
	return compare_times(plan, ((const Moment *) a)->time, ((const Moment *) b)->time);
}

static void
merge_moment(Moment *moment, const Moment *other)
{
	moment->is_end |= other->is_end;
	if (other->held.row != NULL)
		moment->held.row = other->held.row;
	if (other->held.tombstone != NULL)
		moment->held.tombstone = other->held.tombstone;
	if (other->winner != NULL)
		moment->winner = other->winner;
}

List *
make_timeline(const UpsertPlan *plan, List *rows, List *tombstones, List *winners)
{
	Moment *moments = palloc(
		(2 * list_length(rows) + list_length(tombstones) + list_length(winners)) * sizeof(Moment));
	Moment *end = moments;
	List *timeline = NIL;
	ListCell *cell;

	foreach (cell, rows)
	{
		*end++ = (Moment){period_start(plan, lfirst(cell)), .held.row = lfirst(cell)};
		if (!is_open(plan, lfirst(cell)))
			*end++ = (Moment){period_end(plan, lfirst(cell)), .is_end = true};
	}
	foreach (cell, tombstones)
		*end++ = (Moment){period_start(plan, lfirst(cell)), .held.tombstone = lfirst(cell)};
	foreach (cell, winners)
		*end++ =
			(Moment){period_start(plan, ((Winner *) lfirst(cell))->change), .winner = lfirst(cell)};
	qsort_arg(moments, end - moments, sizeof(Moment), by_time, unconstify(UpsertPlan *, plan));

	for (Moment *moment = moments; moment < end; moment++)
	{
		if (timeline != NIL &&
			compare_times(plan, moment->time, ((Moment *) llast(timeline))->time) == 0)
			merge_moment(llast(timeline), moment);
		else
			timeline = lappend(timeline, moment);
	}
	return timeline;
}
