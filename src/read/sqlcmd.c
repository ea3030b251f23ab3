/*
 * sqlcmd.c
 *	  What sqlcmd prints around and between the values of a result.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "read/sqlcmd.h"

typedef struct SqlcmdLayout
{
	int64 rule_offset; /* or -1 */
	char *rule;
	List *widths; /* of the columns, in characters, if the output is padded */
	Token separator;
	Position footer; /* line 0 until it is seen */
	int64 stated_count;
} SqlcmdLayout;

/* The first run of other bytes than dashes. */
static Token
rule_separator(const Record *line)
{
	Token separator = {0};
	size_t i = 0;

	while (i < line->length && line->text[i] == '-')
		i++;
	while (i < line->length && line->text[i] != '-' && separator.length < MAX_TOKEN_LENGTH)
		separator.bytes[separator.length++] = line->text[i++];
	return separator;
}

/* The lengths of the runs of dashes, or NIL if the line is not a rule. */
static List *
rule_widths(const Record *line)
{
	Token separator = rule_separator(line);
	const char *text = line->text;
	const char *end = text + line->length;
	List *widths = NIL;

	if (isalnum((unsigned char) separator.bytes[0]) ||
		pg_encoding_verifymbstr(PG_UTF8, separator.bytes, separator.length) < separator.length)
		return NIL;
	for (;;)
	{
		const char *start = text;

		while (text < end && *text == '-')
			text++;
		if (text == start)
			return NIL;
		widths = lappend_int(widths, text - start);
		if (text == end)
			return widths;
		if (memcmp(text, separator.bytes, separator.length) != 0)
			return NIL;
		text += separator.length;
	}
}

bool
sqlcmd_is_rule(const Record *line)
{
	return rule_widths(line) != NIL;
}

/* Cuts a line at the rule's positions. Fails if a separator is not where the rule has it. */
static bool
cut_at_rule(const SqlcmdLayout *layout, Record *record)
{
	const char *text = record->text;
	const char *end = text + record->length;
	ListCell *cell;

	window_widen_record(record, list_length(layout->widths));
	record->count = 0;
	foreach (cell, layout->widths)
	{
		const char *start = text;
		bool is_last = lnext(layout->widths, cell) == NULL;

		for (int i = 0; i < lfirst_int(cell) && text < end; i++)
			text += Min(pg_utf_mblen((const unsigned char *) text), end - text);
		record->fields[record->count++] = (Field){start, text - start, 0};

		if (is_last)
			break;
		if (end - text < layout->separator.length ||
			memcmp(text, layout->separator.bytes, layout->separator.length) != 0)
			return false;
		text += layout->separator.length;
	}
	return text == end;
}

/* Without -W, a name is padded to its column's width. */
static bool
is_padded(Records *records, Position header)
{
	Record *record = &records->record;
	Record line;
	ListCell *cell;

	window_line(&records->window, header.offset, &line);
	record->text = line.text;
	record->length = line.length;
	if (!cut_at_rule(records->sqlcmd, record))
		return false;

	foreach (cell, records->sqlcmd->widths)
	{
		Field name = record->fields[foreach_current_index(cell)];

		field_trim(&name);
		if (name.length > 0 && name.length < lfirst_int(cell))
			return true;
	}
	return false;
}

static void
adopt_rule(Records *records, Position header, Position rule, const Record *line)
{
	SqlcmdLayout *layout = records->sqlcmd;

	layout->rule_offset = rule.offset;
	layout->rule = pnstrdup(line->text, line->length);
	layout->widths = rule_widths(line);
	layout->separator = rule_separator(line);
	if (!is_padded(records, header))
		layout->widths = NIL;

	records_set_delimiter(records, layout->widths != NIL ? (Token){0} : layout->separator,
						  SPACES_ARE_DATA);
	records->has_delimiter = true;
	records->next = header;
}

/* Finds the rule. The header is the line above it, and any lines above that are messages. */
void
sqlcmd_open(Records *records)
{
	Position above = records->next;
	Position position = records->next;
	Record line;

	records->sqlcmd = palloc0(sizeof(SqlcmdLayout));
	records->sqlcmd->rule_offset = -1;
	records->needs_look['-'] = records->needs_look['('] = true;

	while (records->settings->header != HEADER_NONE && records_in_sample(records, position) &&
		   window_line(&records->window, position.offset, &line) == SCAN_OK)
	{
		if (position.offset > above.offset && sqlcmd_is_rule(&line))
		{
			adopt_rule(records, above, position, &line);
			return;
		}
		above = position;
		position = position_after(position, &line);
	}
}

/* Whether a line is the rule or the footer. */
bool
sqlcmd_takes_line(Records *records, Position position, const Record *line)
{
	SqlcmdLayout *layout = records->sqlcmd;
	const char *rest = line->text + 1;
	int64 count = 0;

	if (position.offset == layout->rule_offset)
		return true;
	if (line->text[0] != '(' || !isdigit((unsigned char) *rest))
		return false;

	while (isdigit((unsigned char) *rest) && count < PG_INT64_MAX / 100)
		count = count * 10 + (*rest++ - '0');
	rest = pnstrdup(rest, line->text + line->length - rest);
	if (strcmp(rest, " rows affected)") != 0 && strcmp(rest, " row affected)") != 0 &&
		strcmp(rest, " row(s) affected)") != 0)
		return false;

	/* Those above the header belong to earlier statements. */
	if (position.offset > layout->rule_offset && layout->footer.line == 0)
	{
		layout->footer = position;
		layout->stated_count = count;
	}
	return true;
}

/* Text is padded on the right, and numbers on the left. */
static void
strip_padding(Field *field)
{
	uint32 length = field->length;

	while (field->length > 0 && field->data[field->length - 1] == ' ')
		field->length--;
	if (field->length == length)
		field_trim(field);
}

bool
sqlcmd_prepare(Records *records, Record *record, Fault *fault)
{
	const SqlcmdLayout *layout = records->sqlcmd;
	int64 offset = window_offset(&records->window, record->text);

	if ((layout->footer.line > 0 && offset > layout->footer.offset) ||
		(layout->separator.length > 0 && record->length == strlen(layout->rule) &&
		 memcmp(record->text, layout->rule, record->length) == 0))
		return fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
						 "Export one result to a file, without -h.",
						 "sqlcmd output goes on with a second header or result");

	if (layout->widths == NIL)
		return true;
	if (!cut_at_rule(layout, record))
		return fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
						 "A value may hold a line break, or sqlcmd's -w may have wrapped the line. "
						 "Export with bcp instead.",
						 "record does not line up with the dashes under the header");
	for (int i = 0; i < record->count; i++)
		strip_padding(&record->fields[i]);
	return true;
}

void
sqlcmd_check_count(const Records *records)
{
	const SqlcmdLayout *layout = records->sqlcmd;

	/* A skipped record may have been several lines, each of which was counted. */
	if (layout->footer.line == 0 || layout->stated_count == records->count ||
		(layout->stated_count < records->count &&
		 layout->stated_count >= records->count - records->rejects.count))
		return;

	ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
			errmsg("the footer counts %lld rows, but the file has %lld",
				   (long long) layout->stated_count, (long long) records->count),
			errhint("Lines may be missing, or a value may hold a line break."),
			records_errcontext(records, layout->footer.line));
}
