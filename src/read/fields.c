/*
 * fields.c
 *	  Making a scanned record's fields valid text in the database's encoding.
 *
 * The scanned bytes are never changed, because a rejected record is reported as it stood.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "read/charset.h"
#include "read/decode.h"
#include "read/fields.h"
#include "read/sqlcmd.h"

/* Checks whole buffers where it can, which is much faster than a record at a time. */
static bool
is_usable(Records *records, const Record *record)
{
	Window *window = &records->window;
	int64 start = window_offset(window, record->text);
	int64 end = start + record->length;
	int64 usable;

	if (end <= records->usable_until)
		return true;
	if (record != &records->record)
		return charset_usable_prefix(record->text, record->length) == record->length;

	usable = charset_usable_prefix(record->text, window_end(window) - start);
	records->usable_until = start + usable;
	return end <= records->usable_until;
}

static bool
bad_bytes(const Records *records, const char *bytes, size_t length, Fault *fault)
{
	const Settings *settings = records->settings;
	int character = Min(length, pg_utf_mblen((const unsigned char *) bytes));

	if (*bytes == '\0')
		return fault_set(fault, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
						 "If the file is UTF-16, set the option \"encoding\". If bcp wrote it, set "
						 "\"dialect\". Otherwise set \"nul_bytes\" to \"strip\".",
						 "text cannot hold a NUL byte");
	if (pg_encoding_verifymbstr(PG_UTF8, bytes, character) == character)
		return fault_set(fault, ERRCODE_UNTRANSLATABLE_CHARACTER,
						 "Use a database whose encoding is UTF8.",
						 "character U+%04X has no equivalent in the database's encoding, %s",
						 utf8_to_unicode((const unsigned char *) bytes), GetDatabaseEncodingName());

	return fault_set(fault, ERRCODE_CHARACTER_NOT_IN_REPERTOIRE,
					 "Set the option \"encoding\" to the file's, such as \"windows-1252\" or "
					 "\"UTF-16\".",
					 "invalid byte %s for encoding \"%s\"",
					 fault_text(settings, bytes,
								*bytes == UNDECODED_MARK && decode_is_needed(settings->encoding)
									? Min(length, 3)
									: 1),
					 settings->encoding ? settings->encoding : "UTF-8");
}

static bool
convert_field(const Records *records, Field *field, Fault *fault)
{
	const char *text = field->data;
	const char *end = text + field->length;
	StringInfoData result;

	if (charset_usable_prefix(text, field->length) == field->length)
		return true;

	/* That is how bcp writes an empty string. */
	if (records->settings->dialect == DIALECT_BCP && field->length == 1 && *text == '\0')
	{
		*field = (Field){text, 0, FIELD_QUOTED | FIELD_LONE_NUL};
		return true;
	}

	initStringInfo(&result);
	while ((text += charset_append(&result, text, end - text)) < end)
	{
		if (*text != '\0' || !records->settings->strip_nul_bytes)
			return bad_bytes(records, text, end - text, fault);
		CHECK_FOR_INTERRUPTS();
		text++;
	}
	enlargeStringInfo(&result, SCAN_PADDING);
	field->data = result.data;
	field->length = result.len;
	return true;
}

/* Changed fields are allocated in the current memory context. */
bool
fields_prepare(Records *records, Record *record, Fault *fault)
{
	bool needs_conversion = !is_usable(records, record);

	if (records->sqlcmd != NULL && !sqlcmd_prepare(records, record, fault))
		return false;

	for (int i = 0; i < record->count; i++)
	{
		Field *field = &record->fields[i];

		if (field->flags & FIELD_ESCAPED)
		{
			char *copy = palloc(field->length + SCAN_PADDING);

			field->length = scanner_unescape(&records->window.scanner.syntax, field, copy);
			field->data = copy;
		}
		if (needs_conversion && !convert_field(records, field, fault))
		{
			fault->field = i + 1;
			return false;
		}
		if (records->settings->trim)
			field_trim(field);
	}
	return true;
}
