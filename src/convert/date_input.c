/*
 * date_input.c
 *	  Keeping the session and the clock out of what an input function makes of a date.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datetime.h"
#include "utils/formatting.h"

#include "convert/date_input.h"

bool
depends_on_clock(const char *text)
{
	static const char *const words[] = {NOW, TODAY, TOMORROW, YESTERDAY};
	const char *lowered;

	/* Each of the words has one of these. */
	if (strpbrk(text, "wWyY") == NULL)
		return false;
	lowered = asc_tolower(text, strlen(text));
	for (int i = 0; i < lengthof(words); i++)
		if (strstr(lowered, words[i]) != NULL)
			return true;
	return false;
}

bool
refuse_clock(const char *text, Fault *fault)
{
	return convert_refuse(fault, ERRCODE_INVALID_DATETIME_FORMAT,
						  "the time of the load would decide the value of", text, strlen(text),
						  "Write the date or time itself.");
}

/* Input functions take the zone and the date order from the session, so both are swapped in. */
bool
convert_in_order(Converter *converter, InputFunction *input, int order, const char *text,
				 Datum *value, Fault *fault)
{
	pg_tz *saved_zone = session_timezone;
	int saved_order = DateOrder;
	volatile bool is_converted = false;

	session_timezone = converter->zone;
	DateOrder = order;
	PG_TRY();
	{
		is_converted = convert_input(converter, input, text, strlen(text), value, fault);
	}
	PG_FINALLY();
	{
		session_timezone = saved_zone;
		DateOrder = saved_order;
	}
	PG_END_TRY();

	/* PostgreSQL's hint about DateStyle would not help. */
	if (!is_converted && (strcmp(fault->hint, HINT_CARRY_ON) == 0 ||
						  fault->sqlerrcode == ERRCODE_DATETIME_FIELD_OVERFLOW))
		fault->hint = HINT_FORMAT;
	return is_converted;
}
