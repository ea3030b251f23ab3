/*
 * direct_number.c
 *	  Direct conversion of integers, floats and numeric.
 */
#include "postgres.h"

#include <float.h>

#include "compat.h"
#include "convert/convert.h"
#include "convert/words.h"

const uint64 powers_of_ten[MAX_WORD_DIGITS + 1] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	UINT64CONST(10000000000000000000),
};

/* A number as written: [-]whole[.fraction] */
typedef struct Decimal
{
	bool is_negative;
	uint64 whole;
	uint64 fraction;
	uint32 whole_digits;
	uint32 fraction_digits;
} Decimal;

static pg_attribute_always_inline bool
read_integer(const char *text, uint32 length, uint64 maximum, int64 *value)
{
	bool is_negative = text[0] == '-';
	uint32 count = length - is_negative;
	uint64 magnitude;

	if (likely(count - 1 < 8))
	{
		uint64 digits = (load_word(text + is_negative) ^ EACH_BYTE('0')) << (64 - 8 * count);

		if (non_digits(digits) != 0)
			return false;
		magnitude = eight_digits(digits);
	}
	else if (count - 1 >= MAX_WORD_DIGITS ||
			 read_digits(text + is_negative, count, &magnitude) != count)
		return false;

	*value = (int64) ((magnitude ^ -(uint64) is_negative) + is_negative);
	return magnitude <= maximum;
}

bool
direct_int2(Converter *converter, const char *text, uint32 length, Datum *value)
{
	int64 number;

	if (!read_integer(text, length, PG_INT16_MAX, &number))
		return false;
	*value = Int16GetDatum(number);
	return true;
}

bool
direct_int4(Converter *converter, const char *text, uint32 length, Datum *value)
{
	int64 number;

	if (!read_integer(text, length, PG_INT32_MAX, &number))
		return false;
	*value = Int32GetDatum(number);
	return true;
}

bool
direct_int8(Converter *converter, const char *text, uint32 length, Datum *value)
{
	int64 number;

	if (!read_integer(text, length, PG_INT64_MAX, &number))
		return false;
	*value = Int64GetDatum(number);
	return true;
}

/* Returns how many bytes the number takes, or 0 if there is none or it is too long. */
static pg_attribute_always_inline uint32
read_decimal(const char *text, uint32 length, Decimal *number)
{
	uint32 used = number->is_negative = length > 0 && text[0] == '-';

	number->whole_digits = read_digits(text + used, length - used, &number->whole);
	used += number->whole_digits;
	number->fraction = number->fraction_digits = 0;
	if (used < length && text[used] == '.')
	{
		number->fraction_digits =
			read_digits(text + used + 1, length - used - 1, &number->fraction);
		used += 1 + number->fraction_digits;
	}

	if (number->whole_digits + number->fraction_digits == 0 ||
		number->whole_digits > MAX_WORD_DIGITS || number->fraction_digits > MAX_WORD_DIGITS)
		return 0;
	return used;
}

static bool
read_exponent(const char *text, uint32 length, int *exponent)
{
	uint32 used = 1 + (text[1] == '-' || text[1] == '+');
	uint64 magnitude;

	if ((text[0] != 'e' && text[0] != 'E') || length <= used || length > used + 3 ||
		read_digits(text + used, length - used, &magnitude) != length - used)
		return false;
	*exponent += text[1] == '-' ? -(int) magnitude : (int) magnitude;
	return true;
}

/*
 * Divides in integers, to a quotient of 62 or 63 bits whose lowest also tells of a remainder.
 * Converting that to a float rounds just as the exact quotient would, and *unit, a power of two,
 * scales it back without error.
 */
static bool
divide_exactly(uint64 mantissa, uint64 divisor, int64 *quotient, double *unit)
{
#ifdef HAVE_INT128
	int shift = 62 + pg_leftmost_one_pos64(divisor) - pg_leftmost_one_pos64(mantissa);
	uint64 unit_bits = (uint64) (DBL_MAX_EXP - 1 - shift) << (DBL_MANT_DIG - 1);
	uint128 dividend = (uint128) mantissa << shift;
	uint64 whole = dividend / divisor;

	*quotient = whole | ((uint128) whole * divisor != dividend);
	memcpy(unit, &unit_bits, sizeof(double));
	return true;
#else
	return false;
#endif
}

/* The result is rounded once, correctly, as strtod and strtof round it. */
static pg_attribute_always_inline bool
read_float(const char *text, uint32 length, bool is_single, double *value)
{
	Decimal number;
	uint32 used = read_decimal(text, length, &number);
	int exponent = -(int) number.fraction_digits;
	uint64 mantissa;
	int64 quotient;
	double unit;

	if (used == 0 || (used < length && !read_exponent(text + used, length - used, &exponent)) ||
		(number.whole_digits + number.fraction_digits >= MAX_WORD_DIGITS && number.whole != 0) ||
		abs(exponent) >= MAX_WORD_DIGITS + (exponent < 0) || FLT_EVAL_METHOD != 0)
		return false;
	mantissa = number.whole * powers_of_ten[number.fraction_digits] + number.fraction;

	/* Where both operands are exact in the type, so is the rounding of their quotient. */
	if (is_single && mantissa <= 1 << FLT_MANT_DIG && exponent <= 0 && exponent >= -10)
		*value = (float) (int64) mantissa / (float) (int64) powers_of_ten[-exponent];
	else if ((!is_single && mantissa <= UINT64CONST(1) << DBL_MANT_DIG) || mantissa == 0)
		*value = exponent <= 0 ? (double) (int64) mantissa / (double) powers_of_ten[-exponent]
							   : (double) (int64) mantissa * (double) powers_of_ten[exponent];
	else if (exponent <= 0 && mantissa < UINT64CONST(1) << 62 &&
			 divide_exactly(mantissa, powers_of_ten[-exponent], &quotient, &unit))
		*value = (is_single ? (float) quotient : (double) quotient) * unit;
	else
		return false;

	*value *= 1 - 2 * number.is_negative;
	return true;
}

bool
direct_float4(Converter *converter, const char *text, uint32 length, Datum *value)
{
	double number;

	if (!read_float(text, length, true, &number))
		return false;
	*value = Float4GetDatum(number);
	return true;
}

bool
direct_float8(Converter *converter, const char *text, uint32 length, Datum *value)
{
	double number;

	if (!read_float(text, length, false, &number))
		return false;
	*value = Float8GetDatum(number);
	return true;
}

/*
 * PostgreSQL exports no quick way to make a numeric. This is its short form on disk, which
 * pg_upgrade relies on never to change: a header, then groups of four decimal digits.
 */
#define SHORT_NUMERIC 0x8000
#define SHORT_NUMERIC_NEGATIVE 0x2000
#define SHORT_NUMERIC_SCALE_SHIFT 7
#define SHORT_NUMERIC_WEIGHT_MASK 0x007F
#define GROUP 10000
#define MAX_NUMERIC_DIGITS 16 /* on either side of the point */

/* Rounds to the scale of a numeric(p,s), and declines a value that does not fit. */
static inline bool
apply_precision(Decimal *number, int32 typmod, uint32 *scale)
{
	uint32 precision = (typmod - VARHDRSZ) >> 16;

	/* A negative scale reads as a large one. */
	*scale = (typmod - VARHDRSZ) & 0x7FF;
	if (*scale > precision || *scale > 63)
		return false;

	if (number->fraction_digits > *scale)
	{
		uint64 unit = powers_of_ten[number->fraction_digits - *scale];

		number->fraction = (number->fraction + unit / 2) / unit;
		number->fraction_digits = *scale;
		if (number->fraction == powers_of_ten[*scale])
			number->fraction = 0, number->whole++;
	}
	return number->whole < powers_of_ten[Min(precision - *scale, MAX_WORD_DIGITS)];
}

/* Splits up to 16 digits into four groups, the most significant in the lowest bits. */
static inline uint64
split_groups(uint64 number)
{
	uint32 high = number / (GROUP * GROUP);
	uint32 low = number % (GROUP * GROUP);

	return high / GROUP | (uint64) (high % GROUP) << 16 | (uint64) (low / GROUP) << 32 |
		   (uint64) (low % GROUP) << 48;
}

static inline void
store_groups(uint16 *destination, uint64 groups)
{
#ifdef WORDS_BIGENDIAN
	for (int i = 0; i < 4; i++)
		destination[i] = groups >> 16 * i;
#else
	memcpy(destination, &groups, sizeof(groups));
#endif
}

bool
direct_numeric(Converter *converter, const char *text, uint32 length, Datum *value)
{
	uint16 *header = (uint16 *) VARDATA(converter->storage);
	Decimal number;
	uint32 scale;
	uint64 whole;
	uint64 fraction;
	int first = 0; /* the groups from first to end, of eight, are stored */
	int end = 0;

	if (length == 0 || read_decimal(text, length, &number) != length)
		return false;
	scale = number.fraction_digits;
	if ((converter->typmod >= 0 && !apply_precision(&number, converter->typmod, &scale)) ||
		number.whole >= powers_of_ten[MAX_NUMERIC_DIGITS] ||
		number.fraction_digits > MAX_NUMERIC_DIGITS)
		return false;

	whole = split_groups(number.whole);
	fraction =
		split_groups(number.fraction * powers_of_ten[MAX_NUMERIC_DIGITS - number.fraction_digits]);

	*header = SHORT_NUMERIC | scale << SHORT_NUMERIC_SCALE_SHIFT;
	if ((whole | fraction) != 0)
	{
		uint64 leading = whole != 0 ? whole : fraction;
		int skipped = pg_rightmost_one_pos64(leading) / 16;

		first = skipped + (whole != 0 ? 0 : 4);
		end =
			pg_leftmost_one_pos64(fraction != 0 ? fraction : whole) / 16 + (fraction != 0 ? 5 : 1);
		store_groups(header + 1, leading >> 16 * skipped);
		store_groups(header + 1 + 4 - skipped, fraction);
		*header |=
			number.is_negative * SHORT_NUMERIC_NEGATIVE | ((3 - first) & SHORT_NUMERIC_WEIGHT_MASK);
	}
	SET_VARSIZE(converter->storage, VARHDRSZ + (1 + end - first) * sizeof(uint16));
	*value = PointerGetDatum(converter->storage);
	return true;
}
