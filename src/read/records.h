/*
 * records.h
 *	  A source as a sequence of records, whose fields are valid text.
 */
#ifndef CSVPARSE_RECORDS_H
#define CSVPARSE_RECORDS_H

#include "nodes/bitmapset.h"

#include "read/faults.h"
#include "read/window.h"

/* A flag beside the scanner's: the field is bcp's empty value. */
#define FIELD_LONE_NUL (1 << 2)

typedef struct Position
{
	int64 offset;
	int64 line;
} Position;

/* In a file of one column, a blank line may be a value. */
typedef enum BlankLines
{
	BLANKS_ARE_SKIPPED,
	BLANKS_COUNT_BETWEEN_RECORDS,
	BLANKS_COUNT
} BlankLines;

typedef struct Records
{
	/* The current record, which lasts until the next call. */
	Record record;
	Position position;

	const Settings *settings;
	Source *source;
	const char *name; /* the option source_name, a file's path, or NULL */
	Window window;
	Position next;
	int64 stop_at; /* no record that starts here or later is read */
	int64 count;   /* good and bad */
	bool has_delimiter;
	bool is_finished;
	bool has_unread;
	bool is_quiet; /* raises no NOTICE or WARNING */
	Rejects rejects;
	MemoryContext record_context; /* reset for each record, and free for its consumer to use */

	/* Told by a reader that knows the columns. */
	int width;
	char **field_names;		 /* "width" of them, or NULL */
	Bitmapset *digit_fields; /* those for numbers and dates */
	BlankLines blank_lines;

	bool needs_look[256]; /* at a line that starts with this byte, as it may be no record */
	int64 usable_until;	  /* bytes before it need no check and no conversion */
	int64 blanks_count_until;
	bool has_only_blanks_left; /* from there on */
	int64 body_until;		   /* a record that starts before it is not in the footer */
	int64 rescanned;		   /* bytes, in looking for the ends of damaged records */
	int last_width;
	bool lacks_line_end;
	struct SqlcmdLayout *sqlcmd;
} Records;

/* The column that a field is to fill. */
typedef struct ExpectedField
{
	char *name; /* NULL if there is none */
	Oid type;
	int32 typmod;
} ExpectedField;

extern Records *records_open(Source *source, const Settings *settings);
extern bool records_next(Records *records);
extern void records_reject(Records *records, Fault *fault);
extern void records_finish(Records *records);

/* Before the first record. */
extern void records_expect(Records *records, int width, const ExpectedField *fields);
extern void records_send_rejects(Records *records, RejectSink *sink, void *argument);
extern bool records_set_quiet(Records *records, bool is_quiet);

/* At any time. */
extern int records_errcontext(const Records *records, int64 line);
extern const char *records_source_name(const Records *records);
extern char records_delimiter(const Records *records);

/* Once records_next has returned false. */
extern bool records_lack_line_end(const Records *records);
extern bool records_left_unread(const Records *records);

/* Looking ahead of the next record, and passing over what was seen there. */
extern ScanResult records_scan(Records *records, Position *position, Record *record);
extern bool records_sample(Records *records, Position *position, Record *record, Fault *fault);
extern bool records_peek(Records *records, int64 offset, Record *record);
extern const char *records_guess_dialect(Records *records);
extern void records_move_to(Records *records, Position position);
extern void records_skip_header(Records *records);
extern void records_set_delimiter(Records *records, Token delimiter, Spacing spacing);

/* What a search for the header or the delimiter may cover. */
#define SAMPLE_LINES 100
#define SAMPLE_SIZE (16 * 1024 * 1024)

static inline bool
records_in_sample(const Records *records, Position position)
{
	return position.line - records->next.line < SAMPLE_LINES &&
		   position.offset - records->next.offset < SAMPLE_SIZE;
}

static inline Position
position_after(Position position, const Record *record)
{
	return (Position){position.offset + record->size, position.line + record->inner_lines + 1};
}

static inline void
field_trim(Field *field)
{
	while (field->length > 0 && (field->data[0] == ' ' || field->data[0] == '\t'))
		field->data++, field->length--;
	while (field->length > 0 &&
		   (field->data[field->length - 1] == ' ' || field->data[field->length - 1] == '\t'))
		field->length--;
}

/* How many fields a record has without the empty ones at its end. */
static inline int
record_filled_width(const Record *record)
{
	int width = record->count;

	while (width > 0 && record->fields[width - 1].length == 0)
		width--;
	return width;
}

#endif
