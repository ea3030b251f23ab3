/*
 * host_layout_plain.c
 *	  Parsing a format file that is not XML: a version, a count, and a line for each field.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "read/format/host_layout.h"

#define SPACES " \t\r"

#define HINT_FIELD_LINE                                                                            \
	"A field has its number, type, prefix length, length, terminator in double quotes, column "    \
	"number, column name and collation."

typedef struct PlainParser
{
	const char *at;
	int line;
} PlainParser;

/* Moves to the next line that is not blank, from a line's start. Returns false at the end. */
static bool
find_line(PlainParser *parser)
{
	for (parser->at += strspn(parser->at, SPACES); *parser->at == '\n'; parser->line++)
		parser->at += 1 + strspn(parser->at + 1, SPACES);
	return *parser->at != '\0' && *parser->at != '\x1A';
}

static void
pass_rest_of_line(PlainParser *parser)
{
	parser->at += strcspn(parser->at, "\n");
}

static char *
read_word(PlainParser *parser, const char *what)
{
	const char *start = parser->at + strspn(parser->at, SPACES);

	parser->at = start + strcspn(start, SPACES "\n\"");
	if (parser->at == start)
		host_refuse(parser->line, psprintf("%s is missing", what), HINT_FIELD_LINE);
	return pnstrdup(start, parser->at - start);
}

static int
read_number(PlainParser *parser, const char *what)
{
	return host_number(read_word(parser, what), what, parser->line);
}

static Token
read_terminator(PlainParser *parser)
{
	const char *start = parser->at + strspn(parser->at, SPACES);
	const char *end = start;

	if (*start == '"')
		for (end++; *end != '"' && *end != '\n' && *end != '\0'; end++)
			end += end[0] == '\\' && (end[1] == '"' || end[1] == '\\');
	if (end == start || *end != '"')
		host_refuse(parser->line, "the terminator is not in double quotes", HINT_FIELD_LINE);
	parser->at = end + 1;
	return host_terminator(pnstrdup(start + 1, end - start - 1), parser->line);
}

/* SQL Server goes by the column's number, whatever its name. */
static HostField *
read_field(PlainParser *parser, int number)
{
	HostField *field = palloc0(sizeof(HostField));
	const char *type;

	field->line = parser->line;
	if (read_number(parser, "the field's number") != number)
		host_refuse(parser->line, psprintf("the field's number should be %d", number), NULL);
	type = read_word(parser, "the type");
	field->prefix = read_number(parser, "the prefix length");
	field->length = read_number(parser, "the length");
	field->terminator = read_terminator(parser);
	field->column = read_number(parser, "the column's number");
	field->type = host_type(type, field->column == 0, parser->line);
	pass_rest_of_line(parser);
	return field;
}

List *
host_fields_from_plain(const char *text)
{
	PlainParser parser = {text, 1};
	List *fields = NIL;
	int count_line;
	int count;

	if (!find_line(&parser) || !isdigit((unsigned char) *parser.at) ||
		strspn(parser.at, "0123456789." SPACES) < strcspn(parser.at, "\n"))
		host_refuse(parser.line, "it starts with neither a version, such as 14.0, nor XML",
					"The option \"format_file\" takes the file's text, as pg_read_file('path') "
					"gives it.");
	pass_rest_of_line(&parser);

	find_line(&parser);
	count_line = parser.line;
	count = read_number(&parser, "the number of fields");
	pass_rest_of_line(&parser);

	while (find_line(&parser))
	{
		CHECK_FOR_INTERRUPTS();
		fields = lappend(fields, read_field(&parser, list_length(fields) + 1));
	}
	if (fields == NIL || list_length(fields) != count)
		host_refuse(
			count_line,
			psprintf("the number of fields is %d, but %d follow", count, list_length(fields)),
			NULL);
	return fields;
}
