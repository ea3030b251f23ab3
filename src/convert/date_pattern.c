/*
 * date_pattern.c
 *	  Rewriting into ISO 8601 what a to_timestamp pattern of nothing but numbers describes.
 */
#include "postgres.h"

#include "convert/date_pattern.h"

/* The only ones that parse_datetime allows unquoted. */
#define SEPARATORS "-./,':; "

#define YEAR_PLACE 0
#define FRACTION_PLACE 20

/* A number and where it goes in the result, or with no width a separator. */
typedef struct Step
{
	const char *text;
	int place;
	int width;
} Step;

static const Step numbers[] = {
	{"YYYY", YEAR_PLACE, 4},
	{"MM", 5, 2},
	{"DD", 8, 2},
	{"HH24", 11, 2},
	{"MI", 14, 2},
	{"SS", 17, 2},
	{"MS", FRACTION_PLACE, 3},
	{"US", FRACTION_PLACE, 6},
};

#define DATE_PLACES (1 << YEAR_PLACE | 1 << 5 | 1 << 8)

struct DatePattern
{
	uint32 length; /* of the result */
	int count;
	Step steps[FLEXIBLE_ARRAY_MEMBER];
};

static const Step *
number_at(const char *pattern)
{
	for (const Step *number = numbers; number < numbers + lengthof(numbers); number++)
		if (pg_strncasecmp(pattern, number->text, strlen(number->text)) == 0)
			return number;
	return NULL;
}

DatePattern *
date_pattern_create(const char *pattern)
{
	DatePattern *result;
	uint32 places = 0;

	if (pattern == NULL)
		return NULL;
	result = palloc0(offsetof(DatePattern, steps) + strlen(pattern) * sizeof(Step));
	while (*pattern != '\0')
	{
		const Step *number = number_at(pattern);

		if (strchr(SEPARATORS, *pattern) != NULL)
			result->steps[result->count++] = (Step){pattern++};
		else if (number == NULL || (places & 1 << number->place))
			return NULL;
		else
		{
			result->steps[result->count++] = *number;
			places |= 1 << number->place;
			pattern += strlen(number->text);
		}
	}
	result->length = strlen(places == DATE_PLACES ? "0000-00-00" : DATE_PATTERN_RESULT);
	return (places & DATE_PLACES) == DATE_PLACES ? result : NULL;
}

/* Whether the result is a real date is not checked. */
uint32
date_pattern_rewrite(const DatePattern *pattern, const char *text, char *result)
{
	memcpy(result, DATE_PATTERN_RESULT, sizeof(DATE_PATTERN_RESULT));
	for (const Step *step = pattern->steps; step < pattern->steps + pattern->count; step++)
	{
		char *out = result + step->place;
		int digits = 0;

		if (step->width == 0)
		{
			if (*text++ != *step->text)
				return 0;
			continue;
		}

		while (digits < step->width && text[digits] >= '0' && text[digits] <= '9')
			digits++;
		if (digits < (step->place == YEAR_PLACE ? step->width : 1))
			return 0;
		if (step->place != FRACTION_PLACE)
			out += step->width - digits;
		while (digits-- > 0)
			*out++ = *text++;
	}
	result[pattern->length] = '\0';
	return *text == '\0' ? pattern->length : 0;
}
