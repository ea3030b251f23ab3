/*
 * reader.c
 *	  A source as a sequence of typed rows.
 */
#include "postgres.h"

#include "typed/reader.h"

/* Reads the header, if there is one. Rows go into the given arrays, or with NULL into new ones. */
Reader *
reader_open(Records *records, const Shape *shape, Datum *values, bool *nulls)
{
	Reader *reader = palloc0(sizeof(Reader));
	const Syntax *syntax = &records->window.scanner.syntax;

	reader->records = records;
	shape = reader->shape = shape_copy(shape);
	reader->constants = constants_create(
		reader->shape, records->settings,
		option_string(records->settings->options, OPT_SOURCE_NAME, records->source->name));
	reader->binding = bind_columns(records, reader->shape);
	reader->pads_records = option_is(records->settings->options, OPT_MISSING_FIELDS, "pad");
	reader->row.values = values ? values : palloc0(shape->row_width * sizeof(Datum));
	reader->row.nulls = nulls ? nulls : palloc(shape->row_width * sizeof(bool));
	row_bind(&reader->row, shape, reader->binding,
			 spelling_create(records->settings, syntax->delimiter.bytes[0]));
	if (records->settings->is_tolerant)
		reader->ahead = ahead_create(records, &reader->row);
	return reader;
}

/* Spreadsheets write these for empty rows. The SQL Server tools write only real rows. */
static bool
is_bare_delimiters(const Reader *reader, const Record *record)
{
	if (record->count == 1 || reader->records->settings->dialect != DIALECT_CSV)
		return false;
	for (int i = 0; i < record->count; i++)
		if (record->fields[i].length > 0 || (record->fields[i].flags & FIELD_QUOTED))
			return false;
	return true;
}

static bool
check_nameless_fields(const Reader *reader, const Record *record, Fault *fault)
{
	ListCell *cell;

	foreach (cell, reader->binding->nameless)
	{
		int field = lfirst_int(cell);

		if (field >= record->count || record->fields[field].length == 0 ||
			(field >= reader->binding->width && reader->records->settings->ignore_extra_fields))
			continue;
		fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
				  "Name the column in the header, or drop it by setting the option \"columns\" to "
				  "{\"\": null}.",
				  "data under an empty name in the header");
		fault->field = field + 1;
		return false;
	}
	return true;
}

static pg_noinline bool
check_width(const Reader *reader, const Record *record, Fault *fault)
{
	int width = reader->binding->width;

	if (!check_nameless_fields(reader, record, fault))
		return false;

	if (record->count < width && !reader->pads_records)
	{
		fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
				  "Set the option \"missing_fields\" to \"pad\" for NULLs, or \"skip_footer\" if "
				  "this is a footer.",
				  "record has only %d of %d fields", record->count, width);
		fault->field = record->count + 1;
		return false;
	}
	if (record_filled_width(record) > width && !reader->records->settings->ignore_extra_fields)
	{
		fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
				  "Quote the fields that hold the delimiter, or set the option \"extra_fields\" to "
				  "\"ignore\".",
				  "record has %d fields, not %d", record_filled_width(record), width);
		fault->field = width + 1;
		return false;
	}
	return true;
}

/* In a bcp file, a record that lacks delimiters takes the next one's, and the rest as its last. */
static pg_noinline bool
check_not_joined(const Reader *reader, const Record *record, Fault *fault)
{
	const Syntax *syntax = &reader->records->window.scanner.syntax;
	const Field *last = &record->fields[record->count - 1];

	if (syntax->fixed_width < 2 ||
		!memmem(last->data, last->length, syntax->delimiter.bytes, syntax->delimiter.length))
		return true;
	for (const Field *field = record->fields; field < last; field++)
		if (memmem(field->data, field->length, syntax->terminator.bytes, syntax->terminator.length))
			return fault_set(fault, ERRCODE_BAD_COPY_FILE_FORMAT,
							 "Correct it, or export with terminators that the data does not hold.",
							 "record lacks a delimiter, and runs on into the next");
	return true;
}

/* Tells what was skipped, when all is read. */
void
reader_report(const Reader *reader)
{
	if (reader->bare_records > 0 && !reader->records->is_quiet)
		ereport(NOTICE, errmsg_plural("skipped %lld row of bare delimiters",
									  "skipped %lld rows of bare delimiters", reader->bare_records,
									  (long long) reader->bare_records));
}

/* Moves to the next good row. */
bool
reader_next(Reader *reader)
{
	MemoryContext caller = CurrentMemoryContext;
	Records *records = reader->records;
	const Record *record = &records->record;
	const Binding *binding = reader->binding;
	Fault fault;

	while (records_next(records))
	{
		if (unlikely(record->fields[0].length == 0) && is_bare_delimiters(reader, record))
		{
			reader->bare_records++;
			records->count--;
		}
		else if ((likely(record->count == binding->width && binding->nameless == NIL) ||
				  check_width(reader, record, &fault)) &&
				 (likely(record->inner_lines == 0) || check_not_joined(reader, record, &fault)) &&
				 (reader->ahead == NULL ? row_fill(&reader->row, record, &fault)
										: ahead_fill(reader->ahead, &fault)))
		{
			if (unlikely(reader->constants != NULL))
				constants_fill(reader->constants, reader->row.values, reader->row.nulls,
							   records->position.line);
			MemoryContextSwitchTo(caller);
			return true;
		}
		else
			records_reject(records, &fault);
	}

	MemoryContextSwitchTo(caller);
	return false;
}
