/*
 * format_files.c
 *	  The target "format_files": any format file and any data give valid text, or a user's error.
 *
 * An input is as for the target "readers", with the format file up to a Ctrl-A. This one needs no
 * SQL, and so is about a hundred times as fast.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "read/records.h"
#include "targets.h"

#define KEYS 6

static Options *
choose_options(const char *keys, const char *format_file)
{
	Options *options = options_parse(NULL, OPTIONS_READ);

	option_set_string(options, OPT_FORMAT_FILE, format_file);
	option_set_string(options, OPT_ON_ERROR, "ignore");
	if (memchr(keys, 'l', KEYS) != NULL)
		option_set_string(options, OPT_ENCODING, "windows-1252");
	if (memchr(keys, '\'', KEYS) != NULL)
		option_set_string(options, OPT_QUOTE, "'");
	if (memchr(keys, 'R', KEYS) != NULL)
		option_set_string(options, OPT_TRAILER, "*T{rows}*");
	if (memchr(keys, '1', KEYS) != NULL)
		option_set_json(options, OPT_SKIP_ROWS, "1");
	return options;
}

static void
read_all(const Options *options, const char *data, size_t size)
{
	Source whole = {.kind = SOURCE_BYTEA, .name = "bytea"};
	Records *records =
		records_open(source_from_sample(&whole, data, size), settings_create(options, false));
	const Record *record = &records->record;
	int64 end = 0;

	while (records_next(records))
	{
		if (records->position.offset < end || record->size == 0 ||
			record->count != records->settings->host_width)
			elog(ERROR, "records overlap, or have another width than the format file");
		end = records->position.offset + record->size;
		for (int i = 0; i < record->count; i++)
			if (!pg_verifymbstr(record->fields[i].data, record->fields[i].length, true))
				elog(ERROR, "a field is not valid text");
	}
}

void
fuzz_format_files(const uint8_t *input, size_t size)
{
	const char *keys = (const char *) input;
	const char *split = size > KEYS ? memchr(keys + KEYS, '\x01', size - KEYS) : NULL;

	if (split == NULL || !pg_verifymbstr(keys + KEYS, split - keys - KEYS, true))
		return;

	PG_TRY();
	{
		read_all(choose_options(keys, pnstrdup(keys + KEYS, split - keys - KEYS)), split + 1,
				 keys + size - split - 1);
	}
	PG_CATCH();
	{
		if (geterrcode() == ERRCODE_INTERNAL_ERROR)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
}
