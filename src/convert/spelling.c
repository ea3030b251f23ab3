/*
 * spelling.c
 *	  The options that say how a file spells its values.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "convert/convert.h"

static const char *
separator_option(const Options *options, OptionId id, const char *otherwise)
{
	const char *separator = option_string(options, id, otherwise);

	if (pg_mbstrlen(separator) > 1 || isalnum((unsigned char) separator[0]) ||
		separator[0] == '-' || separator[0] == '+' ||
		(separator[0] == '\0' && id == OPT_DECIMAL_SEPARATOR))
		option_reject(id, "It takes one character that is no letter, digit or sign.");
	return separator;
}

static DateFormat
format_option(const Options *options, OptionId id)
{
	const char *pattern = option_string(options, id, NULL);

	return (DateFormat){pattern, date_pattern_create(pattern)};
}

static pg_tz *
zone_option(const Options *options)
{
	const char *name = option_string(options, OPT_TIME_ZONE, NULL);
	const char *offset = name ? strpbrk(name, "+-") : NULL;
	pg_tz *zone;

	if (name == NULL)
		return NULL;

	/* PostgreSQL reads "+02:00" and "UTC+2" by the POSIX rule, as two hours west. */
	zone = pg_tzset(name);
	if (zone == NULL || !pg_tz_acceptable(zone) ||
		(offset != NULL && isdigit((unsigned char) offset[1]) && strchr(name, '/') == NULL))
		option_reject(OPT_TIME_ZONE, "It takes a name from pg_timezone_names, such as \"UTC\" or "
									 "\"Europe/Berlin\".");
	return zone;
}

Spelling *
spelling_create(const Settings *settings, char delimiter)
{
	const Options *options = settings->options;
	Spelling *spelling = palloc0(sizeof(Spelling));

	spelling->settings = settings;
	spelling->guard = palloc0(sizeof(InputGuard));
	spelling->guard->needs_subtransaction = settings->is_tolerant;
	spelling->date_order = option_is(options, OPT_DATE_ORDER, "dmy")   ? DATEORDER_DMY
						   : option_is(options, OPT_DATE_ORDER, "mdy") ? DATEORDER_MDY
						   : option_is(options, OPT_DATE_ORDER, "ymd") ? DATEORDER_YMD
																	   : DATEORDER_UNKNOWN;
	spelling->date_format = format_option(options, OPT_DATE_FORMAT);
	spelling->timestamp_format = format_option(options, OPT_TIMESTAMP_FORMAT);
	spelling->zone = zone_option(options);

	spelling->decimal_separator = separator_option(options, OPT_DECIMAL_SEPARATOR, ".");
	spelling->thousands_separator = separator_option(options, OPT_THOUSANDS_SEPARATOR, "");
	spelling->currency_symbol = option_string(options, OPT_CURRENCY_SYMBOL, "");
	if (strcmp(spelling->decimal_separator, spelling->thousands_separator) == 0)
		option_reject(OPT_THOUSANDS_SEPARATOR, "It must differ from \"decimal_separator\".");

	/* Semicolons are the mark of a locale whose decimal separator is the comma. */
	spelling->point_may_group = delimiter == ';' && !option_given(options, OPT_DECIMAL_SEPARATOR) &&
								!option_given(options, OPT_THOUSANDS_SEPARATOR);

	if (option_is(options, OPT_BINARY, "base64"))
		spelling->binary = BINARY_BASE64;
	else if (option_is(options, OPT_BINARY, "escape"))
		spelling->binary = BINARY_ESCAPE;
	else if (option_is(options, OPT_BINARY, "hex") || settings->dialect == DIALECT_BCP)
		spelling->binary = BINARY_HEX;
	return spelling;
}
