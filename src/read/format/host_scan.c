/*
 * host_scan.c
 *	  Finding the fields of a record as a format file lays them out.
 *
 * Nothing is allocated here. A length that lies only makes the window ask for more of the file.
 */
#include "postgres.h"

#include "read/format/host_scan.h"

/* In a prefix of 8 bytes, stands for a value that comes in chunks. */
#define UNKNOWN_LENGTH (PG_UINT64_MAX - 1)

typedef struct HostCursor
{
	HostScan *scan;
	const char *at;
	const char *end;
	bool is_final;
	const char *terminator; /* where the latest one starts */
} HostCursor;

static ScanResult
misfit(HostCursor *cursor, const char *why)
{
	cursor->scan->misfit = why;
	return SCAN_MISFIT;
}

static ScanResult
ran_out(HostCursor *cursor)
{
	cursor->at = cursor->end;
	return cursor->is_final ? misfit(cursor, NULL) : SCAN_NEEDS_DATA;
}

static inline bool
has_bytes(const HostCursor *cursor, uint64 count)
{
	return count <= cursor->end - cursor->at;
}

static inline ScanResult
take_bytes(HostCursor *cursor, uint64 length, Field *field)
{
	if (unlikely(!has_bytes(cursor, length)))
		return ran_out(cursor);
	*field = (Field){cursor->at, length, FIELD_QUOTED};
	cursor->at += length;
	return SCAN_OK;
}

/* Takes a value in length-prefixed chunks, as bcp writes long xml. An empty chunk ends it. */
static ScanResult
take_chunks(HostCursor *cursor, Field *field)
{
	const char *start = cursor->at;
	uint64 length;

	do
	{
		if (!has_bytes(cursor, CHUNK_PREFIX))
			return ran_out(cursor);
		length = native_unsigned(cursor->at, CHUNK_PREFIX);
		if (length > MAX_RECORD_SIZE)
			return misfit(cursor, "The length of a chunk is more than a record can have");
		if (!has_bytes(cursor, CHUNK_PREFIX + length))
			return ran_out(cursor);
		cursor->at += CHUNK_PREFIX + length;
	} while (length > 0);

	*field = (Field){start, cursor->at - start, FIELD_QUOTED | FIELD_CHUNKED};
	return SCAN_OK;
}

static inline ScanResult
take_prefixed(HostCursor *cursor, const HostField *host, Field *field)
{
	uint64 length;

	if (unlikely(!has_bytes(cursor, host->prefix)))
		return ran_out(cursor);
	length = native_unsigned(cursor->at, host->prefix);

	if (length == PG_UINT64_MAX >> (sizeof(uint64) - host->prefix) * BITS_PER_BYTE ||
		(length == 0 && host->size > 0))
	{
		cursor->at += host->prefix;
		*field = (Field){cursor->at, 0, 0};
		return SCAN_OK;
	}
	if (unlikely(length != host->size))
	{
		if (host->size > 0)
			return misfit(cursor, "Its prefix is not the length of its type");
		if (length == UNKNOWN_LENGTH)
		{
			cursor->at += host->prefix;
			return take_chunks(cursor, field);
		}
		if (length > MAX_RECORD_SIZE || (host->length > 0 && length > host->length))
			return misfit(cursor, "Its prefix is more than its greatest length");
	}
	cursor->at += host->prefix;
	return take_bytes(cursor, length, field);
}

/* A final LF also matches CRLF. Returns the terminator's length at a place, or 0. */
static inline int
terminator_at(const Token *token, const char *at, const char *end)
{
	int stem = token->length - 1;

	if (end - at < token->length)
		return 0;
	for (int i = 0; i < stem; i++)
		if (at[i] != token->bytes[i])
			return 0;
	if (at[stem] == token->bytes[stem])
		return token->length;
	return token->bytes[stem] == '\n' && at[stem] == '\r' && end - at > token->length &&
				   at[token->length] == '\n'
			   ? token->length + 1
			   : 0;
}

/* How much of a terminator is left without the line end, which a file's last line may lack. */
static int
length_without_line_end(const Token *token)
{
	int length = token->length;

	if (token->bytes[length - 1] == '\n')
		length -= 1 + (length > 1 && token->bytes[length - 2] == '\r');
	return length;
}

static bool
is_last(const HostCursor *cursor, const HostField *host)
{
	const HostLayout *layout = cursor->scan->layout;

	return host == &layout->fields[layout->count - 1];
}

/* Where the last field ends if the data stops short of its line end, or else NULL. */
static const char *
end_without_line_end(const HostCursor *cursor, const HostField *host)
{
	int length = length_without_line_end(&host->terminator);

	if (!cursor->is_final || !is_last(cursor, host) || !cursor->scan->layout->is_textual ||
		!has_bytes(cursor, length) || memchr(cursor->at, '\n', cursor->end - cursor->at) != NULL ||
		memcmp(cursor->end - length, host->terminator.bytes, length) != 0)
		return NULL;
	return cursor->end - length;
}

/* Passes over the terminator that must follow a field whose end is known. */
static ScanResult
take_terminator(HostCursor *cursor, const HostField *host)
{
	int length = terminator_at(&host->terminator, cursor->at, cursor->end);

	cursor->terminator = cursor->at;
	if (length > 0)
		cursor->at += length;
	else if (end_without_line_end(cursor, host) == cursor->at)
		cursor->at = cursor->terminator = cursor->end;
	else if (!has_bytes(cursor, host->terminator.length + !cursor->is_final))
		return ran_out(cursor);
	else
		return misfit(cursor, "Its terminator is not where its value ends");
	return SCAN_OK;
}

static ScanResult
take_quoted(HostCursor *cursor, const HostField *host, Field *field)
{
	char quote = *cursor->at;
	const char *start = cursor->at + 1;
	const char *at = start;
	uint32 flags = FIELD_QUOTED;

	while ((at = memchr(at, quote, cursor->end - at)) != NULL && at + 1 < cursor->end &&
		   at[1] == quote)
	{
		flags |= FIELD_ESCAPED;
		at += 2;
	}
	if (at == NULL)
		return ran_out(cursor);
	*field = (Field){start, at - start, flags};
	cursor->at = at + 1;
	return take_terminator(cursor, host);
}

/* Where the next terminator could start, or NULL. */
static inline const char *
find_candidate(const Token *token, const char *at, const char *end)
{
	const char *found = memchr(at, token->bytes[0], end - at);

	if (found != NULL && found > at && found[-1] == '\r' && token->length == 1 && *found == '\n')
		return found - 1;
	return found;
}

static inline ScanResult
take_terminated(HostCursor *cursor, const HostField *host, Field *field)
{
	const char *start = cursor->at;
	const char *at = start;

	if (unlikely(at < cursor->end && (unsigned char) *at == cursor->scan->layout->quote))
		return take_quoted(cursor, host, field);

	for (; (at = find_candidate(&host->terminator, at, cursor->end)) != NULL; at++)
	{
		int length = terminator_at(&host->terminator, at, cursor->end);

		if (length > 0 && (host->type != HOST_NCHAR || (at - start) % 2 == 0))
		{
			*field = (Field){start, at - start, 0};
			cursor->terminator = at;
			cursor->at = at + length;
			return SCAN_OK;
		}
	}

	at = end_without_line_end(cursor, host);
	if (at == NULL)
		return ran_out(cursor);
	*field = (Field){start, at - start, 0};
	cursor->at = cursor->terminator = cursor->end;
	return SCAN_OK;
}

static inline ScanResult
take_field(HostCursor *cursor, const HostField *host, Field *field)
{
	ScanResult result;

	if (host->prefix > 0)
		result = take_prefixed(cursor, host, field);
	else if (!host_field_is_fixed(host))
		return take_terminated(cursor, host, field);
	else
	{
		result = take_bytes(cursor, host->length, field);
		field->flags = host->size > 0 ? FIELD_QUOTED : 0;
	}
	return host->terminator.length > 0 && result == SCAN_OK ? take_terminator(cursor, host)
															: result;
}

static int
count_lines(const char *text, const char *end)
{
	int count = 0;

	for (; (text = memchr(text, '\n', end - text)) != NULL; text++)
		count++;
	return count;
}

/* An editor or a transfer may have ended a text file with a line break. */
static bool
is_at_end(const HostCursor *cursor)
{
	size_t left = cursor->end - cursor->at;

	return left == 0 || (left <= 2 && cursor->scan->layout->is_textual &&
						 !cursor->scan->counts_lines && strspn(cursor->at, "\r\n") >= left);
}

ScanResult
host_scan_record(const Scanner *scanner, size_t start, Record *record, void *argument)
{
	HostScan *scan = argument;
	const HostLayout *layout = scan->layout;
	const char *text = scanner->data + start;
	HostCursor cursor = {scan, text, scanner->data + scanner->length, scanner->is_final};
	Field skipped;

	*record = (Record){record->fields, record->capacity, 0, text};
	if (unlikely(is_at_end(&cursor)))
		return scanner->is_final ? SCAN_END : SCAN_NEEDS_DATA;
	if (unlikely(record->capacity < layout->column_count))
		return SCAN_NEEDS_FIELDS;

	for (const HostField *host = layout->fields; host < layout->fields + layout->count; host++)
	{
		ScanResult result =
			take_field(&cursor, host, host->column > 0 ? &record->fields[host->slot] : &skipped);

		if (unlikely(result != SCAN_OK))
		{
			scan->field = host - layout->fields + 1;
			record->size = cursor.at - text;
			return result;
		}
	}

	record->count = layout->column_count;
	record->length = record->size = cursor.at - text;
	if (scan->counts_lines)
	{
		record->length = cursor.terminator - text;
		record->inner_lines = count_lines(text, cursor.terminator);
	}
	return SCAN_OK;
}
