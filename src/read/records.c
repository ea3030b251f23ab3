/*
 * records.c
 *	  A source as a sequence of records: which lines are records, and which records are read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "read/charset.h"
#include "read/content.h"
#include "read/decode.h"
#include "read/fields.h"
#include "read/records.h"
#include "read/recover.h"
#include "read/sqlcmd.h"

/* How far past the footer's length one look ahead goes. */
#define FOOTER_LOOKAHEAD_SIZE (16 * 1024)

void
records_set_delimiter(Records *records, Token delimiter, Spacing spacing)
{
	Syntax syntax = records->window.scanner.syntax;

	syntax.delimiter = delimiter;
	if (!records->settings->trim)
		syntax.spacing = spacing;
	window_set_syntax(&records->window, &syntax);
}

static bool
starts_with(const Record *line, const char *prefix, size_t length)
{
	return line->length >= length && memcmp(line->text, prefix, length) == 0;
}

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
		records_set_delimiter(records, (Token){1, {line.text[4 + quotes]}}, SPACES_ARE_DATA);
	records->has_delimiter = true;
	records->next = position_after(records->next, &line);
}

static void
skip_first_lines(Records *records)
{
	int64 skipped = records->next.line - 1;
	Record line;

	for (; skipped < records->settings->skip_rows; skipped++)
	{
		records->window.keep_from = records->next.offset;
		if (window_line(&records->window, records->next.offset, &line) != SCAN_OK)
			break;
		records->next = position_after(records->next, &line);
	}
}

Records *
records_open(Source *source, const Settings *settings)
{
	Records *records = palloc0(sizeof(Records));
	const Token *terminator = &settings->syntax.terminator;
	Source *content = content_open(source, settings->options);

	records->settings = settings;
	records->source = source;
	records->next.line = 1;
	records->stop_at = NO_LIMIT;
	records->has_delimiter = settings->has_delimiter;
	records->name = option_string(settings->options, OPT_SOURCE_NAME,
								  source->kind == SOURCE_FILE ? source->name : NULL);
	records->rejects = (Rejects){settings, CurrentMemoryContext, records->name};
	records->record_context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse record", ALLOCSET_DEFAULT_SIZES);
	if (source->kind == SOURCE_TEXT && !charset_needs_conversion())
		records->usable_until = NO_LIMIT;

	for (const char *blank = " \t\r\n"; *blank; blank++)
		records->needs_look[(unsigned char) *blank] = true;
	records->needs_look[(unsigned char) terminator->bytes[0]] = true;
	records->needs_look[(unsigned char) settings->comment.bytes[0]] = true;

	window_open(&records->window,
				settings->encoding ? decode_source(content, settings->encoding) : content,
				&settings->syntax);
	window_init_record(&records->window, &records->record);

	if (memcmp(window_peek(&records->window, 0), UTF8_BOM, strlen(UTF8_BOM)) == 0)
		records->next.offset = strlen(UTF8_BOM);
	if (settings->dialect == DIALECT_CSV)
		read_separator_line(records);
	skip_first_lines(records);
	if (settings->dialect == DIALECT_SQLCMD)
		sqlcmd_open(records);
	return records;
}

static bool
is_blank(const Records *records, const Record *line)
{
	bool tab_is_blank = records->window.scanner.syntax.delimiter.bytes[0] != '\t';

	for (size_t i = 0; i < line->length; i++)
	{
		char c = line->text[i];

		if (c != ' ' && c != '\r' && c != '\n' && (c != '\t' || !tab_is_blank))
			return false;
	}
	return true;
}

/* Finds out whether a record follows a run of blank lines, looking once for the whole run. */
static bool
blank_line_counts(Records *records, Position position)
{
	if (records->blank_lines != BLANKS_COUNT_BETWEEN_RECORDS)
		return records->blank_lines == BLANKS_COUNT;
	if (position.offset >= records->blanks_count_until && !records->has_only_blanks_left)
	{
		Position ahead = position;
		Record record;

		window_init_record(&records->window, &record);
		records->blank_lines = BLANKS_ARE_SKIPPED;
		records->has_only_blanks_left = records_scan(records, &ahead, &record) == SCAN_END;
		records->blanks_count_until =
			records->has_only_blanks_left ? position.offset : ahead.offset;
		records->blank_lines = BLANKS_COUNT_BETWEEN_RECORDS;
		pfree(record.fields);
	}
	return position.offset < records->blanks_count_until;
}

/* Moves a position past the lines that are no records. */
static void
skip_other_lines(Records *records, Position *position)
{
	const Token *comment = &records->settings->comment;
	Window *window = &records->window;
	Record line;

	while (window_line(window, position->offset, &line) == SCAN_OK)
	{
		if (is_blank(records, &line)
				? blank_line_counts(records, *position)
				: !(comment->length > 0 && starts_with(&line, comment->bytes, comment->length)) &&
					  !(records->sqlcmd && sqlcmd_takes_line(records, *position, &line)))
			break;

		*position = position_after(*position, &line);
		if (position == &records->position)
			window->keep_from = position->offset;
		CHECK_FOR_INTERRUPTS();
	}
}

/* Scans the first record at or after a position, and moves the position to its start. */
inline ScanResult
records_scan(Records *records, Position *position, Record *record)
{
	unsigned char first = *window_peek(&records->window, position->offset);

	if (unlikely(records->needs_look[first]))
		skip_other_lines(records, position);
	return window_record(&records->window, position->offset, record);
}

/* Describes a scan's fault. */
static void
scan_fault(const Records *records, ScanResult result, const Record *record, Fault *fault)
{
	if (result == SCAN_STRAY_QUOTE)
		fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
				  record->inner_lines > 0 || records->settings->syntax.keep_stray_quotes
					  ? "The field's opening quote may lack its partner. If the file does not "
						"quote its fields, set the option \"quote\" to \"\"."
					  : "Double the quotes inside the field, or set the option \"stray_quotes\" "
						"to \"keep\" or \"escape\" to the character before them.",
				  "stray quote inside a quoted field");
	else if (result == SCAN_UNCLOSED_QUOTE)
		fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
				  "Close the quote. If the file does not quote its fields, set the option "
				  "\"quote\" to \"\".",
				  "unclosed quote");
	else
		fault_set(fault, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
				  "Look for an unclosed quote, and check the option \"row_terminator\".",
				  result == SCAN_NEEDS_DATA ? "record is longer than %d MB"
											: "record has more than %d fields",
				  result == SCAN_NEEDS_DATA ? MAX_RECORD_MEGABYTES : MAX_RECORD_FIELDS);
	fault->field = record->count;
}

/*
 * Reads the first record at or after a position, and moves the position to its start. Returns
 * false at the end. A bad record comes as its first line with no fields, and with a fault.
 */
bool
records_sample(Records *records, Position *position, Record *record, Fault *fault)
{
	ScanResult result = records_scan(records, position, record);
	Record line;

	CHECK_FOR_INTERRUPTS();
	if (result == SCAN_END)
		return false;
	if (result == SCAN_OK && fields_prepare(records, record, fault))
		return true;

	if (result != SCAN_OK)
		scan_fault(records, result, record, fault);
	fault->line = position->line;
	fault->source = records->name;
	if (window_line(&records->window, position->offset, &line) != SCAN_OK)
		fault_raise(fault);
	*record = (Record){record->fields, record->capacity, 0, line.text, line.length,
					   line.size,	   line.inner_lines};
	return true;
}

/* Reads what would be a record at an offset, if it is sound and in the window, which stays put. */
bool
records_peek(Records *records, int64 offset, Record *record)
{
	const Window *window = &records->window;
	Fault ignored;

	window_widen_record(record, records->record.capacity);
	return scanner_record(&window->scanner, offset - window->start, record) == SCAN_OK &&
		   fields_prepare(records, record, &ignored);
}

/* Passes over the first record. Where that would end can't be told from a damaged one. */
void
records_skip_header(Records *records)
{
	ScanResult result = records_scan(records, &records->next, &records->record);
	Fault fault;

	if (result == SCAN_OK)
		records->next = position_after(records->next, &records->record);
	else if (result != SCAN_END)
	{
		scan_fault(records, result, &records->record, &fault);
		fault.line = records->next.line;
		fault.source = records->name;
		fault_raise(&fault);
	}
}

/* Looks ahead to tell whether the next record is one of those that skip_footer drops. */
static bool
at_footer(Records *records)
{
	int64 footer = records->settings->skip_footer;
	Record *record = &records->record;
	Position position = records->next;
	List *starts = NIL;
	ScanResult result;

	while ((result = records_scan(records, &position, record)) != SCAN_END)
	{
		int64 distance = position.offset - records->next.offset;
		Record line;

		CHECK_FOR_INTERRUPTS();
		starts = lappend_int(starts, distance);
		if (list_length(starts) > footer &&
			list_nth_int(starts, list_length(starts) - footer - 1) > FOOTER_LOOKAHEAD_SIZE)
			break;

		/* A footer is free text, so it need not scan as a record. */
		if (result == SCAN_OK && record->count >= records->window.scanner.syntax.fixed_width)
			position = position_after(position, record);
		else if (window_line(&records->window, position.offset, &line) == SCAN_OK)
			position = position_after(position, &line);
		else
			return false;
	}

	if (list_length(starts) <= footer)
		return true;
	records->body_until =
		records->next.offset + list_nth_int(starts, list_length(starts) - footer - 1) + 1;
	return false;
}

/* Raises the current record's fault, or counts it and moves on. */
static void
reject_record(Records *records, ScanResult result, Fault *fault)
{
	Record *record = &records->record;

	fault->line = records->position.line;
	fault->source = records->name;
	if (fault->column == NULL && records->field_names != NULL && fault->field > 0 &&
		fault->field <= records->width)
		fault->column = records->field_names[fault->field - 1];

	if (!records->settings->is_tolerant || !recover_extent(records, result))
		fault_raise(fault);
	records->next = position_after(records->position, record);
	rejects_add(&records->rejects, fault, record->text, record->length);
}

void
records_reject(Records *records, Fault *fault)
{
	reject_record(records, SCAN_OK, fault);
}

/* Moves to the next good record, and leaves the record's memory context current. */
bool
records_next(Records *records)
{
	const Settings *settings = records->settings;
	Record *record = &records->record;

	MemoryContextSwitchTo(records->record_context);
	while (records->count < settings->max_rows && records->next.offset < records->stop_at &&
		   !records->is_finished)
	{
		ScanResult result;
		Fault fault;

		CHECK_FOR_INTERRUPTS();
		if (!records->record_context->isReset)
			MemoryContextReset(records->record_context);

		records->position = records->next;
		records->window.keep_from = records->next.offset;
		if (settings->skip_footer > 0 && records->next.offset >= records->body_until &&
			at_footer(records))
			break;

		result = records_scan(records, &records->position, record);
		if (result == SCAN_END)
		{
			if (records->sqlcmd != NULL)
				sqlcmd_check_count(records);
			break;
		}

		records->count++;
		records->lacks_line_end = record->size == record->length;
		records->next = position_after(records->position, record);
		if (result != SCAN_OK)
			scan_fault(records, result, record, &fault);
		else if (fields_are_ready(records, record) || fields_prepare(records, record, &fault))
		{
			records->last_width = record->count;
			return true;
		}
		reject_record(records, result, &fault);
	}
	if (!records->is_finished && records->count == settings->max_rows)
	{
		Position position = records->next;

		records->has_unread = !(settings->skip_footer > 0 && at_footer(records)) &&
							  records_scan(records, &position, record) != SCAN_END;
	}
	source_check_unchanged(records->source);
	records->is_finished = true;
	return false;
}

/* Judges and reports the bad records, when no more will be read. */
void
records_finish(Records *records)
{
	if (records->is_finished)
		rejects_check_share(&records->rejects, records->count);
	if (!records->is_quiet)
		rejects_warn(&records->rejects);
}

/* Tells how many fields a record should have and, unless "fields" is NULL, what they fill. */
void
records_expect(Records *records, int width, const ExpectedField *fields)
{
	records->width = width;
}

void
records_send_rejects(Records *records, RejectSink *sink, void *argument)
{
	records->rejects.sink = sink;
	records->rejects.sink_argument = argument;
}

/* Returns the setting that it replaces. */
bool
records_set_quiet(Records *records, bool is_quiet)
{
	bool was_quiet = records->is_quiet;

	records->is_quiet = is_quiet;
	return was_quiet;
}

/* For ereport or an error context callback. Line 0 stands for the source as a whole. */
int
records_errcontext(const Records *records, int64 line)
{
	return fault_errcontext(&(Fault){.line = line, .source = records->name});
}

/* For a table. A source that has no name is called by its kind. */
const char *
records_source_name(const Records *records)
{
	return records->name != NULL ? records->name : records->source->name;
}

/* The first byte of the delimiter in use. */
char
records_delimiter(const Records *records)
{
	return records->window.scanner.syntax.delimiter.bytes[0];
}

/* Whether the source may have been cut inside its last record. A text value is taken as whole. */
bool
records_lack_line_end(const Records *records)
{
	return records->lacks_line_end && records->source->kind != SOURCE_TEXT;
}

/* Whether the option max_rows stopped the reading before the last record. */
bool
records_left_unread(const Records *records)
{
	return records->has_unread;
}

/* The value of the option "dialect" that the next lines call for, or NULL. */
const char *
records_guess_dialect(Records *records)
{
	Record header;
	Record rule;

	if (window_line(&records->window, records->next.offset, &header) == SCAN_OK &&
		window_line(&records->window, records->next.offset + header.size, &rule) == SCAN_OK &&
		rule.length >= header.length && sqlcmd_is_rule(&rule))
		return "sqlcmd";
	return NULL;
}

/* Goes on from a position that was seen while looking ahead. */
void
records_move_to(Records *records, Position position)
{
	Assert(position.offset >= records->window.start);
	records->next = position;
}
