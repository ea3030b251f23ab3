/*
 * respell_datetime.c
 *	  Dates and times whose meaning never depends on DateStyle or on the clock.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/formatting.h"

#include "compat.h"
#include "convert/date_input.h"
#include "convert/iso_rewrite.h"

#define HINT_DAY_COUNT                                                                             \
	"That may be a spreadsheet's count of days. Format the column as a date before saving."

/* In seconds west, and past the most that a text may give. */
#define NOWHERE_OFFSET ((MAX_TZDISP_HOUR + 2L) * SECS_PER_HOUR)

static bool
is_day_count(const char *text)
{
	return strspn(text, "0123456789") == 5 && (text[5] == '\0' || text[5] == '.' || text[5] == ',');
}

static Datum
input_in_zone(PGFunction input, const char *text, pg_tz *zone)
{
	session_timezone = zone;
	return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

static void
report_offset(const char *text)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
			errmsg("the column has no time zone, and would lose the offset of \"%s\"", text),
			errhint("Declare the column with time zone, or for a timestamp set the option "
					"\"time_zone\" to the zone to convert it to."));
}

/* An instant as the time on the clocks of the option's zone. */
static Datum
in_option_zone(const Converter *converter, Datum instant)
{
	session_timezone = converter->zone;
	return DirectFunctionCall2(timestamp_scale, DirectFunctionCall1(timestamptz_timestamp, instant),
							   Int32GetDatum(converter->typmod));
}

/* timestamp_in drops an offset. A text has one if it overrides a zone that no text can name. */
static Datum
input_timestamp(Converter *converter, char *text)
{
	static pg_tz *nowhere;
	Timestamp as_written = DatumGetTimestamp(input_in_zone(timestamp_in, text, converter->zone));
	TimestampTz instant;

	if (nowhere == NULL)
		nowhere = pg_tzset_offset(NOWHERE_OFFSET);
	instant = DatumGetTimestampTz(input_in_zone(timestamptz_in, text, nowhere));

	if (!TIMESTAMP_NOT_FINITE(instant) && instant - as_written != NOWHERE_OFFSET * USECS_PER_SEC)
	{
		if (converter->spelling->zone != NULL)
			return in_option_zone(converter, TimestampTzGetDatum(instant));
		if (instant != as_written)
			report_offset(text);
	}
	return DirectFunctionCall2(timestamp_scale, TimestampGetDatum(as_written),
							   Int32GetDatum(converter->typmod));
}

static Datum
input_time(Converter *converter, char *text)
{
	Datum value = input_as_declared(converter, text);

	if (DatumGetTimeTzADTP(input_in_zone(timetz_in, text, pg_tzset_offset(0)))->zone != 0)
		report_offset(text);
	return value;
}

/* Returns NULL if no option gives the converter's type a pattern. */
static const DateFormat *
format_for(const Converter *converter)
{
	const DateFormat *format = converter->type == DATEOID ? &converter->spelling->date_format
														  : &converter->spelling->timestamp_format;

	return format->pattern != NULL && converter->type != TIMEOID && converter->type != TIMETZOID
			   ? format
			   : NULL;
}

/* to_timestamp has its own idea of a century. But 0001, the earliest date of .NET, is a full year.
 */
static bool
has_short_year(const char *pattern, const char *text, int year)
{
	if (strstr(pattern, "YYY") == NULL && strstr(pattern, "yyy") == NULL)
		return strstr(pattern, "YY") != NULL || strstr(pattern, "yy") != NULL;
	return year > 0 && year < 100 && strstr(text, psprintf("%04d", year)) == NULL;
}

/* Writes what a pattern reads in ISO 8601. Unlike to_timestamp, it lets nothing be left over. */
static Datum
input_by_pattern(Converter *converter, char *text)
{
	const char *pattern = format_for(converter)->pattern;
	char iso[MAXDATELEN + SCAN_PADDING] = "";
	struct pg_tm tm;
	fsec_t fraction;
	Oid type;
	int32 typmod;
	int west = 0;
	Datum parsed = parse_datetime(cstring_to_text(text), cstring_to_text(pattern),
								  DEFAULT_COLLATION_OID, true, &type, &typmod, &west, NULL);

	if (type == DATEOID)
		parsed = DirectFunctionCall1(date_timestamp, parsed);
	else if (type != TIMESTAMPOID && type != TIMESTAMPTZOID)
		option_reject(converter->type == DATEOID ? OPT_DATE_FORMAT : OPT_TIMESTAMP_FORMAT,
					  "The pattern must include a date.");

	if (timestamp2tm(DatumGetTimestamp(parsed) - (type == TIMESTAMPTZOID) * west * USECS_PER_SEC,
					 NULL, &tm, &fraction, NULL, NULL) != 0)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("timestamp out of range"));
	if (has_short_year(pattern, text, tm.tm_year))
		tm.tm_year = iso_full_year(tm.tm_year % 100);

	/* With the default, "unknown", no offset would be written. */
	tm.tm_isdst = 0;
	EncodeDateTime(&tm, fraction, type == TIMESTAMPTZOID, west, NULL, USE_ISO_DATES, iso);
	if (converter->direct(converter, iso, strlen(iso), &parsed))
		return parsed;
	if (converter->type == TIMESTAMPOID && type == TIMESTAMPTZOID)
		return input_timestamp(converter, iso);
	return input_as_declared(converter, iso);
}

/* Spellings that are not rewritten, but that mean one thing only. */
static bool
is_unmistakable(const char *text)
{
	size_t year_digits = strspn(text, "0123456789");

	return strpbrk(text, "0123456789") == NULL || iso_names_month_and_year(text) ||
		   (year_digits >= 4 && text[year_digits] == '-') ||
		   ((text[0] | 0x20) == 'j' && isdigit((unsigned char) text[1]));
}

static bool
convert_rewritten(Converter *converter, const char *text, char *iso, Datum *value, Fault *fault)
{
	InputFunction *input = converter->type == TIMESTAMPOID ? input_timestamp
						   : converter->type == TIMEOID	   ? input_time
														   : input_as_declared;

	if (depends_on_clock(text))
		return refuse_clock(text, fault);
	iso_cut_fractions(iso);
	if (convert_in_order(converter, input, DATEORDER_MDY, iso, value, fault))
		return true;
	if (fault->detail == NULL && strcmp(text, iso) != 0)
		fault->detail = psprintf("The field is \"%s\".", text);
	return false;
}

static bool
convert_by_format(Converter *converter, char *text, Datum *value, Fault *fault)
{
	const DatePattern *numeric = format_for(converter)->numeric;
	char iso[sizeof(DATE_PATTERN_RESULT) + SCAN_PADDING];
	uint32 length = numeric != NULL ? date_pattern_rewrite(numeric, text, iso) : 0;

	/* Unlike to_timestamp, this takes no month or day of 00 for the first. */
	if (length > 0)
		return converter->direct(converter, iso, length, value) ||
			   convert_rewritten(converter, text, iso, value, fault);

	iso_cut_fractions(text);
	return convert_in_order(converter, input_by_pattern, DATEORDER_MDY, text, value, fault);
}

bool
respell_datetime(Converter *converter, const char *field, uint32 length, Datum *value, Fault *fault)
{
	char text[MAXDATELEN + 1];
	char iso[MAXDATELEN + ISO_GROWTH + SCAN_PADDING];
	char *end;
	IsoResult result;

	if (length > MAXDATELEN)
		return convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT, "unrecognized date or time",
							  field, length, HINT_FORMAT);
	memcpy(text, field, length);
	text[length] = '\0';

	if (format_for(converter) != NULL)
		return convert_by_format(converter, text, value, fault);

	result = iso_rewrite(text, converter->spelling->date_order, iso, &end);
	memset(end, 0, 32);
	if (converter->direct(converter, iso, end - iso, value))
		return true;

	/* In a time, 120304 is no date. */
	if (converter->type == TIMEOID || converter->type == TIMETZOID)
		return convert_rewritten(converter, text, strchr(text, ':') ? iso : text, value, fault);
	if (result == ISO_AMBIGUOUS)
		return convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT, "ambiguous date", field,
							  length, HINT_DATE_ORDER);
	if (result == ISO_UNRECOGNIZED && !is_unmistakable(text) && !depends_on_clock(text))
		return convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT, "unrecognized date", field,
							  length, is_day_count(text) ? HINT_DAY_COUNT : HINT_FORMAT);
	return convert_rewritten(converter, text, iso, value, fault);
}
