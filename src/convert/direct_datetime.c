/*
 * direct_datetime.c
 *	  Direct conversion of dates and times that are spelled as in ISO 8601.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"

#include "convert/convert.h"
#include "convert/words.h"

#define DATE_LENGTH 10
#define TIME_LENGTH 8
#define NO_OFFSET PG_INT32_MIN

/* Finding a zone's offset costs more than all the rest, so it is remembered by the day. */
#define ZONE_CACHE_DAYS 16384
#define ZONE_CACHE_AFTER_USES 200

typedef struct ZoneCache
{
	int uses;
	struct ZoneDay
	{
		uint32 julian_day; /* 0 if unused */
		int32 offset;	   /* NO_OFFSET on a day when it changes */
	} * days;
} ZoneCache;

/* Reads "12-34-56" with any separator, and leaves the numbers in bytes 0, 3 and 6. */
static inline bool
read_three_pairs(const char *text, uint8 separator, uint64 *pairs)
{
	const uint64 separators = UINT64CONST(0x0000010000010000);
	uint64 digits = load_word(text) ^ EACH_BYTE('0') ^ separators * (separator ^ '0');

	*pairs = pair_digits(digits);
	return (non_digits(digits) | (digits & separators * 0xFF)) == 0;
}

static inline bool
read_pair(const char *text, int *number)
{
	unsigned tens = text[0] - '0';
	unsigned ones = text[1] - '0';

	*number = tens * 10 + ones;
	return tens < 10 && ones < 10;
}

static pg_attribute_always_inline bool
read_date(const char *text, DateADT *date)
{
	uint64 pairs;
	int year;
	unsigned month;
	unsigned day;

	if (!read_pair(text, &year) || !read_three_pairs(text + 2, '-', &pairs))
		return false;
	year = year * 100 + (uint8) pairs;
	month = (uint8) (pairs >> 24);
	day = (uint8) (pairs >> 48);
	if (year == 0 || month - 1 >= MONTHS_PER_YEAR ||
		(day - 1 >= day_tab[0][month - 1] && !(month == 2 && day == 29 && isleap(year))))
		return false;

	*date = date2j(year, month, day) - POSTGRES_EPOCH_JDATE;
	return true;
}

/* Reads HH:MM:SS and a fraction, cut to microseconds. Returns the length, or 0. */
static pg_attribute_always_inline uint32
read_time(const char *text, uint32 length, TimeADT *time)
{
	uint64 pairs;
	uint64 fraction;
	uint32 used = TIME_LENGTH + 1;
	uint32 digits;

	if (length < TIME_LENGTH || !read_three_pairs(text, ':', &pairs) ||
		(uint8) pairs >= HOURS_PER_DAY || (uint8) (pairs >> 24) >= MINS_PER_HOUR ||
		(uint8) (pairs >> 48) >= SECS_PER_MINUTE)
		return 0;
	*time = ((uint8) pairs * SECS_PER_HOUR + (uint8) (pairs >> 24) * SECS_PER_MINUTE +
			 (uint8) (pairs >> 48)) *
			USECS_PER_SEC;
	if (length == TIME_LENGTH || text[TIME_LENGTH] != '.')
		return TIME_LENGTH;

	digits = read_digits(text + used, Min(length - used, MAX_TIMESTAMP_PRECISION), &fraction);
	*time += fraction * powers_of_ten[MAX_TIMESTAMP_PRECISION - digits];
	for (used += digits; used < length && isdigit((unsigned char) text[used]);)
		used++;
	return digits > 0 ? used : 0;
}

/* Reads all of Z, +HH, +HHMM or +HH:MM, with or without a space before, as seconds east. */
static inline bool
read_offset(const char *text, uint32 length, int *offset)
{
	int hours;
	int minutes = 0;

	if (text[0] == ' ')
		text++, length--;
	*offset = 0;
	if (length == 1)
		return text[0] == 'Z';

	if (length < 3 || (text[0] != '+' && text[0] != '-') || !read_pair(text + 1, &hours) ||
		(length != 3 &&
		 (length != 5 + (text[3] == ':') || !read_pair(text + length - 2, &minutes))))
		return false;
	*offset = (hours * SECS_PER_HOUR + minutes * SECS_PER_MINUTE) * (text[0] == '-' ? -1 : 1);
	return hours <= MAX_TZDISP_HOUR && minutes < MINS_PER_HOUR;
}

static pg_attribute_always_inline bool
read_timestamp(const char *text, uint32 length, DateADT *date, TimeADT *time, int *offset)
{
	uint32 used;

	*time = 0;
	*offset = NO_OFFSET;
	if (length < DATE_LENGTH || !read_date(text, date))
		return false;
	if (length == DATE_LENGTH)
		return true;
	if (text[DATE_LENGTH] != ' ' && text[DATE_LENGTH] != 'T')
		return false;

	text += DATE_LENGTH + 1;
	length -= DATE_LENGTH + 1;
	used = read_time(text, length, time);
	return used > 0 && (used == length || read_offset(text + used, length - used, offset));
}

static int
zone_offset_at(pg_tz *zone, DateADT date, int second)
{
	struct pg_tm tm = {.tm_hour = second / SECS_PER_HOUR,
					   .tm_min = second / SECS_PER_MINUTE % MINS_PER_HOUR,
					   .tm_sec = second % SECS_PER_MINUTE};

	j2date(date + POSTGRES_EPOCH_JDATE, &tm.tm_year, &tm.tm_mon, &tm.tm_mday);
	return -DetermineTimeZoneOffset(&tm, zone);
}

static int
zone_offset(Converter *converter, DateADT date, TimeADT time)
{
	ZoneCache *cache = converter->zone_cache;
	uint32 julian_day = date + POSTGRES_EPOCH_JDATE;

	if (cache == NULL)
		cache = converter->zone_cache =
			MemoryContextAllocZero(converter->context, sizeof(ZoneCache));
	if (cache->days == NULL && ++cache->uses > ZONE_CACHE_AFTER_USES)
		cache->days =
			MemoryContextAllocZero(converter->context, ZONE_CACHE_DAYS * sizeof(struct ZoneDay));

	if (cache->days != NULL)
	{
		struct ZoneDay *day = &cache->days[julian_day % ZONE_CACHE_DAYS];

		if (day->julian_day != julian_day)
		{
			day->julian_day = julian_day;
			day->offset = zone_offset_at(converter->zone, date, 0);
			if (day->offset != zone_offset_at(converter->zone, date, SECS_PER_DAY - 1))
				day->offset = NO_OFFSET;
		}
		if (day->offset != NO_OFFSET)
			return day->offset;
	}
	return zone_offset_at(converter->zone, date, time / USECS_PER_SEC);
}

/* Rounds to a declared precision, as the input function would. */
static inline Datum
with_precision(const Converter *converter, PGFunction round, int64 microseconds)
{
	if (converter->typmod < 0 ||
		microseconds % (int64) powers_of_ten[MAX_TIMESTAMP_PRECISION - converter->typmod] == 0)
		return Int64GetDatum(microseconds);
	return DirectFunctionCall2(round, Int64GetDatum(microseconds),
							   Int32GetDatum(converter->typmod));
}

/* Open ends, as PostgreSQL writes them. */
static pg_noinline bool
read_infinity(const Converter *converter, const char *text, uint32 length, Datum *value)
{
	bool is_early = text[0] == '-';

	if (converter->type == DATEOID)
		*value = DateADTGetDatum(is_early ? DATEVAL_NOBEGIN : DATEVAL_NOEND);
	else
		*value = TimestampGetDatum(is_early ? DT_NOBEGIN : DT_NOEND);
	return length == strlen(LATE) + is_early && memcmp(text + is_early, LATE, strlen(LATE)) == 0;
}

bool
direct_date(Converter *converter, const char *text, uint32 length, Datum *value)
{
	DateADT date;
	TimeADT time;
	int offset;

	/* Exports often give a date a time of midnight. Any other is for date_in to drop. */
	if (!read_timestamp(text, length, &date, &time, &offset) || time != 0)
		return read_infinity(converter, text, length, value);
	*value = DateADTGetDatum(date);
	return true;
}

bool
direct_time(Converter *converter, const char *text, uint32 length, Datum *value)
{
	TimeADT time;

	if (length == 0 || read_time(text, length, &time) != length)
		return false;
	*value = with_precision(converter, time_scale, time);
	return true;
}

bool
direct_timetz(Converter *converter, const char *text, uint32 length, Datum *value)
{
	TimeTzADT *result = (TimeTzADT *) converter->storage;
	uint32 used = read_time(text, length, &result->time);
	int offset;

	if (used == 0 || used == length || !read_offset(text + used, length - used, &offset))
		return false;
	result->time = DatumGetTimeADT(with_precision(converter, time_scale, result->time));
	result->zone = -offset;
	*value = TimeTzADTPGetDatum(result);
	return true;
}

bool
direct_timestamp(Converter *converter, const char *text, uint32 length, Datum *value)
{
	DateADT date;
	TimeADT time;
	int offset;
	Timestamp result;

	if (!read_timestamp(text, length, &date, &time, &offset))
		return read_infinity(converter, text, length, value);
	result = date * USECS_PER_DAY + time;

	if (offset != NO_OFFSET && converter->spelling->zone != NULL)
	{
		struct pg_tm tm;
		fsec_t fraction;
		int west;

		result -= offset * USECS_PER_SEC;
		if (timestamp2tm(result, &west, &tm, &fraction, NULL, converter->zone) != 0)
			return false;
		result -= west * USECS_PER_SEC;
	}
	else if (offset != NO_OFFSET && offset != 0)
		return false;

	*value = with_precision(converter, timestamp_scale, result);
	return true;
}

bool
direct_timestamptz(Converter *converter, const char *text, uint32 length, Datum *value)
{
	DateADT date;
	TimeADT time;
	int offset;

	if (!read_timestamp(text, length, &date, &time, &offset))
		return read_infinity(converter, text, length, value);
	if (offset == NO_OFFSET)
		offset = zone_offset(converter, date, time);
	*value = with_precision(converter, timestamptz_scale,
							date * USECS_PER_DAY + time - offset * USECS_PER_SEC);
	return true;
}

/* Less than a day, as SQL Server's time and .NET's TimeSpan write it. */
bool
direct_interval(Converter *converter, const char *text, uint32 length, Datum *value)
{
	Interval *result = (Interval *) converter->storage;
	TimeADT time;

	/* An interval's further digits are rounded, not cut. */
	if (converter->typmod >= 0 || length - 1 > TIME_LENGTH + MAX_INTERVAL_PRECISION ||
		read_time(text, length, &time) != length)
		return false;
	*result = (Interval){.time = time};
	*value = IntervalPGetDatum(result);
	return true;
}
