/*
 * charset.c
 *	  From scanned UTF-8 to the database's encoding.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "mb/pg_wchar.h"

#include "read/charset.h"

bool
charset_needs_conversion(void)
{
	return GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII;
}

/* How many bytes can be used as they are. A NUL never can. */
size_t
charset_usable_prefix(const char *text, size_t length)
{
	size_t ascii = 0;

	if (!charset_needs_conversion())
		return pg_encoding_verifymbstr(PG_UTF8, text, length);
	while (ascii < length && text[ascii] != '\0' && !IS_HIGHBIT_SET(text[ascii]))
		ascii++;
	return ascii;
}

/* Appends as much as is valid and has an equivalent, and returns how many bytes that took. */
size_t
charset_append(StringInfo result, const char *text, size_t length)
{
	Oid conversion;

	length = pg_encoding_verifymbstr(PG_UTF8, text, length);
	if (!charset_needs_conversion())
	{
		appendBinaryStringInfo(result, text, length);
		return length;
	}

	conversion = FindDefaultConversionProc(PG_UTF8, GetDatabaseEncoding());
	if (!OidIsValid(conversion))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("there is no conversion from UTF8 to %s", GetDatabaseEncodingName()));
	enlargeStringInfo(result, length * MAX_CONVERSION_GROWTH);
	length = pg_do_encoding_conversion_buf(
		conversion, PG_UTF8, GetDatabaseEncoding(), (unsigned char *) text, length,
		(unsigned char *) result->data + result->len, result->maxlen - result->len, true);
	result->len += strlen(result->data + result->len);
	return length;
}
