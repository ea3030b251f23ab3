/*
 * layout.c
 *	  Guessing a file's dialect, delimiter and header, with no columns to go by.
 */
#include "postgres.h"

#include "read/header.h"
#include "read/sqlcmd.h"
#include "sniff/sniff.h"

/* The usual width of the sampled records under one delimiter. */
typedef struct Regularity
{
	int width;
	int records; /* that have it */
	int sampled;
	bool is_spaced;
} Regularity;

bool
sniff_is_sqlcmd(Records *records)
{
	Record header;
	Record rule;

	return window_line(&records->window, records->next.offset, &header) == SCAN_OK &&
		   window_line(&records->window, records->next.offset + header.size, &rule) == SCAN_OK &&
		   rule.length >= header.length && sqlcmd_is_rule(&rule);
}

static Regularity
measure(Records *records, Record *record)
{
	Position position = records->next;
	Regularity result = {.width = 1};
	bool is_first = true;
	int widths[SAMPLE_LINES];
	Fault fault;

	while (records_sample(records, &position, record, &fault) &&
		   records_in_sample(records, position))
	{
		int same = 0;

		widths[result.sampled++] = record->count;
		for (int i = 0; i < result.sampled; i++)
			same += widths[i] == record->count;
		if (record->count > 1 && same >= result.records)
			result.width = record->count, result.records = same;
		if (is_first && record_filled_width(record) > 1)
			result.is_spaced = header_is_spaced(record), is_first = false;
		position = position_after(position, record);
	}

	/* Most lines would be titles; more likely a few values hold the character. */
	if (result.records * 2 < result.sampled && result.records < 2)
		result = (Regularity){.width = 1};
	return result;
}

/* Commas are common inside values, so on a tie another delimiter is the likelier. */
static int
choose_delimiter(Records *records, Options *options, Record *record)
{
	Regularity best = {.width = 1};
	int chosen = 0;

	for (int i = 0; header_try_delimiter(records, i); i++)
	{
		Regularity found = measure(records, record);

		/* A quote after the space opens a field only if the space is trimmed. */
		if (found.is_spaced && !records->has_delimiter)
		{
			records_set_delimiter(records, (Token){1, {DELIMITERS[i]}}, SPACES_BEFORE_FIELDS);
			found = measure(records, record);
			found.is_spaced = true;
		}
		if (found.records > 0 && found.records >= best.records)
			best = found, chosen = i;
	}

	if (!records->has_delimiter)
	{
		bool trims = best.is_spaced && !option_given(options, OPT_TRIM);

		records_set_delimiter(records, (Token){1, {DELIMITERS[chosen]}},
							  trims ? SPACES_BEFORE_FIELDS : SPACES_ARE_DATA);
		option_set_string(options, OPT_DELIMITER, pnstrdup(&DELIMITERS[chosen], 1));
		if (trims)
			option_set_json(options, OPT_TRIM, "true");
	}
	return best.width;
}

static bool
is_title(const Record *record, int width)
{
	return record->count != width || (width > 1 && record_filled_width(record) <= 1);
}

/* Names are words. A field of digits and punctuation alone is a value. */
static bool
could_be_header(const Record *record)
{
	for (const Field *field = record->fields; field < record->fields + record->count; field++)
	{
		const char *text = pnstrdup(field->data, field->length);

		if (strpbrk(text, "0123456789") != NULL && text[strspn(text, "0123456789 +-.,:/")] == '\0')
			return false;
	}
	return true;
}

int
sniff_layout(Records *records, Options *options, Names **header)
{
	const Settings *settings = records->settings;
	Position position = records->next;
	bool has_titles = false;
	Record record;
	Fault fault;
	int width;

	window_init_record(&records->window, &record);
	width = choose_delimiter(records, options, &record);
	*header = NULL;

	for (;; has_titles = true, position = position_after(position, &record))
	{
		if (!records_sample(records, &position, &record, &fault))
		{
			option_set_json(options, OPT_HEADER, "false");
			return has_titles ? width : 0;
		}
		if (record.count == 0 && fault.sqlerrcode != ERRCODE_BAD_COPY_FILE_FORMAT)
			fault_raise(&fault);
		if (!is_title(&record, width) || !records_in_sample(records, position))
			break;
	}

	if (settings->header == HEADER_NONE || (!option_given(options, OPT_HEADER) &&
											records->sqlcmd == NULL && !could_be_header(&record)))
	{
		option_set_json(options, OPT_HEADER, "false");
		return width;
	}

	if (!option_given(options, OPT_HEADER))
		option_set_json(options, OPT_HEADER, "true");
	if (has_titles)
		option_set_json(options, OPT_SKIP_ROWS, psprintf(INT64_FORMAT, position.line - 1));
	*header = header_names(&record);
	records->next = position_after(position, &record);
	return width;
}
