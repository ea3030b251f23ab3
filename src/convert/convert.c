/*
 * convert.c
 *	  Choosing how a type is converted, and what holds for the values of every type.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/convert.h"
#include "read/records.h"

/* Holds any value of a fixed size, and a short text. */
#define INITIAL_STORAGE 128

#define EXCERPT_LENGTH 100

/* No number, name or other value of a bounded size takes as much to spell. */
#define MAX_BOUNDED_LENGTH (1024 * 1024)

static DirectFunction direct_never;
static RespellFunction respell_nothing;

static const struct
{
	Oid type;
	DirectFunction *direct;
	RespellFunction *respell;
} known_types[] = {
	{TEXTOID, direct_text, respell_nothing},
	{VARCHAROID, direct_varchar, respell_nothing},
	{BPCHAROID, direct_bpchar, respell_nothing},
	{NAMEOID, direct_never, respell_name},
	{CHAROID, direct_never, respell_name},
	{BOOLOID, direct_bool, respell_bool},
	{BITOID, direct_bit, respell_nothing},
	{UUIDOID, direct_uuid, respell_nothing},
	{INT2OID, direct_int2, respell_number},
	{INT4OID, direct_int4, respell_number},
	{INT8OID, direct_int8, respell_number},
	{FLOAT4OID, direct_float4, respell_number},
	{FLOAT8OID, direct_float8, respell_number},
	{NUMERICOID, direct_numeric, respell_number},
	{MONEYOID, direct_money, respell_number},
	{DATEOID, direct_date, respell_datetime},
	{TIMEOID, direct_time, respell_datetime},
	{TIMETZOID, direct_timetz, respell_datetime},
	{TIMESTAMPOID, direct_timestamp, respell_datetime},
	{TIMESTAMPTZOID, direct_timestamptz, respell_datetime},
	{INTERVALOID, direct_interval, respell_nothing},
	{INETOID, direct_inet, respell_nothing},
	{BYTEAOID, direct_bytea, respell_bytea},
	{XMLOID, direct_never, respell_xml},
};

static bool
direct_never(Converter *converter, const char *text, uint32 length, Datum *value)
{
	return false;
}

/* Whether the file may mean something else by a text than the direct function would read. */
static bool
could_mislead(const Converter *converter)
{
	const Spelling *spelling = converter->spelling;

	switch (converter->type)
	{
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
		case MONEYOID:
			return spelling->point_may_group || spelling->decimal_separator[0] != '.';
		case DATEOID:
			return spelling->date_format.pattern != NULL;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return spelling->timestamp_format.pattern != NULL;
		default:
			return false;
	}
}

static uint32
short_digits(Oid type, const Settings *settings)
{
	ListCell *cell;

	foreach (cell, settings->null_spellings)
		if (isdigit(*(unsigned char *) lfirst(cell)))
			return 0;
	return type == INT2OID ? 4 : type == INT4OID || (type == INT8OID && FLOAT8PASSBYVAL) ? 8 : 0;
}

/* All that direct_text needs. */
void
converter_init_storage(Converter *converter)
{
	*converter = (Converter){.storage = palloc(INITIAL_STORAGE),
							 .storage_size = INITIAL_STORAGE,
							 .context = CurrentMemoryContext};
}

static void
choose_functions(Converter *converter)
{
	converter->direct = direct_never;
	converter->respell = respell_nothing;
	for (int i = 0; i < lengthof(known_types); i++)
	{
		if (known_types[i].type == converter->type)
		{
			converter->direct = known_types[i].direct;
			converter->respell = known_types[i].respell;
			return;
		}
	}

	if (type_is_enum(converter->type))
		converter->direct = direct_enum, converter->respell = respell_enum;
	if ((converter->element = direct_array_element(converter)) != NULL)
		converter->direct = direct_array;
	if ((converter->contents = container_contents(converter->type)) != 0)
		converter->respell = respell_container;
}

/* A domain is converted as its base type. Its constraints are the caller's to check. */
void
converter_init(Converter *converter, Oid type, int32 typmod, const Spelling *spelling)
{
	bool is_preferred;
	Oid input;

	type = getBaseTypeAndTypmod(type, &typmod);
	converter_init_storage(converter);
	converter->type = type;
	converter->typmod = typmod;
	converter->short_digits = short_digits(type, spelling->settings);
	converter->spelling = spelling;
	converter->zone = spelling->zone ? spelling->zone : session_timezone;
	get_typlenbyvalalign(type, &converter->length, &converter->is_by_value, &converter->alignment);
	get_type_category_preferred(type, &converter->category, &is_preferred);
	getTypeInputInfo(type, &input, &converter->input_parameter);
	fmgr_info(input, &converter->input);

	if (type == MONEYOID)
		converter->scale = money_decimals();
	choose_functions(converter);
	converter->attempt = could_mislead(converter) ? direct_never : converter->direct;
}

/* Returns false, with the fault: problem "text" */
bool
convert_refuse(Fault *fault, int sqlerrcode, const char *problem, const char *text, uint32 length,
			   const char *hint)
{
	int shown = pg_mbcliplen(text, length, EXCERPT_LENGTH);

	return fault_set(fault, sqlerrcode, hint, "%s \"%.*s%s\"", problem, shown, text,
					 shown < length ? "..." : "");
}

static bool
respell_nothing(Converter *converter, const char *text, uint32 length, Datum *value, Fault *fault)
{
	return converter->direct(converter, text, length, value) ||
		   convert_input(converter, input_as_declared, text, length, value, fault);
}

static bool
is_word(const Field *field, const char *word)
{
	return field->length == strlen(word) && pg_strncasecmp(field->data, word, field->length) == 0;
}

static void
suggest_null(const Field *field, Fault *fault)
{
	static const char *const words[] = {"null", "(null)", "\\N", "NA", "N/A", "#N/A", "none", "-"};

	for (int i = 0; i < lengthof(words); i++)
		if (is_word(field, words[i]))
			fault->hint = "If that stands for a missing value, list it in the option \"null\", "
						  "which applies to unquoted fields.";
}

/* An input function can't be cancelled, and would quote all of the text in its error. */
static bool
is_too_long(const Converter *converter, const Field *field)
{
	return field->length > MAX_BOUNDED_LENGTH &&
		   (converter->length > 0 || converter->category == TYPCATEGORY_NUMERIC ||
			converter->category == TYPCATEGORY_NETWORK);
}

/* Converts a field that is not NULL as it stands, and that "attempt" has declined. */
bool
convert_declined(Converter *converter, Field field, Datum *value, bool *is_null, Fault *fault)
{
	*is_null = false;
	if (converter->category == TYPCATEGORY_STRING)
		return converter->respell(converter, field.data, field.length, value, fault);
	if (converter->type == BYTEAOID && (field.flags & FIELD_LONE_NUL))
		return direct_text(converter, field.data, 0, value);

	if (converter->type != BYTEAOID || converter->spelling->binary != BINARY_ESCAPE)
		field_trim(&field);
	*is_null = field.length == 0 || field_is_null(converter->spelling->settings, &field);
	if (*is_null)
		return true;

	if (is_too_long(converter, &field))
		return convert_refuse(fault, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
							  "the column's type has no value as long as", field.data, field.length,
							  HINT_CARRY_ON);

	/* Some types, such as xml, would take the word as a value. */
	if (field.length == 4 && memcmp(field.data, "NULL", 4) == 0 && !(field.flags & FIELD_QUOTED) &&
		converter->category != TYPCATEGORY_ENUM)
		fault_set(fault, ERRCODE_INVALID_TEXT_REPRESENTATION, NULL,
				  "the word NULL is not a value of type %s", format_type_be(converter->type));
	else if (converter->respell(converter, field.data, field.length, value, fault))
		return true;
	suggest_null(&field, fault);
	return false;
}
