/*
 * respell_container.c
 *	  Arrays, ranges and rows that hold dates.
 *
 * Their dates are not respelled, but are refused where PostgreSQL could misread them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/date_input.h"
#include "convert/iso_rewrite.h"

#define HOLDS_DATES (1 << 0)
#define HOLDS_ZONELESS_TIMES (1 << 1)

/* Then a text may hold anything beside its dates, so only their order can be looked into. */
#define HOLDS_ROWS (1 << 2)

static int
row_contents(Oid type)
{
	TupleDesc row = lookup_rowtype_tupdesc_copy(type, -1);

	for (int i = 0; i < row->natts; i++)
		if (!TupleDescAttr(row, i)->attisdropped &&
			container_contents(getBaseType(TupleDescAttr(row, i)->atttypid)) != 0)
			return HOLDS_DATES | HOLDS_ROWS;
	return 0;
}

/* Returns 0 for a type with no dates in it. */
int
container_contents(Oid type)
{
	Oid inner = get_element_type(type);

	if (type == DATEOID || type == TIMESTAMPTZOID)
		return HOLDS_DATES;
	if (type == TIMESTAMPOID)
		return HOLDS_DATES | HOLDS_ZONELESS_TIMES;
	if (get_typtype(type) == TYPTYPE_COMPOSITE)
		return row_contents(type);

	if (!OidIsValid(inner))
		inner = get_range_subtype(type);
	if (!OidIsValid(inner))
		inner = get_multirange_range(type);
	return OidIsValid(inner) ? container_contents(getBaseType(inner)) : 0;
}

/* Whether the first digits of each element are a full year, with no month's name before them. */
static bool
elements_start_with_year(const char *text)
{
	while (*(text += strspn(text, "{}[](),\" ")) != '\0')
	{
		size_t year_digits = strspn(text, "0123456789");
		size_t length = strcspn(text, ",");

		if ((year_digits < 4 || text[year_digits] != '-') && strcspn(text, "0123456789,") < length)
			return false;
		text += length;
	}
	return true;
}

/* Whether a time is followed by a zone other than UTC. */
static bool
has_offset(const char *text)
{
	static const char *const harmless[] = {"", "Z", "UTC", "GMT", "AM", "PM", "BC"};

	/* An array's bounds have colons too. */
	if (text[0] == '[' && strchr(text, '=') != NULL)
		text = strchr(text, '=');
	while ((text = strchr(text, ':')) != NULL)
	{
		bool is_harmless = false;
		size_t length;

		text += strspn(text, "0123456789:.");
		text += strspn(text, " +-0:");
		length = strcspn(text, "\",)]}");
		for (int i = 0; !is_harmless && i < lengthof(harmless); i++)
			is_harmless =
				length == strlen(harmless[i]) && pg_strncasecmp(text, harmless[i], length) == 0;
		if (!is_harmless)
			return true;
	}
	return false;
}

static bool
convert_in_any_order(Converter *converter, const char *text, Datum *value, Fault *fault)
{
	Datum day_first;

	if (!convert_in_order(converter, input_as_declared, DATEORDER_MDY, text, value, fault))
		return false;
	if (elements_start_with_year(text))
		return true;
	return convert_in_order(converter, input_as_declared, DATEORDER_DMY, text, &day_first, fault) &&
		   (datum_image_eq(*value, day_first, false, -1) ||
			convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT, "ambiguous date in", text,
						   strlen(text), HINT_DATE_ORDER));
}

bool
respell_container(Converter *converter, const char *field, uint32 length, Datum *value,
				  Fault *fault)
{
	int order = converter->spelling->date_order;
	char *text = pnstrdup(field, length);

	if (!(converter->contents & HOLDS_ROWS))
	{
		if (depends_on_clock(text))
			return refuse_clock(text, fault);
		iso_cut_fractions(text);
	}
	if ((converter->contents & HOLDS_ZONELESS_TIMES) && has_offset(text))
		return convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT,
							  "the column has no time zone, and would lose the offset in", field,
							  length, "Declare its timestamps with time zone.");

	if (order == DATEORDER_UNKNOWN)
		return convert_in_any_order(converter, text, value, fault);
	return convert_in_order(converter, input_as_declared, order, text, value, fault);
}
