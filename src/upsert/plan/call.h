/*
 * call.h
 *	  The arguments of an upsert.
 */
#ifndef CSVPARSE_UPSERT_CALL_H
#define CSVPARSE_UPSERT_CALL_H

#include "nodes/pg_list.h"

/* Keys and versions are lists of names with commas between them. Each may be NULL. */
typedef struct UpsertCall
{
	Oid target;
	const char *key;	 /* as the target names it */
	const char *version; /* as the source names it */
	const char *indicator;
	List *attnums; /* the columns that the source may fill, or NIL for all */

	/* From the long form, which has each under both names. */
	const char *source_key;
	const char *target_version;

	bool is_dry_run; /* for a diff, which only reads */
} UpsertCall;

/* Double quotes or brackets protect a name that has a comma in it. NULL gives NIL. */
extern List *split_names(const char *list);

#endif
