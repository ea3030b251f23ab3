/*
 * host_layout.c
 *	  What both kinds of format file have in common, and the checks on what they say.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "read/charset.h"
#include "read/format/host_layout.h"
#include "read/window.h"

#define SHOWN_LENGTH 40

static const struct
{
	const char *name;
	HostType type;
} type_names[] = {
	{"SQLCHAR", HOST_CHAR},
	{"SQLVARYCHAR", HOST_CHAR},
	{"SQLTEXT", HOST_CHAR},
	{"CharLOB", HOST_CHAR},
	{"SQLNCHAR", HOST_NCHAR},
	{"SQLNVARCHAR", HOST_NCHAR},
	{"SQLNTEXT", HOST_NCHAR},
	{"SQLBINARY", HOST_BINARY},
	{"SQLVARYBIN", HOST_BINARY},
	{"SQLIMAGE", HOST_BINARY},
	{"SQLUDT", HOST_BINARY},
	{"SQLBIT", HOST_BIT},
	{"SQLTINYINT", HOST_TINYINT},
	{"SQLSMALLINT", HOST_SMALLINT},
	{"SQLINT", HOST_INT},
	{"SQLBIGINT", HOST_BIGINT},
	{"SQLFLT4", HOST_REAL},
	{"SQLFLT8", HOST_FLOAT},
	{"SQLDECIMAL", HOST_DECIMAL},
	{"SQLNUMERIC", HOST_DECIMAL},
	{"SQLMONEY4", HOST_SMALLMONEY},
	{"SQLMONEY", HOST_MONEY},
	{"SQLDATETIM4", HOST_SMALLDATETIME},
	{"SQLDATETIME", HOST_DATETIME},
	{"SQLDATETIM8", HOST_DATETIME},
	{"SQLDATE", HOST_DATE},
	{"SQLTIME", HOST_TIME},
	{"SQLDATETIME2", HOST_DATETIME2},
	{"SQLDATETIMEOFFSET", HOST_DATETIMEOFFSET},
	{"SQLUNIQUEID", HOST_UNIQUEIDENTIFIER},
};

/* The hint may be NULL. */
void
host_refuse(int line, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("line %d of the format file: %s", line, problem),
			hint != NULL ? errhint("%s", hint) : 0);
}

static char *
excerpt(const char *text)
{
	return pnstrdup(text, pg_mbcliplen(text, strlen(text), SHOWN_LENGTH));
}

int
host_number(const char *text, const char *what, int line)
{
	if (text[0] == '\0' || text[strspn(text, "0123456789")] != '\0' || strlen(text) > 10 ||
		pg_strtoint64(text) > PG_INT32_MAX)
		host_refuse(line, psprintf("%s is \"%s\", and not a whole number", what, excerpt(text)),
					NULL);
	return pg_strtoint32(text);
}

HostType
host_type(const char *name, bool is_skipped, int line)
{
	for (int i = 0; i < lengthof(type_names); i++)
		if (pg_strcasecmp(name, type_names[i].name) == 0)
			return type_names[i].type;

	/* Its bytes can be passed over, though not read. */
	if (is_skipped && pg_strcasecmp(name, "SQLVARIANT") == 0)
		return HOST_BINARY;
	host_refuse(line, psprintf("the type \"%s\" can't be read", excerpt(name)),
				"Cast the column to another type in the exporting query, or export with bcp -w.");
}

/* Returns the byte that an escape stands for, and moves past it. A lone backslash is itself. */
static char
read_escape(const char **text)
{
	static const char escapes[] = "tnr0\\\"";
	static const char escaped[] = "\t\n\r\0\\\"";
	const char *c = *text + 1;
	char byte = '\\';

	if (c[0] == 'x' && c[1] >= '0' && c[1] <= '7' && isxdigit((unsigned char) c[2]))
	{
		hex_decode(c + 1, 2, &byte);
		c += 3;
	}
	else if (*c != '\0' && strchr(escapes, *c) != NULL)
		byte = escaped[strchr(escapes, *c++) - escapes];
	*text = c;
	return byte;
}

Token
host_terminator(const char *text, int line)
{
	Token token = {0};

	for (text = charset_to_utf8(text); *text != '\0';)
	{
		if (token.length == MAX_TOKEN_LENGTH)
			host_refuse(line, psprintf("the terminator is longer than %d bytes", MAX_TOKEN_LENGTH),
						NULL);
		token.bytes[token.length++] = *text == '\\' ? read_escape(&text) : *text++;
	}
	return token;
}

static void
check_field(const HostField *field)
{
	int size = field->size;

	if (field->prefix > 8 || (field->prefix & (field->prefix - 1)) != 0)
		host_refuse(field->line, "the prefix length must be 0, 1, 2, 4 or 8", NULL);
	if (field->prefix == 0 && size > 0 && field->length != size)
		host_refuse(
			field->line,
			psprintf("a native value of this type has %d bytes, not %d", size, field->length),
			"If the data file is text, the type of every field is SQLCHAR or SQLNCHAR.");
	if (host_field_is_fixed(field) && field->length > MAX_RECORD_SIZE)
		host_refuse(field->line, psprintf("a record has at most %d MB", MAX_RECORD_MEGABYTES),
					NULL);
}

static int
compare_columns(const ListCell *one, const ListCell *other)
{
	const HostField *first = lfirst(one);
	const HostField *second = lfirst(other);

	return first->column != second->column ? first->column - second->column
										   : first->line - second->line;
}

static void
assign_slots(HostLayout *layout)
{
	List *mapped = NIL;
	ListCell *cell;
	int previous = 0;

	for (HostField *field = layout->fields; field < layout->fields + layout->count; field++)
		if (field->column > 0)
			mapped = lappend(mapped, field);
	if (mapped == NIL)
		host_refuse(layout->fields[0].line, "no field fills a column", NULL);

	list_sort(mapped, compare_columns);
	foreach (cell, mapped)
	{
		HostField *field = lfirst(cell);

		if (field->column == previous)
			host_refuse(field->line, psprintf("another field fills column %d too", previous), NULL);
		previous = field->column;
		field->slot = layout->column_count++;
	}
}

HostLayout *
host_layout_create(List *fields)
{
	HostLayout *layout = palloc(sizeof(HostLayout));
	bool takes_bytes = false;
	ListCell *cell;

	Assert(fields != NIL);
	*layout = (HostLayout){list_length(fields), palloc(list_length(fields) * sizeof(HostField)),
						   .quote = NO_BYTE, .is_textual = true};
	foreach (cell, fields)
	{
		HostField *field = lfirst(cell);

		field->size = native_size(field->type);
		if (foreach_current_index(cell) == MAX_RECORD_FIELDS)
			host_refuse(field->line, psprintf("a record has at most %d fields", MAX_RECORD_FIELDS),
						NULL);
		check_field(field);
		layout->fields[foreach_current_index(cell)] = *field;
		layout->is_textual &= field->prefix == 0 && !host_type_is_native(field->type);
		layout->has_fixed_fields |= host_field_is_fixed(field) && field->length > 0;
		takes_bytes |= !host_field_is_fixed(field) || field->length > 0;
	}
	if (!takes_bytes)
		host_refuse(layout->fields[0].line, "no field has a prefix, a length or a terminator",
					NULL);
	assign_slots(layout);
	return layout;
}
