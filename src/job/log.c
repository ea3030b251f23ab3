/*
 * log.c
 *	  The table that records each load, so that no content is loaded twice.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "compat.h"
#include "job/log.h"
#include "schema/relation.h"
#include "statement.h"

PG_FUNCTION_INFO_V1(csvparse_log_load);

/* In the last field of an advisory lock's tag, where SQL's own functions put 1 or 2. */
typedef enum LogLock
{
	LOCK_TARGET = 0x6370,
	LOCK_CONTENT,
	LOCK_SOURCE,
	LOCK_CREATION
} LogLock;

/* A load that the log has. */
typedef struct PastLoad
{
	MemoryContext context;
	const char *preferred_source;

	char *source; /* NULL if none was found */
	TimestampTz finished_at;
	bool has_same_content;
} PastLoad;

/* Users keep these tables, so a later release may add columns but must do with these. */
static const struct
{
	const char *name;
	Oid type;
} columns[] = {
	{"target", TEXTOID},
	{"source", TEXTOID},
	{"sha256", BYTEAOID},
	{"bytes", INT8OID},
	{"status", TEXTOID},
	{"started_at", TIMESTAMPTZOID},
	{"finished_at", TIMESTAMPTZOID},
	{"counts", JSONBOID},
	{"message", TEXTOID},
};

static bool
take_lock(const LogEntry *entry, LogLock kind, const void *key, int length, bool waits)
{
	uint64 hash =
		hash_bytes_extended((const uint8 *) entry->target, strlen(entry->target), entry->table);
	LOCKTAG tag;

	hash = hash_bytes_extended(key, length, hash);
	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, hash >> 32, (uint32) hash, kind);
	return LockAcquire(&tag, ExclusiveLock, false, !waits) != LOCKACQUIRE_NOT_AVAIL;
}

static Oid
open_table(const char *name)
{
	RangeVar *variable = makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name)));
	Oid table = RangeVarGetRelid(variable, RowExclusiveLock, true);

	if (!OidIsValid(table))
	{
		take_lock(&(LogEntry){0, ""}, LOCK_CREATION, name, strlen(name), true);
		AcceptInvalidationMessages();
		table = RangeVarGetRelid(variable, RowExclusiveLock, true);
	}
	if (!OidIsValid(table))
	{
		name = quote_qualified_identifier(variable->schemaname, variable->relname);
		run_utility(psprintf(
			"CREATE TABLE %1$s (target text, source text, sha256 bytea, bytes bigint, status text, started_at timestamptz, finished_at timestamptz, counts jsonb, message text);"
			"CREATE INDEX ON %1$s (sha256) WHERE status OPERATOR(pg_catalog.=) 'loaded';"
			"CREATE INDEX ON %1$s (target, finished_at) WHERE status OPERATOR(pg_catalog.=) 'loaded' AND finished_at IS NOT NULL",
			name));
		table = RangeVarGetRelid(variable, RowExclusiveLock, false);
	}
	for (int i = 0; i < lengthof(columns); i++)
		if (get_atttype(table, get_attnum(table, columns[i].name)) != columns[i].type)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("%s is not a log table", get_rel_name(table)),
					errdetail("It has no column \"%s\" of type %s.", columns[i].name,
							  format_type_be(columns[i].type)),
					errhint("Name a table that does not exist yet, and it will be created."));
	return table;
}

LogEntry *
log_begin(const Options *options, const char *target, const char *source)
{
	LogEntry *entry;

	if (!option_given(options, OPT_LOG_TABLE))
		return NULL;
	if (option_given(options, OPT_MAX_ROWS))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("option \"max_rows\" cannot be used with \"log_table\""),
			errdetail("The rest of the file would count as loaded, and be skipped from then on."),
			errhint("Leave one of the two out."));

	entry = palloc(sizeof(LogEntry));
	*entry = (LogEntry){open_table(option_string(options, OPT_LOG_TABLE, NULL)), target, source,
						GetCurrentTimestamp(), DT_NOBEGIN};
	if (strcmp(relation_sql_name(entry->table), target) == 0)
		option_reject(OPT_LOG_TABLE, "It must be another table than the target.");
	require_privilege(entry->table, ACL_INSERT, NIL);
	return entry;
}

/*
 * The content is known before any of it is loaded, so that a repeat fires no trigger, draws from
 * no sequence and breaks no unique key. A stream can't be read twice, and an archive is slow to
 * unpack, so their content waits in a temporary file.
 */
Source *
log_digest(LogEntry *entry, Source *source, const Options *options)
{
	Source *content;
	Source *again;

	require_privilege(entry->table, ACL_SELECT, NIL);
	content_start_digest(source);
	content = content_open(source, options);
	again = content->size == UNKNOWN_SIZE ? source_make_rewindable(content) : source;
	entry->digest = content_finish_digest(source, options);
	entry->has_digest = true;
	source_rewind(again);
	return again;
}

static Datum
digest_datum(const ContentDigest *digest)
{
	return PointerGetDatum(
		cstring_to_text_with_len((const char *) digest->sha256, sizeof(digest->sha256)));
}

static void
take_past_load(TupleTableSlot *row, void *argument)
{
	PastLoad *load = argument;
	char *source = slot_value_text(row, 0, "");

	if (load->source != NULL && strcmp(source, load->preferred_source) != 0)
		return;
	load->source = MemoryContextStrdup(load->context, source);
	load->finished_at = DatumGetTimestampTz(row->tts_values[1]);
	load->has_same_content = !row->tts_isnull[2] && DatumGetBool(row->tts_values[2]);
}

/* At any isolation level this sees what the session that held the lock before us has committed. */
static PastLoad
find_past_load(const LogEntry *entry, const char *clause)
{
	ParamListInfo parameters = makeParamList(2);
	PastLoad load = {CurrentMemoryContext, entry->source};
	Statement *query;

	Assert(entry->has_digest);
	set_parameter(parameters, 0, TEXTOID, CStringGetTextDatum(entry->target), false);
	set_parameter(parameters, 1, BYTEAOID, digest_datum(&entry->digest), false);
	query = statement_prepare(
		psprintf("SELECT source, finished_at, sha256 OPERATOR(pg_catalog.=) $2 FROM %s "
				 "WHERE target OPERATOR(pg_catalog.=) $1 "
				 "AND status OPERATOR(pg_catalog.=) 'loaded' %s",
				 relation_sql_name(entry->table), clause),
		parameters);
	statement_expect(query, 1, TIMESTAMPTZOID);
	statement_plan(query);
	CommandCounterIncrement();
	statement_run(query, GetLatestSnapshot(), take_past_load, &load);
	return load;
}

static char *
find_same_content(const LogEntry *entry)
{
	return find_past_load(entry, "AND sha256 OPERATOR(pg_catalog.=) $2").source;
}

char *
log_find_content(const LogEntry *entry)
{
	take_lock(entry, LOCK_CONTENT, entry->digest.sha256, sizeof(entry->digest.sha256), true);
	return find_same_content(entry);
}

char *
log_find_snapshot(LogEntry *entry, List *later_sources)
{
	PastLoad latest;
	ListCell *cell;

	take_lock(entry, LOCK_TARGET, "", 0, true);
	latest = find_past_load(entry, "AND finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT 1");
	if (latest.source == NULL)
		return NULL;
	entry->previous_finish = latest.finished_at;
	if (latest.has_same_content)
		return latest.source;

	/* A folder that is run again must not take the table back through its earlier states. */
	foreach (cell, later_sources)
		if (strcmp(lfirst(cell), latest.source) == 0)
			return find_same_content(entry);
	return NULL;
}

bool
log_try_claim(const LogEntry *entry)
{
	return take_lock(entry, LOCK_SOURCE, entry->source, strlen(entry->source), false);
}

static void
write_entry(const LogEntry *entry, const char *status, Jsonb *counts, const char *message)
{
	/* The latest load is told by this time, so it must rise even if the clock is set back. */
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz finish =
		TIMESTAMP_NOT_FINITE(entry->previous_finish) ? now : Max(now, entry->previous_finish + 1);
	NullableDatum row[lengthof(columns)] = {
		{CStringGetTextDatum(entry->target)},
		{CStringGetTextDatum(entry->source)},
		{digest_datum(&entry->digest), !entry->has_digest},
		{Int64GetDatum(entry->digest.bytes), !entry->has_digest},
		{CStringGetTextDatum(status)},
		{TimestampTzGetDatum(entry->started_at)},
		{TimestampTzGetDatum(finish)},
		{PointerGetDatum(counts), counts == NULL},
		{message != NULL ? CStringGetTextDatum(message) : 0, message == NULL},
	};
	ParamListInfo parameters = makeParamList(lengthof(columns));

	for (int i = 0; i < lengthof(columns); i++)
		set_parameter(parameters, i, columns[i].type, row[i].value, row[i].isnull);
	statement_run(
		statement_prepare(
			psprintf(
				"INSERT INTO %s (target, source, sha256, bytes, status, started_at, finished_at, counts, message) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
				relation_sql_name(entry->table)),
			parameters),
		NULL, NULL, NULL);
}

void
log_loaded(const LogEntry *entry, Jsonb *counts)
{
	write_entry(entry, "loaded", counts, NULL);
}

void
log_counts(const LogEntry *entry, int count, const char *const *names, const int64 *values)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < count; i++)
	{
		JsonbValue name = {jbvString, .val.string = {strlen(names[i]), pstrdup(names[i])}};
		JsonbValue value = {jbvNumeric, .val.numeric = int64_to_numeric(values[i])};

		pushJsonbValue(&state, WJB_KEY, &name);
		pushJsonbValue(&state, WJB_VALUE, &value);
	}
	log_loaded(entry, JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

void
log_skipped(const LogEntry *entry, const char *original, bool is_quiet)
{
	if (!is_quiet)
		ereport(NOTICE,
				errmsg("skipped \"%s\", whose content is already loaded into %s", entry->source,
					   entry->target),
				errdetail("It came as \"%s\", according to table %s.", original,
						  get_rel_name(entry->table)));
	write_entry(entry, "skipped", NULL, psprintf("already loaded as \"%s\"", original));
}

void
log_failed(const LogEntry *entry, const ErrorData *error)
{
	const char *labels[] = {"DETAIL", "HINT", "CONTEXT"};
	const char *parts[] = {error->detail, error->hint, error->context};
	char *message = error->message;

	for (int i = 0; i < lengthof(parts); i++)
		if (parts[i] != NULL)
			message = psprintf("%s\n%s:  %s", message, labels[i], parts[i]);
	write_entry(entry, "failed", NULL, message);
}

Datum
csvparse_log_load(PG_FUNCTION_ARGS)
{
	LogEntry *entry =
		log_begin(options_parse(PG_GETARG_JSONB_P(0), ~0), text_to_cstring(PG_GETARG_TEXT_PP(1)),
				  text_to_cstring(PG_GETARG_TEXT_PP(2)));

	if (entry != NULL)
	{
		entry->started_at = PG_GETARG_TIMESTAMPTZ(3);
		log_loaded(entry, PG_GETARG_JSONB_P(4));
	}
	PG_RETURN_VOID();
}
