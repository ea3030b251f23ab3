/*
 * print.c
 *	  Choosing how a type is printed, and printing what no direct function takes.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "compat.h"
#include "export/print.h"

#define INTEGER_ALPHABET "-0123456789"
#define DECIMAL_ALPHABET INTEGER_ALPHABET "."
#define FLOAT_ALPHABET DECIMAL_ALPHABET "+eNaInfity"
#define TIME_ALPHABET DECIMAL_ALPHABET "+: "

static PrintFunction print_bool, print_uuid;

static const struct
{
	Oid type;
	PrintFunction *direct;
	const char *alphabet;
} known_types[] = {
	{BOOLOID, print_bool, "01tfTRUEFALS"},
	{INT2OID, print_int2, INTEGER_ALPHABET},
	{INT4OID, print_int4, INTEGER_ALPHABET},
	{INT8OID, print_int8, INTEGER_ALPHABET},
	{FLOAT4OID, print_float4, FLOAT_ALPHABET},
	{FLOAT8OID, print_float8, FLOAT_ALPHABET},
	{NUMERICOID, print_numeric, DECIMAL_ALPHABET},
	{MONEYOID, print_money, DECIMAL_ALPHABET},
	{DATEOID, print_date, INTEGER_ALPHABET},
	{TIMEOID, print_time, TIME_ALPHABET},
	{TIMETZOID, print_timetz, TIME_ALPHABET},
	{TIMESTAMPOID, print_timestamp, TIME_ALPHABET},
	{TIMESTAMPTZOID, print_timestamptz, TIME_ALPHABET},
	{UUIDOID, print_uuid, INTEGER_ALPHABET "abcdefABCDEF"},
};

static char *
print_bool(Printer *printer, Datum value, char *out)
{
	bool is_true = DatumGetBool(value);

	if (printer->layout->is_for_excel)
		return stpcpy(out, is_true ? "TRUE" : "FALSE");
	*out = (printer->is_for_sql_server ? "01" : "ft")[is_true];
	return out + 1;
}

/* The eight hexadecimal digits of four bytes. SQL Server writes capitals. */
static inline uint64
hex_digits(const Printer *printer, const void *bytes)
{
	const uint8 *byte = bytes;
	uint64 word = byte[0] | (uint32) byte[1] << 8 | (uint32) byte[2] << 16 | (uint32) byte[3] << 24;
	uint64 letters;

	word = (word | word << 16) & UINT64CONST(0x0000FFFF0000FFFF);
	word = (word | word << 8) & UINT64CONST(0x00FF00FF00FF00FF);
	word = (word >> 4 | word << 8) & EACH_BYTE(0x0F);
	letters = (word + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);
	return little_endian(word + EACH_BYTE('0') +
						 letters * ((printer->is_for_sql_server ? 'A' : 'a') - '9' - 1));
}

static char *
print_uuid(Printer *printer, Datum value, char *out)
{
	const unsigned char *bytes = DatumGetUUIDP(value)->data;
	uint64 words[4];
	const char *digits = (const char *) words;

	for (size_t i = 0; i < lengthof(words); i++)
		words[i] = hex_digits(printer, bytes + 4 * i);
	memcpy(out, digits, 8);
	memcpy(out + 9, digits + 8, 4);
	memcpy(out + 14, digits + 12, 4);
	memcpy(out + 19, digits + 16, 4);
	memcpy(out + 24, digits + 20, 4);
	memcpy(out + 28, digits + 24, 8);
	out[8] = out[13] = out[18] = out[23] = '-';
	return out + 36;
}

static bool
has_point(Oid type)
{
	return type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID || type == MONEYOID;
}

void
printer_init(Printer *printer, Oid type, int32 typmod, const Layout *layout)
{
	const Spelling *spelling = layout->spelling;
	Oid output;
	bool is_varlena;

	*printer = (Printer){.is_for_sql_server = layout->is_for_sql_server, .layout = layout};
	converter_init(&printer->reader, type, typmod, spelling);
	type = printer->reader.type;
	getTypeOutputInfo(type, &output, &is_varlena);
	fmgr_info(output, &printer->output);

	printer->is_text = type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
	printer->needs_review =
		printer->reader.format != NULL ||
		(has_point(type) && (spelling->point_may_group || spelling->decimal_separator[0] != '.'));
	for (int i = 0; i < lengthof(known_types) && printer->reader.format == NULL; i++)
	{
		if (known_types[i].type == type)
		{
			printer->direct = known_types[i].direct;
			printer->alphabet = known_types[i].alphabet;
		}
	}
}

static void
append_hex(const Printer *printer, const char *bytes, size_t length, StringInfo buffer)
{
	char last[4] = {0};
	char *out;

	enlargeStringInfo(buffer, Min(2 * length + sizeof(uint64), MaxAllocSize));
	out = buffer->data + buffer->len;
	buffer->len += 2 * length;
	for (; length >= 4; length -= 4, bytes += 4, out += sizeof(uint64))
		memcpy(out, &(uint64){hex_digits(printer, bytes)}, sizeof(uint64));
	memcpy(out, &(uint64){hex_digits(printer, memcpy(last, bytes, length))}, sizeof(uint64));
}

static void
append_bytea(const Printer *printer, Datum value, StringInfo buffer)
{
	BinarySpelling spelling = printer->layout->spelling->binary;
	bytea *bytes = DatumGetByteaPP(value);
	size_t length = VARSIZE_ANY_EXHDR(bytes);
	const char *method = spelling == BINARY_BASE64 ? "base64" : "escape";
	const char *encoded;

	if (spelling == BINARY_PREFIXED_HEX || spelling == BINARY_HEX)
	{
		/* Outside the bcp dialect, no digits at all would be NULL. */
		if (spelling == BINARY_PREFIXED_HEX || (length == 0 && !printer->is_for_sql_server))
			appendStringInfoString(buffer, "\\x");
		append_hex(printer, VARDATA_ANY(bytes), length, buffer);
		return;
	}

	encoded = TextDatumGetCString(
		DirectFunctionCall2(binary_encode, PointerGetDatum(bytes), CStringGetTextDatum(method)));
	for (; *encoded != '\0'; encoded++)
		if (*encoded != '\n' || spelling == BINARY_ESCAPE)
			appendStringInfoCharMacro(buffer, *encoded);
}

/* Returns NULL for infinity, which no pattern describes. */
static char *
format_by_pattern(const Printer *printer, Datum value)
{
	const DateFormat *format = printer->reader.format;
	const DatePattern *pattern = format->rare ? format->rare : linitial(format->patterns);
	Oid type = printer->reader.type;

	if (type == DATEOID)
		value = DirectFunctionCall1(date_timestamp, value);
	if (TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value)))
		return NULL;
	if (pattern->is_utc)
		session_timezone = pg_tzset_offset(0);
	return TextDatumGetCString(
		DirectFunctionCall2Coll(type == TIMESTAMPTZOID ? timestamptz_to_char : timestamp_to_char,
								DEFAULT_COLLATION_OID, value, CStringGetTextDatum(pattern->text)));
}

/* The settings change only for this call, since the query has to go on under the session's. */
static char *
output_in_iso_style(Printer *printer, Datum value)
{
	int date_style = DateStyle;
	int interval_style = IntervalStyle;
	int float_digits = extra_float_digits;
	pg_tz *zone = session_timezone;
	char *volatile result = NULL;

	DateStyle = USE_ISO_DATES;
	IntervalStyle = INTSTYLE_POSTGRES;
	extra_float_digits = 1;
	session_timezone = printer->reader.zone;
	PG_TRY();
	{
		if (printer->reader.format == NULL || (result = format_by_pattern(printer, value)) == NULL)
			result = OutputFunctionCall(&printer->output, value);
	}
	PG_FINALLY();
	{
		DateStyle = date_style;
		IntervalStyle = interval_style;
		extra_float_digits = float_digits;
		session_timezone = zone;
	}
	PG_END_TRY();
	return result;
}

static bool
is_space(char c)
{
	return c == ' ' || c == '\t';
}

/* Readers trim all but strings, which changes nothing in a document. */
static void
check_output(const Printer *printer, const char *output)
{
	Oid type = printer->reader.type;

	if (printer->is_for_sql_server &&
		(printer->direct != NULL || (printer->reader.format != NULL && strstr(output, "infinity"))))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("SQL Server has no value such as %.60s", output),
				errhint("Have the query replace it with a value in SQL Server's range, or cast the "
						"column to text."));
	if (printer->reader.category == TYPCATEGORY_STRING || printer->reader.format != NULL)
		return;
	if (output[0] == '\0' || (type != JSONOID && type != XMLOID &&
							  (is_space(output[0]) || is_space(output[strlen(output) - 1]))))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("\"%s\" would read back as %s", output,
					   output[0] == '\0' ? "NULL" : "a value without its spaces"),
				errhint("Cast the column to text in the query."));
}

/* For a value that is no text and that no direct function takes. */
void
printer_append(Printer *printer, Datum value, StringInfo buffer)
{
	char *output;

	if (printer->reader.type == BYTEAOID)
	{
		append_bytea(printer, value, buffer);
		return;
	}
	output = output_in_iso_style(printer, value);
	check_output(printer, output);
	appendStringInfoString(buffer, output);
}

static bool
read_back(Printer *printer, Field field, Datum *value, bool *is_null, Fault *fault)
{
	Converter *reader = &printer->reader;

	*is_null = false;
	return reader->attempt(reader, field.data, field.length, value) ||
		   convert_declined(reader, field, value, is_null, fault);
}

/* Whether a text that spells NULL still does so in quotes. It has SCAN_PADDING bytes after it. */
bool
printer_reads_null(Printer *printer, const char *text, int length)
{
	Datum value;
	bool is_null;
	Fault fault;

	return !read_back(printer, (Field){text, length, FIELD_QUOTED}, &value, &is_null, &fault) ||
		   is_null;
}

static void
check_formatted(Printer *printer, Datum value, Field field)
{
	const char *option = option_name(printer->reader.format->option);
	Datum read;
	bool is_null;
	Fault fault;

	if (!read_back(printer, field, &read, &is_null, &fault) || is_null ||
		!datumIsEqual(read, value, printer->reader.is_by_value, printer->reader.length))
		ereport(
			ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("%s would not read back from \"%.*s\"",
				   OutputFunctionCall(&printer->output, value), field.length, field.data),
			errhint("Add what is lost to the option \"%s\", such as YYYY, US or OF. To drop it, "
					"use date_trunc in the query.",
					option));
}

static void
check_point(Printer *printer, Field field)
{
	Datum read;
	bool is_null;
	Fault fault;

	if (field.length > 4 && field.data[field.length - 4] == '.' &&
		!read_back(printer, field, &read, &is_null, &fault))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("%.*s is ambiguous in a file with semicolons", field.length, field.data),
				errhint("Set the option \"decimal_separator\" to \",\" or \".\"."));
}

static void
replace_point(const char *separator, StringInfo buffer, int start)
{
	char *point = memchr(buffer->data + start, '.', buffer->len - start);
	size_t length = strlen(separator);

	if (point == NULL)
		return;
	memmove(point + length, point + 1, buffer->data + buffer->len - point - 1);
	memcpy(point, separator, length);
	buffer->len += length - 1;
}

/* Applies the options to the text of a value, which is the rest of a buffer. */
void
printer_review(Printer *printer, Datum value, StringInfo buffer, int start)
{
	const Spelling *spelling = printer->layout->spelling;
	Field field;

	Assert(printer->needs_review);
	enlargeStringInfo(buffer, SCAN_PADDING);
	field = (Field){buffer->data + start, buffer->len - start, FIELD_QUOTED};
	if (printer->reader.format != NULL)
		check_formatted(printer, value, field);
	else if (spelling->point_may_group)
		check_point(printer, field);
	else
		replace_point(spelling->decimal_separator, buffer, start);
}
