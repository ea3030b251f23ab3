/*
 * records_open.c
 *	  Opening a source, and all that a reader does with it before the first record.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "read/charset.h"
#include "read/content.h"
#include "read/decode.h"
#include "read/fields.h"
#include "read/lines.h"
#include "read/preamble.h"
#include "read/repeats.h"

static Source *
open_text(const Records *records)
{
	const Settings *settings = records->settings;
	Source *content = content_open(records->source, settings->options);
	Source *text = settings->encoding ? decode_source(content, settings->encoding) : content;

	if (text != content)
		decode_check_start(content, settings, records->name);
	return text;
}

Records *
records_open(Source *source, const Settings *settings)
{
	Records *records = palloc0(sizeof(Records));
	const Format *format = settings->format;

	records->settings = settings;
	records->source = source;
	records->name = source_given_name(source, settings->options);
	records->next.line = 1;
	records->stop_at = NO_LIMIT;
	records->has_delimiter = settings->has_delimiter;
	records->rejects = (Rejects){settings, CurrentMemoryContext, records->name};
	records->record_context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse record", ALLOCSET_DEFAULT_SIZES);
	records->prepares_all = settings->trim || format->cut != NULL || format->revise != NULL;
	if (source->kind == SOURCE_TEXT && !charset_needs_conversion() && !settings->cuts_bytes)
		records->usable_until = NO_LIMIT;

	window_open(&records->window, open_text(records), &settings->syntax, settings->has_lines);
	window_init_record(&records->window, &records->record);
	lines_init(records);

	if (format->start != NULL)
		format->start(records);
	preamble_read(records);
	if (format->open != NULL)
		format->open(records);
	return records;
}

/*
 * Reads the first record at or after a position, and moves the position to its start. Returns
 * false at the end. A bad record comes as its first line with no fields, and with a fault.
 */
bool
records_sample(Records *records, Position *position, Record *record, Fault *fault)
{
	ScanResult result = lines_scan(records, position, record);
	Record line;

	CHECK_FOR_INTERRUPTS();
	if (result == SCAN_END)
		return false;
	if (result == SCAN_OK && fields_prepare(records, record, fault))
		return true;

	if (result != SCAN_OK)
		lines_describe_fault(records, *position, result, record, fault);
	records_place_fault(records, position->line, fault);
	if (window_line(&records->window, position->offset, &line) != SCAN_OK)
		fault_raise(fault);
	*record = (Record){record->fields, record->capacity, 0, line.text, line.length,
					   line.size,	   line.inner_lines};
	return true;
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

/* Goes on after a header that records_sample gave. */
void
records_take_header(Records *records, Position position, const Record *header)
{
	Assert(!records->is_started && position.offset >= records->next.offset);
	records->header_width = header->count;
	repeats_remember_header(records, header);
	records_pass(records, position, header);
}

/* Skips the first record. A damaged one is an error, because its end can't be found for certain. */
void
records_skip_header(Records *records)
{
	Position position = records->next;
	Record *record = &records->record;
	ScanResult result = lines_scan(records, &position, record);
	Fault fault;

	preamble_refuse_path(records, true);
	if (result == SCAN_END)
		return;
	if (result != SCAN_OK)
	{
		lines_describe_fault(records, position, result, record, &fault);
		fault_raise(records_place_fault(records, position.line, &fault));
	}

	/* A header that is skipped may hold invalid bytes. */
	if (fields_prepare(records, record, &fault))
		repeats_remember_header(records, record);
	records->header_width = 1;
	records_pass(records, position, record);
}

bool
type_has_digits(Oid type)
{
	char category;
	bool is_preferred;

	get_type_category_preferred(type, &category, &is_preferred);
	return category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_DATETIME;
}

/* With one column, an empty line is a NULL. But that is so only below the first line. */
static void
expect_one_column(Records *records)
{
	if (records->header_width == 0 && !records->settings->format->has_bcp_values)
		lines_scan(records, &records->next, &records->record);
	records->blank_lines = BLANKS_COUNT_BETWEEN_RECORDS;
}

/* Tells how many fields a record should have and, unless "fields" is NULL, what they fill. */
void
records_expect(Records *records, int width, const ExpectedField *fields)
{
	const Format *format = records->settings->format;

	Assert(!records->is_started);
	records->width = width;
	records->expected = fields;
	if (fields == NULL)
		return;

	for (int i = 0; i < width; i++)
		if (fields[i].name != NULL && type_has_digits(fields[i].type))
			records->digit_fields = bms_add_member(records->digit_fields, i);

	if (records->header_width == 0)
		preamble_refuse_path(records, false);
	preamble_check_width(records);
	if (width == 1 && records->header_width <= 1)
		expect_one_column(records);
	if (format->expect != NULL)
		format->expect(records);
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
