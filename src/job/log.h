/*
 * log.h
 *	  The table that records each load, so that no content is loaded twice.
 */
#ifndef CSVPARSE_LOG_H
#define CSVPARSE_LOG_H

#include "datatype/timestamp.h"

#include "read/content.h"

/* A row of the log, until it is written. */
typedef struct LogEntry
{
	Oid table;
	const Options *options;
	const char *target;
	const char *source;
	TimestampTz started_at;
	TimestampTz previous_finish; /* of the target's latest load, if that was looked up */
	bool has_digest;
	ContentDigest digest;
} LogEntry;

/* Creates the table if it is absent. Returns NULL without the option "log_table". */
extern LogEntry *log_begin(const Options *options, const char *target, const char *source);

/* Reads the whole content, and returns a source that gives it again. */
extern Source *log_digest(LogEntry *entry, Source *source, const Options *options);

/*
 * These return the name under which the target got the content, or NULL. Until the transaction
 * ends, another session that asks the same has to wait. The second is for a snapshot, and counts
 * only the latest load, or an earlier one if the latest came from among "later_sources".
 */
extern char *log_find_content(const LogEntry *entry);
extern char *log_find_snapshot(LogEntry *entry, List *later_sources);

/* Claims the source's name until the transaction ends. Fails if another session has it. */
extern bool log_try_claim(const LogEntry *entry);

/* Each writes the row, with the status "loaded", "skipped" or "failed". */
extern void log_counts(const LogEntry *entry, int count, const char *const *names,
					   const int64 *values);
extern void log_skipped(const LogEntry *entry, const char *original, bool is_quiet);
extern void log_failed(const LogEntry *entry, const ErrorData *error);

#endif
