/*
 * host_layout_xml.c
 *	  Parsing an XML format file. All that it says is in the attributes of FIELD and COLUMN.
 *
 * A server need not be built with libxml, and tags, attributes and comments are all there is to it.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "read/format/host_layout.h"

#define SPACES " \t\r\n"

typedef struct XmlParser
{
	const char *at;
	int line;
} XmlParser;

/* A start tag. Names have lost their namespace prefixes. */
typedef struct Tag
{
	char *name;
	int line;
	List *keys;
	List *values;
} Tag;

static const struct
{
	const char *name;
	HostType type;
	const char *extent; /* the attribute that tells where the field ends */
} field_kinds[] = {
	{"CharTerm", HOST_CHAR, "TERMINATOR"},		{"NCharTerm", HOST_NCHAR, "TERMINATOR"},
	{"CharFixed", HOST_CHAR, "LENGTH"},			{"NCharFixed", HOST_NCHAR, "LENGTH"},
	{"CharPrefix", HOST_CHAR, "PREFIX_LENGTH"}, {"NCharPrefix", HOST_NCHAR, "PREFIX_LENGTH"},
	{"NativeFixed", HOST_BINARY, "LENGTH"},		{"NativePrefix", HOST_BINARY, "PREFIX_LENGTH"},
};

static void
advance(XmlParser *parser, size_t length)
{
	for (; length > 0; length--)
		parser->line += *parser->at++ == '\n';
}

/* Passes over some text if it is next after any spaces. */
static bool
take(XmlParser *parser, const char *text)
{
	advance(parser, strspn(parser->at, SPACES));
	if (strncmp(parser->at, text, strlen(text)) != 0)
		return false;
	advance(parser, strlen(text));
	return true;
}

/* Returns what comes before a mark, and passes over both. */
static char *
read_through(XmlParser *parser, const char *mark)
{
	const char *start = parser->at;
	const char *end = strstr(start, mark);

	if (end == NULL)
		host_refuse(parser->line, psprintf("the closing %s is missing", mark), NULL);
	advance(parser, end - start + strlen(mark));
	return pnstrdup(start, end - start);
}

static char *
read_name(XmlParser *parser)
{
	char *name = pnstrdup(parser->at, strcspn(parser->at, SPACES "=/<>\"'"));

	if (name[0] == '\0')
		host_refuse(parser->line, "a tag is not well-formed XML", NULL);
	advance(parser, strlen(name));
	return strchr(name, ':') != NULL ? strchr(name, ':') + 1 : name;
}

/* Returns where the text goes on after the reference. */
static const char *
append_reference(StringInfo value, const char *text, int line)
{
	static const char *const entities[] = {"&quot;", "&apos;", "&lt;", "&gt;", "&amp;"};
	unsigned char character[MAX_UNICODE_EQUIVALENT_STRING + 1];
	bool is_hex = strncmp(text, "&#x", 3) == 0;
	char *end = NULL;
	long code = 0;

	for (int i = 0; i < lengthof(entities); i++)
	{
		if (strncmp(text, entities[i], strlen(entities[i])) == 0)
		{
			appendStringInfoChar(value, "\"'<>&"[i]);
			return text + strlen(entities[i]);
		}
	}

	if (text[1] == '#')
		code = strtol(text + 2 + is_hex, &end, is_hex ? 16 : 10);
	if (code <= 0 || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) || *end != ';')
		host_refuse(line, "an & begins no character reference", "Write it as &amp;.");
	pg_unicode_to_server(code, character);
	appendStringInfoString(value, (char *) character);
	return end + 1;
}

static char *
read_value(XmlParser *parser)
{
	const char *quote = take(parser, "\"") ? "\"" : take(parser, "'") ? "'" : NULL;
	StringInfoData value;

	if (quote == NULL)
		host_refuse(parser->line, "an attribute's value is not in quotes", NULL);
	initStringInfo(&value);
	for (const char *c = read_through(parser, quote); *c != '\0';)
	{
		if (*c == '&')
			c = append_reference(&value, c, parser->line);
		else
			appendStringInfoChar(&value, *c++);
	}
	return value.data;
}

static Tag *
read_tag(XmlParser *parser)
{
	Tag *tag = palloc0(sizeof(Tag));

	tag->line = parser->line;
	tag->name = read_name(parser);
	while (!take(parser, "/>") && !take(parser, ">"))
	{
		CHECK_FOR_INTERRUPTS();
		tag->keys = lappend(tag->keys, read_name(parser));
		if (!take(parser, "="))
			host_refuse(parser->line, "an attribute has no value", NULL);
		tag->values = lappend(tag->values, read_value(parser));
	}
	return tag;
}

/* Collects the tags of FIELD and COLUMN. */
static void
read_document(XmlParser *parser, List **fields, List **columns)
{
	while (!take(parser, "</BCPFORMAT"))
	{
		Tag *tag;

		CHECK_FOR_INTERRUPTS();
		if (take(parser, "<!--"))
			read_through(parser, "-->");
		else if (take(parser, "<?") || take(parser, "</"))
			read_through(parser, ">");
		else if (!take(parser, "<"))
			host_refuse(parser->line,
						*parser->at == '\0' ? "it ends before </BCPFORMAT>"
											: "text stands outside a tag",
						NULL);
		else if (strcmp((tag = read_tag(parser))->name, "FIELD") == 0)
			*fields = lappend(*fields, tag);
		else if (strcmp(tag->name, "COLUMN") == 0)
			*columns = lappend(*columns, tag);
		else if (strcmp(tag->name, "BCPFORMAT") != 0 && strcmp(tag->name, "RECORD") != 0 &&
				 strcmp(tag->name, "ROW") != 0)
			host_refuse(tag->line,
						"the element is none of BCPFORMAT, RECORD, FIELD, ROW and COLUMN", NULL);
	}
}

/* The attribute is required if "otherwise" is NULL. */
static const char *
attribute(const Tag *tag, const char *key, const char *otherwise)
{
	ListCell *cell;

	foreach (cell, tag->keys)
		if (strcmp(lfirst(cell), key) == 0)
			return list_nth(tag->values, foreach_current_index(cell));
	if (otherwise == NULL)
		host_refuse(tag->line, psprintf("%s lacks the attribute %s", tag->name, key), NULL);
	return otherwise;
}

static int
number_attribute(const Tag *tag, const char *key, const char *otherwise)
{
	return host_number(attribute(tag, key, otherwise), key, tag->line);
}

/* A native field is binary until its column tells its type. */
static HostField *
make_field(const Tag *tag)
{
	HostField *field = palloc0(sizeof(HostField));
	int kind = 0;

	while (strcmp(attribute(tag, "type", NULL), field_kinds[kind].name) != 0)
		if (++kind == lengthof(field_kinds))
			host_refuse(
				tag->line, "the field's xsi:type is unknown",
				"It is CharTerm, CharFixed or CharPrefix, one of those with an N before it, "
				"NativeFixed or NativePrefix.");

	field->type = field_kinds[kind].type;
	field->line = tag->line;
	field->terminator = host_terminator(attribute(tag, "TERMINATOR", ""), tag->line);
	if (strcmp(field_kinds[kind].extent, "LENGTH") == 0)
		field->length = number_attribute(tag, "LENGTH", NULL);
	else
		field->length = number_attribute(tag, "MAX_LENGTH", "0");

	if (strcmp(field_kinds[kind].extent, "PREFIX_LENGTH") == 0)
		field->prefix = number_attribute(tag, "PREFIX_LENGTH", NULL);
	else if (strcmp(field_kinds[kind].extent, "TERMINATOR") == 0 && field->terminator.length == 0)
		host_refuse(tag->line, "FIELD lacks the attribute TERMINATOR", NULL);
	return field;
}

static void
map_column(const Tag *column, int number, List *field_tags, List *fields)
{
	const char *source = attribute(column, "SOURCE", NULL);
	ListCell *cell;

	foreach (cell, field_tags)
	{
		HostField *field = list_nth(fields, foreach_current_index(cell));

		CHECK_FOR_INTERRUPTS();
		if (strcmp(attribute(lfirst(cell), "ID", NULL), source) != 0)
			continue;
		if (field->column > 0)
			host_refuse(column->line, "an earlier COLUMN has the same SOURCE", NULL);
		field->column = number;
		if (host_type_is_native(field->type))
			field->type = host_type(attribute(column, "type", NULL), false, column->line);
		return;
	}
	host_refuse(column->line, "no FIELD has the column's SOURCE as its ID", NULL);
}

List *
host_fields_from_xml(const char *text)
{
	XmlParser parser = {text, 1};
	List *field_tags = NIL;
	List *column_tags = NIL;
	List *fields = NIL;
	ListCell *cell;

	read_document(&parser, &field_tags, &column_tags);
	if (field_tags == NIL)
		host_refuse(parser.line, "it has no FIELD", NULL);
	foreach (cell, field_tags)
		fields = lappend(fields, make_field(lfirst(cell)));
	foreach (cell, column_tags)
		map_column(lfirst(cell), foreach_current_index(cell) + 1, field_tags, fields);
	return fields;
}
