/*
 * convert.h
 *	  Turning a field into a value of a type.
 *
 * A direct function handles the common spelling of its type, and declines anything else. What it
 * declines is respelled, or refused if the type's input function would misread it, and then goes to
 * that function. So PostgreSQL alone decides what is valid, and raises the errors.
 */
#ifndef CSVPARSE_CONVERT_H
#define CSVPARSE_CONVERT_H

#include "fmgr.h"
#include "pgtime.h"

#include "convert/date_pattern.h"
#include "convert/words.h"
#include "names.h"
#include "read/faults.h"

#define DATEORDER_UNKNOWN (-1)

typedef enum BinarySpelling
{
	BINARY_PREFIXED_HEX,
	BINARY_HEX,
	BINARY_BASE64,
	BINARY_ESCAPE
} BinarySpelling;

typedef struct DateFormat
{
	const char *pattern;		/* NULL if the option is not given */
	const DatePattern *numeric; /* the same, if it has only numbers */
} DateFormat;

/* How the errors of input functions and domains are caught. */
typedef struct InputGuard
{
	bool needs_subtransaction; /* as the error is to be survived, and the caller has opened none */
	bool was_used;
} InputGuard;

/* How a file spells its values. */
typedef struct Spelling
{
	const Settings *settings;
	int date_order;
	DateFormat date_format;
	DateFormat timestamp_format;
	pg_tz *zone; /* the option, or NULL */
	const char *decimal_separator;
	const char *thousands_separator; /* or "" */
	const char *currency_symbol;	 /* or "" */
	bool point_may_group;			 /* so that 1.234 is ambiguous */
	BinarySpelling binary;
	InputGuard *guard;
	List *column_formats; /* the entries of the option "formats" */
} Spelling;

typedef struct Converter Converter;

/* The text is followed by SCAN_PADDING readable bytes. The value lasts until the next call. */
typedef bool DirectFunction(Converter *converter, const char *text, uint32 length, Datum *value);
typedef bool RespellFunction(Converter *converter, const char *text, uint32 length, Datum *value,
							 Fault *fault);
typedef Datum InputFunction(Converter *converter, char *text);

struct Converter
{
	uint32 short_digits;	 /* so many, or fewer, are always a value of this integer type */
	DirectFunction *attempt; /* "direct", unless the file's spelling could mislead that */
	char *storage;			 /* for a value that is passed by reference */
	size_t storage_size;
	int32 typmod;
	Oid type; /* never a domain */
	char category;
	int16 length;
	bool is_by_value;
	char alignment;

	DirectFunction *direct;
	RespellFunction *respell;
	const Spelling *spelling;
	FmgrInfo input;
	Oid input_parameter;
	MemoryContext context;

	uint32 scale; /* of money */
	pg_tz *zone;  /* of timestamps without an offset */
	struct ZoneCache *zone_cache;
	struct KnownLabel *labels; /* of an enum */
	Converter *element;		   /* of an array */
	int contents;			   /* of a container of dates */
};

extern Spelling *spelling_create(const Settings *settings, char delimiter);
extern void spelling_check_columns(const Spelling *spelling, const Names *columns);
extern const Spelling *spelling_of_column(const Spelling *spelling, const char *column_name);

extern void converter_init_storage(Converter *converter);
extern void converter_init(Converter *converter, Oid type, int32 typmod, const Spelling *spelling);
extern bool convert_declined(Converter *converter, Field field, Datum *value, bool *is_null,
							 Fault *fault);
extern bool input_guard_call(InputGuard *guard, void (*function)(void *), void *argument,
							 Fault *fault);

/* For the respelling functions. */
extern bool convert_input(Converter *converter, InputFunction *input, const char *text,
						  uint32 length, Datum *value, Fault *fault);
extern bool convert_refuse(Fault *fault, int sqlerrcode, const char *problem, const char *text,
						   uint32 length, const char *hint);
extern InputFunction input_as_declared;

extern DirectFunction direct_text, direct_varchar, direct_bpchar, direct_bool, direct_bit,
	direct_uuid;
extern DirectFunction direct_int2, direct_int4, direct_int8, direct_float4, direct_float8;
extern DirectFunction direct_numeric, direct_money, direct_bytea, direct_inet, direct_enum,
	direct_array;
extern DirectFunction direct_date, direct_time, direct_timetz, direct_timestamp, direct_timestamptz;
extern DirectFunction direct_interval;

extern Converter *direct_array_element(const Converter *array);
extern int container_contents(Oid type);
extern int money_decimals(void);

extern RespellFunction respell_number, respell_datetime, respell_container;
extern RespellFunction respell_bool, respell_bytea, respell_enum, respell_name, respell_xml;

static inline uint32
hex_prefix_length(const char *text, uint32 length)
{
	return length >= 2 && (text[0] == '0' || text[0] == '\\') && (text[1] | 0x20) == 'x' ? 2 : 0;
}

/* Wide files are mostly small integers, on which a call would cost more than the work. */
static inline bool
convert_short_integer(const Converter *converter, const Field *field, Datum *value)
{
	uint64 number;

	if (field->length - 1 >= converter->short_digits ||
		!read_short_number(field->data, field->length, &number))
		return false;
	*value = (Datum) number;
	return true;
}

#endif
