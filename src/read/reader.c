/*
 * reader.c
 *	  A source as a sequence of typed rows.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "guard.h"
#include "read/reader.h"

/* A column whose type has constraints. */
typedef struct Domain
{
	const ShapeColumn *column;
	void *cache;
	MemoryContext context;
} Domain;

typedef struct DomainCheck
{
	Reader *reader;
	const ShapeColumn *column; /* the one in hand */
} DomainCheck;

typedef struct RowConversion
{
	Reader *reader;
	Fault *fault;
	bool has_fault;
} RowConversion;

static void
add_domain(Reader *reader, const ShapeColumn *column)
{
	Domain *domain;

	if (!DomainHasConstraints(column->type))
		return;
	domain = palloc(sizeof(Domain));
	*domain = (Domain){column, NULL, CurrentMemoryContext};
	reader->domains = lappend(reader->domains, domain);
}

static void
add_column(Reader *reader, int field, const ShapeColumn *shape, const Spelling *spelling)
{
	BoundColumn *column = &reader->columns[reader->column_count++];

	column->field = field;
	column->value = &reader->values[shape->index];
	column->is_null = &reader->nulls[shape->index];
	column->shape = shape;
	converter_init(&column->converter, shape->type, shape->typmod, spelling);
	column->null_is_empty = spelling->settings->dialect == DIALECT_BCP && shape->is_not_null &&
							column->converter.category == TYPCATEGORY_STRING &&
							!shape->null_takes_default;
}

/* How many times each row is bound to call code that may raise an error. */
static int
guarded_calls(const Reader *reader)
{
	int calls = reader->domains != NIL;

	for (int i = 0; i < reader->column_count; i++)
		calls += converter_needs_input(&reader->columns[i].converter);
	return calls;
}

/* Reads the header, if there is one. Rows go into the given arrays, or with NULL into new ones. */
Reader *
reader_open(Records *records, const Shape *shape, Datum *values, bool *nulls)
{
	Reader *reader = palloc0(sizeof(Reader));
	const Binding *binding = bind_columns(records, shape);
	Spelling *spelling =
		spelling_create(records->settings, records->window.scanner.syntax.delimiter.bytes[0]);
	bool *is_read = palloc0(shape->count * sizeof(bool));

	reader->records = records;
	reader->binding = binding;
	reader->pads_records = option_is(records->settings->options, OPT_MISSING_FIELDS, "pad");
	reader->values = values ? values : palloc0(shape->row_width * sizeof(Datum));
	reader->nulls = nulls ? nulls : palloc(shape->row_width * sizeof(bool));
	reader->row_width = shape->row_width;

	reader->columns = palloc(shape->count * sizeof(BoundColumn));
	for (int field = 0; field < binding->width; field++)
	{
		int column = binding->columns[field];

		if (column == NO_MATCH || shape->columns[column].is_ignored)
			continue;
		add_column(reader, field, &shape->columns[column], spelling);
		is_read[column] = true;
	}
	for (int i = 0; i < shape->count; i++)
		if (is_read[i] || !shape->gets_defaults)
			add_domain(reader, &shape->columns[i]);

	reader->spelling = spelling;
	reader->guards_rows = spelling->needs_subtransactions && guarded_calls(reader) > 1;
	spelling->needs_subtransactions &= !reader->guards_rows;
	return reader;
}

List *
reader_attnums(const Reader *reader)
{
	List *attnums = NIL;

	for (int i = 0; i < reader->column_count; i++)
		attnums = lappend_int(attnums, reader->columns[i].shape->index + 1);
	return attnums;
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

static pg_noinline bool
convert_field(BoundColumn *column, const Field *field, Fault *fault)
{
	if (convert_declined(&column->converter, *field, column->value, column->is_null, fault))
		return true;
	fault->column = column->shape->name;
	return false;
}

static pg_noinline bool
convert_fields(Reader *reader, const Record *record, Fault *fault)
{
	const Settings *settings = reader->records->settings;
	const Field *fields = record->fields;
	BoundColumn *end = reader->columns + reader->column_count;

	while (unlikely(record->count < reader->binding->width) && end > reader->columns &&
		   end[-1].field >= record->count)
		end--;

	/* Each time, because the arrays may be those of a slot, which a trigger can overwrite. */
	if (end - reader->columns < reader->row_width)
		memset(reader->nulls, true, reader->row_width * sizeof(bool));

	for (BoundColumn *column = reader->columns; column < end; column++)
	{
		const Field *field = &fields[column->field];

		*column->is_null = false;
		if (convert_short_integer(&column->converter, field, column->value))
			continue;
		if (field_is_null(settings, field) && !(column->null_is_empty && field->length == 0))
			*column->is_null = true;
		else if (unlikely(!column->converter.attempt(&column->converter, field->data, field->length,
													 column->value)) &&
				 !convert_field(column, field, fault))
			return false;
	}
	return true;
}

static void
run_domain_checks(void *argument)
{
	DomainCheck *check = argument;
	Reader *reader = check->reader;
	ListCell *cell;

	foreach (cell, reader->domains)
	{
		Domain *domain = lfirst(cell);
		int index = domain->column->index;

		check->column = domain->column;
		if (!reader->nulls[index] || !domain->column->null_takes_default)
			domain_check(reader->values[index], reader->nulls[index], domain->column->type,
						 &domain->cache, domain->context);
	}
}

static pg_noinline bool
check_domains(Reader *reader, Fault *fault)
{
	DomainCheck check = {reader};

	if (convert_guarded(reader->spelling->needs_subtransactions, run_domain_checks, &check, fault))
		return true;
	fault->column = check.column->name;
	return false;
}

static inline bool
convert_record(Reader *reader, Fault *fault)
{
	return convert_fields(reader, &reader->records->record, fault) &&
		   (reader->domains == NIL || check_domains(reader, fault));
}

static void
convert_or_raise(void *argument)
{
	RowConversion *conversion = argument;

	conversion->has_fault = !convert_record(conversion->reader, conversion->fault);
	if (conversion->has_fault)
		fault_raise(conversion->fault);
}

static pg_noinline bool
convert_record_guarded(Reader *reader, Fault *fault)
{
	RowConversion conversion = {reader, fault};
	ErrorData *error = guard_call(convert_or_raise, &conversion);

	if (error != NULL && !conversion.has_fault)
		ReThrowError(error);
	return error == NULL;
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
				 (likely(!reader->guards_rows) ? convert_record(reader, &fault)
											   : convert_record_guarded(reader, &fault)))
		{
			MemoryContextSwitchTo(caller);
			return true;
		}
		else
			records_reject(records, &fault);
	}

	MemoryContextSwitchTo(caller);
	return false;
}
