/*
 * types.c
 *	  Guessing the columns' types, and the options that their spelling needs.
 *
 * A guess is a ladder of ever wider types under one spelling. Each column climbs every ladder as
 * far as its values force it to, by the converters that a load will use.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/datetime.h"

#include "convert/convert.h"
#include "convert/iso_rewrite.h"
#include "sniff/sniff.h"

#define RUNGS 3

/* A longer value is text, and trying every type on it could take minutes. */
#define MAX_TYPED_LENGTH 1000

typedef enum GuessId
{
	NUMBER_AS_GIVEN,
	NUMBER_POINT,
	NUMBER_POINT_GROUPED,
	NUMBER_COMMA,
	NUMBER_COMMA_GROUPED,
	DATE_AS_GIVEN,
	DATE_DMY,
	DATE_MDY,
	GUESS_BOOLEAN,
	GUESS_UUID,
	GUESS_TIME,
	NUM_GUESSES
} GuessId;

/* The lowest rung on which a text is at home, or RUNGS if it only happens to convert. */
typedef int LowestRung(const char *text, const Spelling *spelling);

static LowestRung number_rung, date_rung, boolean_rung, uuid_rung, time_rung;

#define NUMBERS                                                                                    \
	number_rung,                                                                                   \
	{                                                                                              \
		INT4OID, INT8OID, NUMERICOID                                                               \
	}
#define DATES                                                                                      \
	date_rung,                                                                                     \
	{                                                                                              \
		DATEOID, TIMESTAMPOID, TIMESTAMPTZOID                                                      \
	}

static const struct Guess
{
	LowestRung *lowest_rung;
	Oid types[RUNGS];
	const char *decimal_separator;
	const char *thousands_separator;
	const char *date_order;
} guesses[NUM_GUESSES] = {
	[NUMBER_AS_GIVEN] = {NUMBERS},
	[NUMBER_POINT] = {NUMBERS, "."},
	[NUMBER_POINT_GROUPED] = {NUMBERS, ".", ","},
	[NUMBER_COMMA] = {NUMBERS, ","},
	[NUMBER_COMMA_GROUPED] = {NUMBERS, ",", "."},
	[DATE_AS_GIVEN] = {DATES},
	[DATE_DMY] = {DATES, .date_order = "dmy"},
	[DATE_MDY] = {DATES, .date_order = "mdy"},
	[GUESS_BOOLEAN] = {boolean_rung, {BOOLOID}},
	[GUESS_UUID] = {uuid_rung, {UUIDOID}},
	[GUESS_TIME] = {time_rung, {TIMEOID}},
};

/* The first two are no country's code and no one's name, so they are NULL in text too. */
static const char *const null_words[] = {"NULL", "\\N", "null", "NA", "N/A", "#N/A"};
#define SURE_NULL_WORDS 0x3

typedef struct ColumnGuess
{
	uint8 rungs[NUM_GUESSES];
	int null_words; /* a bit for each that was seen */
	bool has_values;
	bool is_text;
} ColumnGuess;

typedef struct Sniffer
{
	Converter converters[NUM_GUESSES][RUNGS];
	int width;
	ColumnGuess *columns;
} Sniffer;

/* Codes such as 00731, +49301234 and 12E3 would not survive as numbers. */
static int
number_rung(const char *text, const Spelling *spelling)
{
	const char *digits = text + (text[0] == '-');
	bool has_point = strstr(text, spelling->decimal_separator) != NULL;

	if (text[0] == '+' || (digits[0] == '0' && isdigit((unsigned char) digits[1])) ||
		strpbrk(text, "0123456789") == NULL || strpbrk(text, "_xXoObB") != NULL ||
		(strpbrk(text, "eE") != NULL && !has_point && strpbrk(digits, "+-") == NULL))
		return RUNGS;
	return has_point ? 2 : 0;
}

static int
date_rung(const char *text, const Spelling *spelling)
{
	const char *time = strchr(text, ':');
	char iso[MAXDATELEN + ISO_GROWTH];
	char *end;

	if (strlen(text) > MAXDATELEN || strpbrk(text, "-/. ") == NULL ||
		(spelling->date_format.pattern == NULL && spelling->timestamp_format.pattern == NULL &&
		 iso_rewrite(text, spelling->date_order, iso, &end) != ISO_REWRITTEN))
		return RUNGS;

	/* Version numbers read as dates with short years. */
	if (time == NULL)
		return strchr(text, '.') != NULL && strlen(strrchr(text, '.')) <= 3 && strlen(text) <= 8
				   ? RUNGS
				   : 0;
	return strpbrk(time, "+-ZTU") != NULL ? 2 : 1;
}

static int
boolean_rung(const char *text, const Spelling *spelling)
{
	return pg_strcasecmp(text, "true") == 0 || pg_strcasecmp(text, "false") == 0 ||
				   strcmp(text, "t") == 0 || strcmp(text, "f") == 0
			   ? 0
			   : RUNGS;
}

static int
uuid_rung(const char *text, const Spelling *spelling)
{
	return strchr(text, '-') != NULL ? 0 : RUNGS;
}

static int
time_rung(const char *text, const Spelling *spelling)
{
	size_t hour_digits = strspn(text, "0123456789");

	return hour_digits > 0 && text[hour_digits] == ':' && strchr(text + hour_digits + 1, ':')
			   ? 0
			   : RUNGS;
}

/* Does nothing if the options already settle what the guess is about. */
static void
apply_guess(GuessId id, Options *options)
{
	const struct Guess *guess = &guesses[id];

	if (guess->decimal_separator != NULL
			? option_given(options, OPT_DECIMAL_SEPARATOR) ||
				  option_given(options, OPT_THOUSANDS_SEPARATOR)
			: guess->date_order && option_given(options, OPT_DATE_ORDER))
		return;

	if (guess->decimal_separator != NULL)
		option_set_string(options, OPT_DECIMAL_SEPARATOR, guess->decimal_separator);
	if (guess->thousands_separator != NULL)
		option_set_string(options, OPT_THOUSANDS_SEPARATOR, guess->thousands_separator);
	if (guess->date_order != NULL)
		option_set_string(options, OPT_DATE_ORDER, guess->date_order);
}

static void
prepare_guess(Sniffer *sniffer, GuessId id, const Records *records, const Options *given)
{
	Options *options = memcpy(palloc(sizeof(Options)), given, sizeof(Options));
	Settings *settings;
	Spelling *spelling;

	apply_guess(id, options);
	settings = settings_create(options, true);
	settings->is_tolerant = true;
	spelling = spelling_create(settings, records->window.scanner.syntax.delimiter.bytes[0]);
	for (int rung = 0; rung < RUNGS && OidIsValid(guesses[id].types[rung]); rung++)
		converter_init(&sniffer->converters[id][rung], guesses[id].types[rung], -1, spelling);
}

static int
climb(Converter *converters, GuessId id, int rung, const Field *field, const char *text)
{
	rung = Max(rung, guesses[id].lowest_rung(text, converters->spelling));
	for (; rung < RUNGS && OidIsValid(guesses[id].types[rung]); rung++)
	{
		Converter *converter = &converters[rung];
		Datum value;
		bool is_null;
		Fault fault;

		if (converter->attempt(converter, field->data, field->length, &value) ||
			convert_declined(converter, *field, &value, &is_null, &fault))
			return rung;
	}
	return RUNGS;
}

static void
see_field(Sniffer *sniffer, ColumnGuess *column, Field field, bool finds_null_words)
{
	const char *text;
	Datum ignored;

	field_trim(&field);
	if (field.length == 0 || (column->is_text && field.length > strlen("NULL")))
		return;

	if (field.length > MAX_TYPED_LENGTH)
	{
		column->has_values = column->is_text = true;
		memset(column->rungs, RUNGS, NUM_GUESSES);
		return;
	}

	/* A small whole number is at home on every rung of the numbers, and nowhere else. */
	if ((field.data[0] != '0' || field.length == 1) &&
		convert_short_integer(sniffer->converters[NUMBER_AS_GIVEN], &field, &ignored))
	{
		column->has_values = true;
		memset(&column->rungs[DATE_AS_GIVEN], RUNGS, NUM_GUESSES - DATE_AS_GIVEN);
		return;
	}

	text = pnstrdup(field.data, field.length);
	for (int i = 0; finds_null_words && !(field.flags & FIELD_QUOTED) && i < lengthof(null_words);
		 i++)
	{
		if (strcmp(text, null_words[i]) == 0)
		{
			column->null_words |= 1 << i;
			return;
		}
	}

	column->has_values = column->is_text = true;
	for (GuessId id = 0; id < NUM_GUESSES; id++)
	{
		if (column->rungs[id] < RUNGS)
			column->rungs[id] = climb(sniffer->converters[id], id, column->rungs[id], &field, text);
		column->is_text &= column->rungs[id] == RUNGS;
	}
}

static int
columns_read_by(const Sniffer *sniffer, GuessId id)
{
	int count = 0;

	for (int i = 0; i < sniffer->width; i++)
		count += sniffer->columns[i].rungs[id] < RUNGS;
	return count;
}

static GuessId
better_of(const Sniffer *sniffer, GuessId plain, GuessId other)
{
	return columns_read_by(sniffer, other) > columns_read_by(sniffer, plain) ? other : plain;
}

/* Where two rival spellings read as many columns, the file is ambiguous and they stay text. */
static GuessId
choose_spelling(const Sniffer *sniffer, GuessId as_given, GuessId one, GuessId other)
{
	if (columns_read_by(sniffer, one) == columns_read_by(sniffer, other))
		return as_given;
	return better_of(sniffer, as_given, better_of(sniffer, one, other));
}

static Oid
column_type(const ColumnGuess *column, GuessId numbers, GuessId dates)
{
	const GuessId in_play[] = {numbers, dates, GUESS_BOOLEAN, GUESS_UUID, GUESS_TIME};

	if (!column->has_values)
		return column->null_words != 0 ? TEXTOID : InvalidOid;
	for (int i = 0; i < lengthof(in_play); i++)
		if (column->rungs[in_play[i]] < RUNGS)
			return guesses[in_play[i]].types[column->rungs[in_play[i]]];
	return TEXTOID;
}

/* A word is proposed as NULL if a typed column needs that, and no text would be lost by it. */
static void
settle_null_words(const Sniffer *sniffer, Oid *types, Options *options)
{
	int needed = 0;
	int in_text = 0;
	List *spellings = list_make1("");

	for (int i = 0; i < sniffer->width; i++)
	{
		if (types[i] != TEXTOID)
			needed |= sniffer->columns[i].null_words;
		else if (sniffer->columns[i].has_values)
			in_text |= sniffer->columns[i].null_words & ~SURE_NULL_WORDS;
	}
	for (int i = 0; i < sniffer->width; i++)
		if (sniffer->columns[i].null_words & in_text)
			types[i] = TEXTOID;

	for (int i = 0; i < lengthof(null_words); i++)
		if (needed & ~in_text & (1 << i))
			spellings = lappend(spellings, unconstify(char *, null_words[i]));
	if (list_length(spellings) > 1)
		option_set_strings(options, OPT_NULL, spellings);
}

static void
see_records(Sniffer *sniffer, Records *records, bool finds_null_words)
{
	MemoryContext caller = CurrentMemoryContext;
	const Record *record = &records->record;

	records->width = sniffer->width;
	while (records_next(records))
		for (int i = 0; record->count >= sniffer->width && i < sniffer->width; i++)
			if (!field_is_null(records->settings, &record->fields[i]))
				see_field(sniffer, &sniffer->columns[i], record->fields[i], finds_null_words);
	MemoryContextSwitchTo(caller);
}

Oid *
sniff_types(Records *records, int width, Options *options)
{
	Sniffer *sniffer = palloc0(sizeof(Sniffer));
	Oid *types = palloc(width * sizeof(Oid));
	GuessId numbers;
	GuessId dates;

	sniffer->width = width;
	sniffer->columns = palloc0(width * sizeof(ColumnGuess));
	for (GuessId id = 0; id < NUM_GUESSES; id++)
		prepare_guess(sniffer, id, records, options);
	see_records(sniffer, records, !option_given(options, OPT_NULL) && records->sqlcmd == NULL);

	numbers = choose_spelling(sniffer, NUMBER_AS_GIVEN,
							  better_of(sniffer, NUMBER_POINT, NUMBER_POINT_GROUPED),
							  better_of(sniffer, NUMBER_COMMA, NUMBER_COMMA_GROUPED));
	dates = choose_spelling(sniffer, DATE_AS_GIVEN, DATE_DMY, DATE_MDY);
	apply_guess(numbers, options);
	apply_guess(dates, options);

	for (int i = 0; i < width; i++)
		types[i] = column_type(&sniffer->columns[i], numbers, dates);
	settle_null_words(sniffer, types, options);
	return types;
}
