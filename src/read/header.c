/*
 * header.c
 *	  Finding a file's header and its delimiter.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "read/header.h"

#define SHOWN_LENGTH 200

/* Matching or showing a heading as long as a record could not be cancelled. */
#define MAX_HEADING_LENGTH (64 * 1024)

/* How well one of the delimiters does. */
typedef struct Candidate
{
	int delimiter;
	int score;
	int64 fields;
	Position position;
	int lines_above;
	bool is_spaced;
} Candidate;

/* Switches to the nth of the delimiters. Returns false when there is none left to try. */
bool
header_try_delimiter(Records *records, int candidate)
{
	if (records->has_delimiter)
		return candidate == 0;
	if (DELIMITERS[candidate] == '\0')
		return false;
	records_set_delimiter(records, (Token){1, {DELIMITERS[candidate]}}, SPACES_ARE_DATA);
	return true;
}

static void
adopt_delimiter(Records *records, const Candidate *best)
{
	if (!records->has_delimiter)
		records_set_delimiter(records, (Token){1, {DELIMITERS[best->delimiter]}},
							  best->is_spaced ? SPACE_AFTER_DELIMITER : SPACES_ARE_DATA);
	records->has_delimiter = true;
}

/* Whether a space follows every delimiter. */
bool
header_is_spaced(const Record *record)
{
	int width = record_filled_width(record);

	for (int i = 1; i < width; i++)
		if (record->fields[i].data[0] != ' ' || (record->fields[i].flags & FIELD_QUOTED))
			return false;
	return width > 1;
}

static void
report_delimiter_tie(const Candidate *one, const Candidate *other)
{
	static const char *const names[] = {"comma", "semicolon", "tab", "\"|\""};

	ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
			errmsg("%s and %s fit equally well as the delimiter", names[one->delimiter],
				   names[other->delimiter]),
			errhint("Set the option \"delimiter\"."));
}

/* The best of the candidates. The comma, which is first, wins a tie. */
static const Candidate *
best_candidate(const Candidate *candidates, int count)
{
	const Candidate *best = candidates;

	for (int i = 1; i < count; i++)
		if (candidates[i].score > best->score)
			best = &candidates[i];
	for (const Candidate *other = best + 1; best != candidates && other < candidates + count;
		 other++)
		if (other->score == best->score)
			report_delimiter_tie(best, other);
	return best;
}

Names *
header_names(const Record *record)
{
	char **names = palloc(record->count * sizeof(char *));

	for (int i = 0; i < record->count; i++)
	{
		Field name = record->fields[i];

		field_trim(&name);
		names[i] = pnstrdup(name.data, pg_mbcliplen(name.data, name.length, MAX_HEADING_LENGTH));
	}
	return names_create(names, record->count);
}

/* Finds the earliest line with the most known names, if that is at least "least". */
static void
score_lines(Records *records, const Names *known, int least, Record *record, Candidate *candidate)
{
	Position position = records->next;
	Fault fault;

	for (int above = 0;
		 candidate->score < known->count && records_sample(records, &position, record, &fault) &&
		 records_in_sample(records, position);
		 above++)
	{
		if (record->count > candidate->score && record->count >= least)
		{
			int *claims = palloc(record->count * sizeof(int));
			int score = names_match(header_names(record), known, TIE_TAKES_FIRST, claims);

			if (score > candidate->score)
				*candidate = (Candidate){candidate->delimiter,	  score, 0, position, above,
										 header_is_spaced(record)};
		}
		position = position_after(position, record);
	}
}

static bool
looks_like_path(const Records *records, const char *line)
{
	return records->source->kind == SOURCE_TEXT && records->source->size == strlen(line) &&
		   strpbrk(line, DELIMITERS) == NULL && strpbrk(line, "/\\.") != NULL;
}

/* Returns if the source has no records at all. */
static void
report_no_header(Records *records, Record *record)
{
	Position position = records->next;
	Fault fault;
	char *first;
	bool is_readable = false;

	for (int i = 0; !is_readable && header_try_delimiter(records, i); i++)
	{
		if (!records_sample(records, &position, record, &fault))
			return;
		is_readable = record->count > 0;
	}
	if (!is_readable)
		fault_raise(&fault);

	first = fault_text(records->settings, record->text, record->length);
	ereport(ERROR, errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
			errmsg("found no header that names any of the columns"),
			errdetail("The first line is \"%.*s\".",
					  pg_mbcliplen(first, strlen(first), SHOWN_LENGTH), first),
			looks_like_path(records, first)
				? errhint("To read a file on the server, pass csv_file('path').")
				: errhint("If there is no header, set the option \"header\" to false. If it has "
						  "other names, set \"columns\". If its delimiter is unusual, set "
						  "\"delimiter\"."),
			records_errcontext(records, position.line));
}

/* A header that does not decode would otherwise pass for a title, or for no header. */
static void
check_encoding_above(Records *records, Record *record, int64 line)
{
	Position position = records->next;
	Fault fault;

	while (records_sample(records, &position, record, &fault) && position.line < line &&
		   records_in_sample(records, position))
	{
		if (record->count == 0 && fault.sqlerrcode != ERRCODE_BAD_COPY_FILE_FORMAT)
			fault_raise(&fault);
		position = position_after(position, record);
	}
}

/* Moves past the header, and returns its names. Returns NULL if the source has no records. */
Names *
header_find(Records *records, const Names *known, int64 *line)
{
	Candidate candidates[sizeof(DELIMITERS)] = {0};
	const Candidate *best;
	Record record;
	Fault fault;
	int count;

	window_init_record(&records->window, &record);
	for (count = 0;
		 (count == 0 || candidates[0].score < known->count) && header_try_delimiter(records, count);
		 count++)
	{
		candidates[count].delimiter = count;
		score_lines(records, known, candidates[0].score + 1, &record, &candidates[count]);
	}

	best = best_candidate(candidates, count);
	if (best->score == 0)
	{
		header_try_delimiter(records, 0);
		check_encoding_above(records, &record, NO_LIMIT);
		report_no_header(records, &record);
		return NULL;
	}

	adopt_delimiter(records, best);
	if (best->lines_above > 0)
	{
		check_encoding_above(records, &record, best->position.line);
		if (!records->is_quiet)
			ereport(NOTICE, errmsg_plural("skipped %d line above the header",
										  "skipped %d lines above the header", best->lines_above,
										  best->lines_above));
	}

	records->next = best->position;
	records_sample(records, &records->next, &record, &fault);
	if (record.count == 0)
		fault_raise(&fault);
	*line = records->next.line;
	records->next = position_after(records->next, &record);
	return header_names(&record);
}

static bool
has_quote_after_space(const Records *records, const Record *record)
{
	for (int i = 1; i < record->count; i++)
		if (record->fields[i].length > 1 &&
			record->fields[i].data[1] == records->settings->syntax.quote)
			return true;
	return false;
}

static void
score_records(Records *records, RecordTest *fits, void *argument, Record *record,
			  Candidate *candidate)
{
	Position position = records->next;
	bool is_always_spaced = true;
	Fault fault;

	while (records_sample(records, &position, record, &fault) &&
		   records_in_sample(records, position))
	{
		candidate->score += record->count > 0 && fits(record, argument);
		candidate->fields += record->count;
		is_always_spaced = is_always_spaced && header_is_spaced(record);
		candidate->is_spaced |= is_always_spaced && has_quote_after_space(records, record);
		position = position_after(position, record);
	}

	/* With no header to tell, a space is taken for data unless it stands before a quote. */
	candidate->is_spaced &= is_always_spaced;
}

/* For a file with no header: the delimiter under which the most records fit. */
void
header_find_delimiter(Records *records, RecordTest *fits, void *argument)
{
	Candidate candidates[sizeof(DELIMITERS)] = {0};
	const Candidate *best;
	Record record;
	int count;

	if (records->has_delimiter)
		return;
	window_init_record(&records->window, &record);
	for (count = 0; header_try_delimiter(records, count); count++)
	{
		candidates[count].delimiter = count;
		score_records(records, fits, argument, &record, &candidates[count]);
	}

	/* If none fits, the one that splits most is right for padding, and for the error. */
	best = best_candidate(candidates, count);
	for (int i = 1; best->score == 0 && i < count; i++)
		if (candidates[i].fields > best->fields)
			best = &candidates[i];
	adopt_delimiter(records, best);
}
