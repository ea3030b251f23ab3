/*
 * excel.c
 *	  Keeping Excel from running or altering a field.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "export/excel.h"

/* Excel keeps 15 digits of a number, and shows and saves one of 12 with an exponent. */
#define KEPT_DIGITS 15
#define SHOWN_DIGITS 11

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/*
 * Whether Excel would run the text. One that starts with apostrophes and then a formula needs a
 * guard as well, or a reader would take its first apostrophe for the guard.
 */
static bool
is_formula(const char *text, int length)
{
	int i = 0;

	while (i < length && text[i] == '\'')
		i++;
	return i < length && text[i] != '\0' && strchr("=+-@\t\r", text[i]) != NULL;
}

/* Whether a text would become a number, date or time that looks different. */
static bool
would_be_altered(const char *text, int length)
{
	int digits = 0;

	for (int i = 0; i < length; i++)
	{
		if (is_digit(text[i]))
			digits++;
		else if (text[i] == '\0' || strchr(digits > 0 ? " .,:/-+eE%)" : " .,($", text[i]) == NULL)
			return false;
	}
	return digits > 0 &&
		   (digits < length || length > SHOWN_DIGITS || (text[0] == '0' && length > 1));
}

static bool
has_too_many_digits(const char *text, int length)
{
	int digits = 0;
	int significant = 0;

	for (int i = 0; i < length; i++)
	{
		digits += is_digit(text[i]) && (digits > 0 || text[i] != '0');
		if (is_digit(text[i]) && text[i] != '0')
			significant = digits;
	}
	return significant > KEPT_DIGITS;
}

ExcelGuard
excel_guard(Oid type, char category, const char *text, int length)
{
	/* A float is no more exact than Excel's own numbers, and is of more use as one of them. */
	if (category == TYPCATEGORY_NUMERIC && length > 0 && is_digit(text[text[0] == '-']))
		return type != FLOAT4OID && type != FLOAT8OID && length > KEPT_DIGITS &&
					   has_too_many_digits(text, length)
				   ? GUARD_FORMULA
				   : GUARD_NONE;
	if (is_formula(text, length))
		return GUARD_APOSTROPHE;
	return category != TYPCATEGORY_DATETIME && category != TYPCATEGORY_TIMESPAN &&
				   would_be_altered(text, length)
			   ? GUARD_FORMULA
			   : GUARD_NONE;
}

/* Whether a value that a direct function has printed can need a guard. */
bool
excel_may_guard(Oid type)
{
	return type == INT8OID || type == NUMERICOID || type == MONEYOID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == INETOID;
}
