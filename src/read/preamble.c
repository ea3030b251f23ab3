/*
 * preamble.c
 *	  What comes before a source's header or first record, and mistakes that show there.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "read/decode.h"
#include "read/format.h"
#include "read/header.h"
#include "read/lines.h"
#include "read/preamble.h"
#include "read/repeats.h"

/* Excel takes a first line of sep=; or "sep=;" to name the delimiter. */
static void
read_separator_line(Records *records)
{
	const char *text = window_peek(&records->window, records->next.offset);
	int quotes = text[0] == '"';
	Record line;

	if (pg_strncasecmp(text + quotes, "sep=", 4) != 0 ||
		window_line(&records->window, records->next.offset, &line) != SCAN_OK ||
		line.length != 5 + 2 * quotes || line.text[4 + quotes] == '"' ||
		IS_HIGHBIT_SET(line.text[4 + quotes]))
		return;

	if (!records->has_delimiter)
		lines_set_delimiter(records, (Token){1, {line.text[4 + quotes]}}, SPACES_ARE_DATA);
	records->has_delimiter = true;
	records->next = position_after(records->next, &line);
}

static bool
holds_line_break(const char *text, size_t length)
{
	return memchr(text, '\n', length) != NULL || memchr(text, '\r', length) != NULL;
}

static bool
has_only_quoted_breaks(Records *records)
{
	Record *record = &records->record;

	if (records->settings->syntax.quote == NO_BYTE ||
		window_record(&records->window, records->next.offset, record) != SCAN_OK)
		return false;
	for (const Field *field = record->fields; field < record->fields + record->count; field++)
		if (!(field->flags & FIELD_QUOTED) && holds_line_break(field->data, field->length))
			return false;
	return true;
}

/* Under a wrong terminator the whole file is one line, to be skipped or to end up in one field. */
static void
check_terminator(Records *records)
{
	const Token *terminator = &records->settings->syntax.terminator;
	char last = terminator->bytes[terminator->length - 1];
	const char *problem;
	Record line;
	Fault fault;

	if (window_line(&records->window, records->next.offset, &line) != SCAN_OK)
		return;

	if (line.size == line.length || line.text[line.size - 1] != last)
	{
		if (!holds_line_break(line.text, line.length) || has_only_quoted_breaks(records))
			return;
		problem = "the file has line breaks, but the row terminator is nowhere in it";
	}
	else if (last != '\n' && holds_line_break(line.text + line.size, 1) &&
			 window_line(&records->window, records->next.offset + line.size, &line) == SCAN_OK &&
			 line.length > 0 && holds_line_break(line.text, 1) && !lines_is_blank(records, &line))
		problem = "a line break follows the row terminator";
	else
		return;

	fault_set(&fault, ERRCODE_BAD_COPY_FILE_FORMAT,
			  "Set the option \"row_terminator\" to all that ends a line in the file. A final \\n "
			  "matches both LF and CRLF.",
			  "%s", problem);
	fault_raise(records_place_fault(records, records->next.line, &fault));
}

/* Below the titles, a line with too few fields may be part of a row whose rest is not skipped. */
static void
note_skipped_width(Records *records, const Record *line)
{
	SkippedLines *skipped = &records->skipped;
	Record *record = &records->record;

	if (lines_is_blank(records, line) ||
		window_record(&records->window, records->next.offset, record) != SCAN_OK)
		return;
	if (skipped->is_past_titles && (skipped->narrowest == 0 || record->count < skipped->narrowest))
	{
		skipped->narrowest = record->count;
		skipped->narrowest_line = records->next.line;
	}
	skipped->is_past_titles |= record->count > 1;
}

/* Passes over a line or, for FIRSTROW, over a row. A title need not scan as one. */
static bool
skip_line(Records *records, bool is_last)
{
	const Settings *settings = records->settings;
	Window *window = &records->window;
	Record line;

	CHECK_FOR_INTERRUPTS();
	window->keep_from = records->next.offset;
	if (settings->options->skips_whole_rows && settings->syntax.quote != NO_BYTE &&
		window_record(window, records->next.offset, &records->record) == SCAN_OK)
		line = records->record;
	else if (window_line(window, records->next.offset, &line) != SCAN_OK)
		return false;

	if (is_last && settings->has_lines)
		repeats_remember_line(records, &line);
	if (settings->options->skips_whole_rows && settings->format == &bcp_format)
		note_skipped_width(records, &line);
	records_pass(records, records->next, &line);
	return true;
}

void
preamble_read(Records *records)
{
	const Settings *settings = records->settings;
	const Token *mark = &settings->byte_order_mark;

	if (memcmp(window_peek(&records->window, 0), mark->bytes, mark->length) == 0)
		records->next.offset = mark->length;
	if (settings->has_lines && settings->syntax.terminator.length > 0)
		check_terminator(records);
	if (settings->format->is_like_csv)
		read_separator_line(records);

	if (settings->skip_rows > 0)
		preamble_refuse_path(records, true);
	for (int64 skipped = records->next.line - 1; skipped < settings->skip_rows; skipped++)
		if (!skip_line(records, skipped == settings->skip_rows - 1))
			break;
}

/* Call this once the width of the records is known. */
void
preamble_check_width(const Records *records)
{
	const SkippedLines *skipped = &records->skipped;

	if (skipped->narrowest > 0 && skipped->narrowest < records->width)
		ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
				errmsg("FIRSTROW is ambiguous, because line %lld is not one whole row",
					   (long long) skipped->narrowest_line),
				errhint("Give the number of lines to pass over as SKIP_ROWS instead."),
				records_errcontext(records, skipped->narrowest_line));
}

static bool
has_suffix_of_data_file(const char *text)
{
	static const char *const suffixes[] = {"csv", "tsv", "psv", "txt", "dat",
										   "bcp", "gz",	 "zst", "zip", "xlsx"};
	const char *point = strrchr(text, '.');

	for (int i = 0; point != NULL && i < lengthof(suffixes); i++)
		if (pg_strcasecmp(point + 1, suffixes[i]) == 0)
			return true;
	return false;
}

/* On Unix or on Windows, since a script may come from either. */
static bool
is_absolute_anywhere(const char *text)
{
	if (isalpha((unsigned char) text[0]) && text[1] == ':')
		text += 2;
	return strspn(text, "/\\") > 0 && isalnum((unsigned char) text[strspn(text, "/\\")]);
}

/*
 * A path that is passed without csv_file is taken for the CSV itself. That would load nothing if
 * the only line is dropped, and else perhaps the path.
 */
void
preamble_refuse_path(const Records *records, bool is_dropped)
{
	const Source *source = records->source;
	char *text;

	if (source->kind != SOURCE_TEXT || source->bytes == NULL || source->size > MAXPGPATH ||
		holds_line_break(source->bytes, source->size))
		return;

	text = pnstrdup(source->bytes, source->size);
	if (strpbrk(text, DELIMITERS "\"") == NULL &&
		(has_suffix_of_data_file(text) || (is_dropped && is_absolute_anywhere(text))))
		ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
				errmsg("the source is the text \"%s\", and not the file of that name",
					   fault_text(records->settings, text, source->size)),
				errhint("To read a file on the server, pass csv_file('path'). If the text is the "
						"data, end it with a line break."));
}
