/*
 * recover.c
 *	  Finding where a damaged record ends.
 *
 * A stray opening quote makes a record swallow the lines after it, and so does a missing delimiter
 * in a bcp file. But a bad record may also span lines by right, and its tail must not be read as
 * data. So each possible damage is undone in turn, and believed if the widths then come right.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "read/lines.h"
#include "read/recover.h"

/* Trials may scan this many times the bytes read, and then some, which keeps the time linear. */
#define RESCAN_FACTOR 16
#define RESCAN_ALLOWANCE (1024 * 1024)

static bool
may_rescan(const Records *records)
{
	CHECK_FOR_INTERRUPTS();
	return records->rescanned <= RESCAN_FACTOR * window_end(&records->window) + RESCAN_ALLOWANCE;
}

static bool
has_width(Records *records, ScanResult result, const Record *record)
{
	int width = records->width > 0 ? records->width : records->last_width;

	records->rescanned += record->size;
	return result == SCAN_OK &&
		   (width == 0 || (record->count >= width && record_filled_width(record) <= width));
}

static bool
could_hold_digits(const Records *records, const Field *field)
{
	for (uint32 i = 0; i < field->length; i++)
		if (isdigit((unsigned char) field->data[i]))
			return true;
	return field->length == 0 || field_is_null(records->settings, field);
}

/* The tail of a record can have the right width by chance, but hardly its numbers in place too. */
static bool
sound_record_follows(Records *records, Position position, Record *trial)
{
	if (!has_width(records, lines_scan(records, &position, trial), trial))
		return false;
	for (int i = -1; (i = bms_next_member(records->digit_fields, i)) >= 0;)
		if (!could_hold_digits(records, &trial->fields[i]))
			return false;
	return true;
}

/* The offsets of the opening quotes, from the record's start, last first. */
static List *
opening_quotes(Records *records)
{
	Record *record = &records->record;
	List *quotes = NIL;

	records->rescanned += record->size;
	if (records->settings->syntax.quote == NO_BYTE)
		return NIL;

	/* Preparing the fields may have moved them out of the window. */
	window_record(&records->window, records->position.offset, record);
	for (int i = record->count - 1; i >= 0; i--)
		if (record->fields[i].flags & FIELD_QUOTED)
			quotes = lappend_int(quotes, record->fields[i].data - 1 - record->text);
	return quotes;
}

static bool
undo_stray_quote(Records *records, ScanResult result, List *quotes, Record *extent, Record *trial)
{
	Position start = records->position;
	ListCell *cell;

	foreach (cell, quotes)
	{
		int64 quote = start.offset + lfirst_int(cell);
		Record repaired;

		if (!may_rescan(records))
			break;
		if (!has_width(records, window_record_without(&records->window, start.offset, quote, trial),
					   trial))
			continue;

		/* A record that scanned without error is split only if a sound record then follows. */
		repaired = *trial;
		if (result != SCAN_OK ||
			sound_record_follows(records, position_after(start, &repaired), trial))
		{
			*extent = repaired;
			return true;
		}
	}
	return false;
}

/* Extends a record by one line. */
static bool
add_line(Records *records, Record *extent)
{
	Record line;

	if (window_line(&records->window, records->position.offset + extent->size, &line) != SCAN_OK)
		return false;
	extent->inner_lines += line.inner_lines + (extent->size > 0);
	extent->length = extent->size + line.length;
	extent->size += line.size;
	return true;
}

/*
 * A bcp record that lacks a delimiter runs on to the end of the next. That one is taken to start as
 * late as it can, since a first field seldom holds a line break.
 */
static void
undo_missing_delimiter(Records *records, Record *extent, Record *trial)
{
	int64 end = records->position.offset + extent->size;
	size_t size = extent->size;
	Record lines = {0};

	while (may_rescan(records) && add_line(records, &lines) && lines.size < size)
	{
		Position next = position_after(records->position, &lines);

		if (sound_record_follows(records, next, trial) &&
			window_offset(&records->window, trial->text) + trial->size == end)
			*extent = lines;
	}
}

/*
 * Finds where the current record, which is bad, really ends, and sets its text, length, size and
 * lines. Returns false if that end is beyond the limit on a record's size.
 */
bool
recover_extent(Records *records, ScanResult result)
{
	Record *record = &records->record;
	Record extent = *record;
	Record trial;
	List *quotes;
	bool is_found = true;

	if (result == SCAN_OK && record->inner_lines == 0)
		return true;

	window_init_record(&records->window, &trial);
	quotes = opening_quotes(records);
	if (!undo_stray_quote(records, result, quotes, &extent, &trial))
	{
		if (result != SCAN_OK)
		{
			/* Take lines through the last opening quote, or all that was scanned if over budget. */
			size_t through = !may_rescan(records) ? record->size - 1
							 : quotes != NIL	  ? linitial_int(quotes)
												  : 0;

			extent = (Record){0};
			while (is_found && extent.size <= through)
				is_found = add_line(records, &extent);
		}
		else if (records->window.scanner.syntax.fixed_width > 0)
			undo_missing_delimiter(records, &extent, &trial);
	}
	pfree(trial.fields);

	record->text = window_peek(&records->window, records->position.offset);
	record->length = extent.length;
	record->size = extent.size;
	record->inner_lines = extent.inner_lines;
	return is_found;
}
