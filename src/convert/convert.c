/*
 * convert.c
 *	  Choosing how a type is converted, and calling input functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/convert.h"
#include "guard.h"
#include "read/decode.h"
#include "read/records.h"

/* Holds any value of a fixed size, and a short text. */
#define INITIAL_STORAGE 128

#define EXCERPT_LENGTH 100

static RespellFunction respell_nothing, respell_bool, respell_bytea, respell_name, respell_xml;

static const struct
{
	Oid type;
	DirectFunction *direct;
	RespellFunction *respell;
} known_types[] = {
	{TEXTOID, direct_text},
	{VARCHAROID, direct_varchar},
	{BPCHAROID, direct_bpchar},
	{NAMEOID, NULL, respell_name},
	{CHAROID, NULL, respell_name},
	{BOOLOID, direct_bool, respell_bool},
	{UUIDOID, direct_uuid},
	{INT2OID, direct_int2, respell_number},
	{INT4OID, direct_int4, respell_number},
	{INT8OID, direct_int8, respell_number},
	{FLOAT4OID, direct_float4, respell_number},
	{FLOAT8OID, direct_float8, respell_number},
	{NUMERICOID, direct_numeric, respell_number},
	{MONEYOID, direct_money, respell_number},
	{DATEOID, direct_date, respell_datetime},
	{TIMEOID, direct_time, respell_datetime},
	{TIMETZOID, NULL, respell_datetime},
	{TIMESTAMPOID, direct_timestamp, respell_datetime},
	{TIMESTAMPTZOID, direct_timestamptz, respell_datetime},
	{BYTEAOID, direct_bytea, respell_bytea},
	{XMLOID, NULL, respell_xml},
};

typedef struct InputCall
{
	Converter *converter;
	InputFunction *input;
	char *text;
	Datum value;
} InputCall;

static bool
direct_never(Converter *converter, const char *text, uint32 length, Datum *value)
{
	return false;
}

static bool
holds_datetimes(Oid type)
{
	Oid inner = get_element_type(type);

	if (!OidIsValid(inner))
		inner = get_range_subtype(type);
	if (!OidIsValid(inner))
		inner = get_multirange_range(type);
	if (!OidIsValid(inner))
		return false;

	inner = getBaseType(inner);
	return inner == DATEOID || inner == TIMESTAMPOID || inner == TIMESTAMPTZOID ||
		   holds_datetimes(inner);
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
			return spelling->date_format != NULL;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return spelling->timestamp_format != NULL;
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
	get_type_category_preferred(type, &converter->category, &is_preferred);
	getTypeInputInfo(type, &input, &converter->input_parameter);
	fmgr_info(input, &converter->input);

	if (type == MONEYOID)
		converter->scale = money_decimals();

	for (int i = 0; i < lengthof(known_types); i++)
	{
		if (known_types[i].type != type)
			continue;
		converter->direct = known_types[i].direct;
		converter->respell = known_types[i].respell;
	}
	if (converter->respell == NULL)
		converter->respell = converter->direct == NULL && holds_datetimes(type)
								 ? respell_datetime_container
								 : respell_nothing;
	if (converter->direct == NULL)
		converter->direct = direct_never;
	converter->attempt = could_mislead(converter) ? direct_never : converter->direct;
}

/* Whether every value goes to a function that may raise an error. */
bool
converter_needs_input(const Converter *converter)
{
	return converter->direct == direct_never ||
		   (converter->category == TYPCATEGORY_DATETIME && could_mislead(converter));
}

/* Beside the usual classes, input functions raise syntax errors and failed lookups. */
static bool
blames_value(int sqlerrcode)
{
	return error_blames_data(sqlerrcode) ||
		   (ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
			sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE);
}

/*
 * Runs a function, and turns an error about the value into a fault. Without a subtransaction here,
 * the caller is bound to raise an error for that fault.
 */
bool
convert_guarded(bool needs_subtransaction, void (*function)(void *), void *argument, Fault *fault)
{
	MemoryContext context = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	if (needs_subtransaction)
		error = guard_call(function, argument);
	else
	{
		PG_TRY();
		{
			function(argument);
		}
		PG_CATCH();
		{
			MemoryContextSwitchTo(context);
			error = CopyErrorData();
			FlushErrorState();
		}
		PG_END_TRY();
	}

	if (error == NULL)
		return true;
	if (!blames_value(error->sqlerrcode))
		ReThrowError(error);
	fault_from_error(fault, error);
	return false;
}

Datum
input_as_declared(Converter *converter, char *text)
{
	return InputFunctionCall(&converter->input, text, converter->input_parameter,
							 converter->typmod);
}

static void
call_input(void *argument)
{
	InputCall *call = argument;

	call->value = call->input(call->converter, call->text);
}

bool
convert_input(Converter *converter, InputFunction *input, const char *text, uint32 length,
			  Datum *value, Fault *fault)
{
	InputCall call = {converter, input, pnstrdup(text, length)};

	CHECK_FOR_INTERRUPTS();
	if (!convert_guarded(converter->spelling->needs_subtransactions, call_input, &call, fault))
		return false;
	*value = call.value;
	return true;
}

/* Returns false, with the fault: problem "text" */
bool
convert_refuse(const Converter *converter, Fault *fault, int sqlerrcode, const char *problem,
			   const char *text, uint32 length, const char *hint)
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
respell_bool(Converter *converter, const char *text, uint32 length, Datum *value, Fault *fault)
{
	bool result;

	if (!parse_bool_with_len(text, length, &result))
		return convert_input(converter, input_as_declared, text, length, value, fault);
	*value = BoolGetDatum(result);
	return true;
}

/* The input functions of name and "char" cut a long value in silence. */
static bool
respell_name(Converter *converter, const char *text, uint32 length, Datum *value, Fault *fault)
{
	if (converter->type == NAMEOID ? length >= NAMEDATALEN : length > 1 && text[0] != '\\')
		return convert_refuse(converter, fault, ERRCODE_STRING_DATA_RIGHT_TRUNCATION,
							  "the column's type would cut", text, length,
							  "Declare the column text.");
	return convert_input(converter, input_as_declared, text, length, value, fault);
}

/* bcp starts each xml value with a byte-order mark. */
static bool
respell_xml(Converter *converter, const char *text, uint32 length, Datum *value, Fault *fault)
{
	size_t mark = strlen(UTF8_BOM);

	if (length < mark || memcmp(text, UTF8_BOM, mark) != 0)
		mark = 0;
	return convert_input(converter, input_as_declared, text + mark, length - mark, value, fault);
}

static Datum
input_hex(Converter *converter, char *text)
{
	return DirectFunctionCall2(binary_decode, CStringGetTextDatum(text),
							   CStringGetTextDatum("hex"));
}

static Datum
input_base64(Converter *converter, char *text)
{
	return DirectFunctionCall2(binary_decode, CStringGetTextDatum(text),
							   CStringGetTextDatum("base64"));
}

static bool
respell_bytea(Converter *converter, const char *text, uint32 length, Datum *value, Fault *fault)
{
	BinarySpelling binary = converter->spelling->binary;
	uint32 prefix = hex_prefix_length(text, length);

	if (binary == BINARY_BASE64 || binary == BINARY_ESCAPE)
		return convert_input(converter, binary == BINARY_BASE64 ? input_base64 : input_as_declared,
							 text, length, value, fault);
	if (prefix == 0 && binary != BINARY_HEX)
		return convert_refuse(converter, fault, ERRCODE_INVALID_TEXT_REPRESENTATION,
							  "ambiguous binary value", text, length,
							  "Set the option \"binary\" to \"hex\", \"base64\" or \"escape\".");
	return convert_input(converter, input_hex, text + prefix, length - prefix, value, fault);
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
