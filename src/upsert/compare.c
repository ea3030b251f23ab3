/*
 * compare.c
 *	  Comparing rows that start with a plan's columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"

#include "compat.h"
#include "upsert/compare.h"
#include "upsert/describe.h"

static char *
version_text(const UpsertColumn *column, Datum value)
{
	char *string = TextDatumGetCString(value);

	if (column->type == BPCHAROID)
		string[bpchartruelen(string, strlen(string))] = '\0';
	return string;
}

static bool
all_digits(const char *string)
{
	return string[0] != '\0' && string[strspn(string, "0123456789")] == '\0';
}

/* As text, "9" would come after "10". No collation applies, so every server agrees. */
static int
compare_text_versions(const UpsertPlan *plan, int index, TupleTableSlot *change,
					  TupleTableSlot *other)
{
	char *a = version_text(&plan->columns[index], change->tts_values[index]);
	char *b = version_text(&plan->columns[index], other->tts_values[index]);

	if (all_digits(a) && all_digits(b))
	{
		a += strspn(a, "0");
		b += strspn(b, "0");
		if (strlen(a) != strlen(b))
			return strlen(a) < strlen(b) ? -1 : 1;
	}
	else if ((all_digits(a) || all_digits(b)) && strlen(a) != strlen(b))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("key %s has versions that cannot be ordered", describe_key(plan, change)),
				errdetail("Of \"%s\" and \"%s\", one is a number and the other is not.",
						  describe_value(change, index), describe_value(other, index)),
				errhint("Pad the versions to one length, or give column \"%s\" a number or time "
						"type.",
						plan->columns[index].name));
	return strcmp(a, b);
}

/* Returns -1, 0 or 1. A change always has a version; in the other row, NULL is lowest. */
int
compare_versions(const UpsertPlan *plan, TupleTableSlot *change, TupleTableSlot *other)
{
	int order = 0;

	for (int i = plan->nkeys; i < plan->nkeys + plan->nversions && order == 0; i++)
	{
		if (change->tts_isnull[i] || other->tts_isnull[i])
			order = other->tts_isnull[i] - change->tts_isnull[i];
		else if (plan->columns[i].is_text)
			order = compare_text_versions(plan, i, change, other);
		else
			order = compare_column(plan, i, change, other);
	}
	return (order > 0) - (order < 0);
}

/* Compares stored bytes: json has no equality, and that of numeric calls 1.0 and 1.00 the same. */
static bool
same_value(const UpsertPlan *plan, int index, TupleTableSlot *a, TupleTableSlot *b)
{
	const UpsertColumn *column = &plan->columns[index];
	Pointer x = DatumGetPointer(a->tts_values[index]);
	Pointer y = DatumGetPointer(b->tts_values[index]);

	if (a->tts_isnull[index] || b->tts_isnull[index])
		return a->tts_isnull[index] == b->tts_isnull[index];
	if (column->by_value)
		return x == y;

	/* Most values are short, and need none of the care that toasted ones do. */
	if (column->length == -1 && VARATT_IS_SHORT(x) && !VARATT_IS_EXTERNAL(x) && *x == *y)
		return memcmp(x, y, VARSIZE_SHORT(x)) == 0;
	return datum_image_eq(PointerGetDatum(x), PointerGetDatum(y), false, column->length);
}

bool
changes_value(const UpsertPlan *plan, int index, TupleTableSlot *change, TupleTableSlot *other,
			  bool null_means_unsent)
{
	return plan->columns[index].attnum != 0 && !(null_means_unsent && change->tts_isnull[index]) &&
		   !same_value(plan, index, change, other);
}

/* Would the change store what the other row has? Their keys are known to be equal. */
bool
same_values(const UpsertPlan *plan, TupleTableSlot *change, TupleTableSlot *other,
			bool null_means_unsent)
{
	for (int i = 0; i < plan->ncolumns; i++)
		if ((i >= plan->nkeys || plan->columns[i].updatable) &&
			changes_value(plan, i, change, other, null_means_unsent))
			return false;
	return true;
}
