/*
 * print_datetime.c
 *	  Direct printing of the dates and times of the years 1 to 9999, in ISO 8601.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "export/print.h"

#define SQL_SERVER_MAX_OFFSET (14 * SECS_PER_HOUR)

/* In the Gregorian calendar. */
#define DAYS_IN_400_YEARS 146097
#define DAYS_IN_4_YEARS 1461
#define DAYS_FROM_MARCH_TO_JANUARY 306

static inline bool
is_common(DateADT date)
{
	return date >= FIRST_COMMON_DATE && date < END_OF_COMMON_DATES;
}

/* Years are counted from March here, which puts the leap day last. */
static inline char *
print_day(char *out, DateADT date)
{
	uint32 quarter_days = 4 * (date - FIRST_COMMON_DATE + DAYS_FROM_MARCH_TO_JANUARY) + 3;
	uint32 in_century = quarter_days % DAYS_IN_400_YEARS | 3;
	uint32 in_year = in_century % DAYS_IN_4_YEARS / 4;
	uint32 month = (5 * in_year + 2) / 153;
	bool is_next_year = in_year >= DAYS_FROM_MARCH_TO_JANUARY;

	Assert(is_common(date));
	out = print_four_digits(out, quarter_days / DAYS_IN_400_YEARS * 100 +
									 in_century / DAYS_IN_4_YEARS + is_next_year);
	*out++ = '-';
	out = print_pair(out, month + 3 - MONTHS_PER_YEAR * is_next_year);
	*out++ = '-';
	return print_pair(out, in_year - (153 * month + 2) / 5 + 1);
}

static inline char *
print_clock(char *out, TimeADT time)
{
	uint32 seconds = (uint64) time / USECS_PER_SEC;
	uint32 fraction = (uint64) time % USECS_PER_SEC;

	out = print_pair(out, seconds / SECS_PER_HOUR);
	*out++ = ':';
	out = print_pair(out, seconds / SECS_PER_MINUTE % MINS_PER_HOUR);
	*out++ = ':';
	out = print_pair(out, seconds % SECS_PER_MINUTE);
	if (fraction == 0)
		return out;

	*out++ = '.';
	out = print_four_digits(print_pair(out, fraction / 10000), fraction % 10000);
	while (out[-1] == '0')
		out--;
	return out;
}

static inline bool
fits_sql_server(long east)
{
	return east % SECS_PER_MINUTE == 0 && labs(east) <= SQL_SERVER_MAX_OFFSET;
}

static inline char *
print_offset(const Printer *printer, char *out, long east)
{
	uint32 seconds = labs(east);

	if (printer->is_for_sql_server)
		*out++ = ' ';
	*out++ = east < 0 ? '-' : '+';
	out = print_pair(out, seconds / SECS_PER_HOUR);
	if (seconds % SECS_PER_HOUR != 0 || printer->is_for_sql_server)
	{
		*out++ = ':';
		out = print_pair(out, seconds / SECS_PER_MINUTE % MINS_PER_HOUR);
	}
	if (seconds % SECS_PER_MINUTE != 0)
	{
		*out++ = ':';
		out = print_pair(out, seconds % SECS_PER_MINUTE);
	}
	return out;
}

char *
print_date(Printer *printer, Datum value, char *out)
{
	return is_common(DatumGetDateADT(value)) ? print_day(out, DatumGetDateADT(value)) : NULL;
}

char *
print_time(Printer *printer, Datum value, char *out)
{
	TimeADT time = DatumGetTimeADT(value);

	return time < USECS_PER_DAY ? print_clock(out, time) : NULL;
}

char *
print_timetz(Printer *printer, Datum value, char *out)
{
	const TimeTzADT *time = DatumGetTimeTzADTP(value);

	if (time->time == USECS_PER_DAY || !fits_sql_server(time->zone))
		return NULL;
	return print_offset(printer, print_clock(out, time->time), -time->zone);
}

static inline bool
is_common_timestamp(Timestamp timestamp)
{
	return timestamp >= FIRST_COMMON_DATE * USECS_PER_DAY &&
		   timestamp < END_OF_COMMON_DATES * USECS_PER_DAY;
}

static inline char *
print_day_and_clock(char *out, Timestamp timestamp)
{
	uint64 elapsed = timestamp - FIRST_COMMON_DATE * USECS_PER_DAY;

	out = print_day(out, (int) (elapsed / USECS_PER_DAY) + FIRST_COMMON_DATE);
	*out++ = ' ';
	return print_clock(out, elapsed % USECS_PER_DAY);
}

char *
print_timestamp(Printer *printer, Datum value, char *out)
{
	Timestamp timestamp = DatumGetTimestamp(value);

	return is_common_timestamp(timestamp) ? print_day_and_clock(out, timestamp) : NULL;
}

static long
offset_at(Printer *printer, TimestampTz instant)
{
	ZoneSpan *span = &printer->zone_span;
	pg_time_t second =
		(instant - FIRST_COMMON_DATE * USECS_PER_DAY) / USECS_PER_SEC +
		(pg_time_t) (FIRST_COMMON_DATE + POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
	long later;
	int is_dst;
	int found;

	if (second >= span->from && second < span->until)
		return span->east;
	found = pg_next_dst_boundary(&second, &span->east, &is_dst, &span->until, &later, &is_dst,
								 printer->reader.zone);
	if (found < 0)
		elog(ERROR, "could not find the offset of time zone \"%s\"",
			 pg_get_timezone_name(printer->reader.zone));
	span->from = second;
	if (found == 0)
		span->until = PG_INT64_MAX;
	return span->east;
}

char *
print_timestamptz(Printer *printer, Datum value, char *out)
{
	TimestampTz instant = DatumGetTimestampTz(value);
	long east;

	if (!is_common_timestamp(instant))
		return NULL;
	east = offset_at(printer, instant);

	/* Write the instant in UTC if SQL Server can't hold the zone's offset or local time. */
	if (printer->is_for_sql_server &&
		!(fits_sql_server(east) && is_common_timestamp(instant + east * USECS_PER_SEC)))
		east = 0;
	instant += east * USECS_PER_SEC;
	if (!is_common_timestamp(instant) || labs(east) >= (long) SECS_PER_DAY)
		return NULL;
	return print_offset(printer, print_day_and_clock(out, instant), east);
}

/* Whole days and less than a day, neither of them negative. */
char *
print_interval(Printer *printer, Datum value, char *out)
{
	const Interval *interval = DatumGetIntervalP(value);

	if (interval->month != 0 || interval->day < 0 || (uint64) interval->time >= USECS_PER_DAY)
		return NULL;
	if (interval->day == 0)
		return print_clock(out, interval->time);
	out = stpcpy(print_int4(printer, Int32GetDatum(interval->day), out),
				 interval->day == 1 ? " day " : " days ");
	return interval->time == 0 ? out - 1 : print_clock(out, interval->time);
}
