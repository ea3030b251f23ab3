/*
 * feed.h
 *	  The vocabulary of change feeds: what indicators mean, and what a known feed has.
 */
#ifndef CSVPARSE_UPSERT_FEED_H
#define CSVPARSE_UPSERT_FEED_H

#include "options.h"

typedef enum Operation
{
	OPERATION_UPSERT,
	OPERATION_INSERT,	/* an upsert that the feed calls an insert, which counts only in a tie */
	OPERATION_SNAPSHOT, /* an upsert from before the feed's log, which may have no version */
	OPERATION_DELETE,
	OPERATION_MISSING, /* no row of the source, but a key of the target that it may lack */
	OPERATION_IGNORE,
	OPERATION_UNKNOWN
} Operation;

typedef struct Feed
{
	List *meanings;
	Operation otherwise;

	/* The columns that it has unless the caller names others. */
	List *indicators; /* any one of them */
	List *versions;	  /* the first, and those of the others that it has */

	bool upsert_wins_ties;
	bool is_debezium;
} Feed;

extern Feed *feed_create(const Options *options);
extern Operation feed_operation(const Feed *feed, const char *indicator, int length);
extern bool is_debezium_placeholder(Datum value, bool is_text);

static inline bool
is_upsert(Operation operation)
{
	return operation < OPERATION_DELETE;
}

#endif
