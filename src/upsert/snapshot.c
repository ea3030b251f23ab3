/*
 * snapshot.c
 *	  Checking that a source is complete before "delete_missing" removes the rows that it lacks.
 */
#include "postgres.h"

#include <math.h>

#include "upsert/snapshot.h"

#define DEFAULT_MAX_PERCENTAGE 20
#define DEFAULT_MAX_ROWS 10

static void
refuse_snapshot(const UpsertPlan *plan, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION), errmsg("the snapshot %s", problem),
			errdetail("With the option \"%s\", rows that belong in it would be deleted.",
					  option_name(plan->grouping != NULL ? OPT_REPLACE_BY : OPT_DELETE_MISSING)),
			errhint("%s", hint),
			plan->stream->source != NULL ? stream_errcontext(plan->stream, 0) : 0);
}

void
refuse_empty_snapshot(const UpsertPlan *plan, const char *hint)
{
	/* An empty source for "replace_by" names no group, and so deletes nothing. */
	if (!option_given(plan->options, OPT_REPLACE_BY))
		refuse_snapshot(plan, "is empty", hint);
}

/* How many of the rows in scope may be removed. */
static double
most_missing(const Options *options, int64 in_scope)
{
	char *share = option_string(options, OPT_MAX_MISSING, NULL);
	char *end;
	double percentage;

	if (!option_given(options, OPT_MAX_MISSING) && option_given(options, OPT_REPLACE_BY))
		return in_scope;
	if (share == NULL)
		return option_count(options, OPT_MAX_MISSING,
							Max(in_scope * DEFAULT_MAX_PERCENTAGE / 100, DEFAULT_MAX_ROWS));
	percentage = strtod(share, &end);
	if (end == share || strcmp(end + strspn(end, " "), "%") != 0 ||
		!(percentage >= 0 && percentage <= 100))
		option_reject(OPT_MAX_MISSING, "It takes a count of rows, or a share such as \"50%\".");

	/* In binary, 0.57% of 10000 is just under 57. */
	return rint(in_scope * percentage * 1000) / 100000;
}

void
require_whole_snapshot(const UpsertPlan *plan, int64 rows)
{
	const RowStream *stream = plan->stream;

	most_missing(plan->options, 0);
	if (stream->rejects->count > 0)
		refuse_snapshot(
			plan,
			psprintf(stream->rejects->count == 1 ? "had %lld bad record" : "had %lld bad records",
					 (long long) stream->rejects->count),
			stream->source != NULL
				? "Find them with check_csv, and correct them."
				: "Correct them. To see the first, call again without the options that skip bad records.");
	if (stream->is_cut_short)
		refuse_snapshot(plan, "is cut short by the option \"max_rows\"", "Leave that option out.");
	if (rows == 0 && option_count(plan->options, OPT_EXPECT_ROWS, -1) != 0)
		refuse_empty_snapshot(
			plan,
			"Export it again. If it is meant to be empty, set the option \"expect_rows\" to 0.");
}

void
limit_missing_rows(const UpsertPlan *plan, int64 missing, int64 in_scope)
{
	const Options *options = plan->options;

	if (missing > most_missing(options, in_scope))
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("the snapshot lacks %lld of the %lld rows %s \"%s\"", (long long) missing,
				   (long long) in_scope, plan->grouping != NULL ? "that its groups have in" : "of",
				   RelationGetRelationName(plan_target(plan))),
			errdetail("At most %.0f may be missing.", floor(most_missing(options, in_scope))),
			errhint(
				"Check that the export is complete. If so many rows are meant to go, raise the option \"max_missing\"."),
			plan->stream->source != NULL ? stream_errcontext(plan->stream, 0) : 0);
	if (missing > 0 && plan->stream->ends_mid_line && !option_given(options, OPT_MAX_MISSING) &&
		!option_given(options, OPT_TRAILER) && !option_given(options, OPT_EXPECT_ROWS))
		refuse_snapshot(
			plan, "stops without a line end, and may be truncated",
			"Check that the export is complete. If its exporter writes no last line end, set the option \"expect_rows\", \"trailer\" or \"max_missing\".");
}
