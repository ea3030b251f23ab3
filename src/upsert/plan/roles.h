/*
 * roles.h
 *	  Binding an upsert's source, and finding the key, the version and the indicator on both sides.
 */
#ifndef CSVPARSE_UPSERT_ROLES_H
#define CSVPARSE_UPSERT_ROLES_H

#include "stream/stream.h"
#include "upsert/plan/call.h"
#include "upsert/plan/feed.h"
#include "upsert/plan/history.h"

/* The source's columns are those of the stream's shape, and the target's are attribute numbers. */
typedef struct Roles
{
	List *source_key;
	List *target_key;
	List *source_version;
	List *target_version; /* NIL also if the target keeps none */
	const ShapeColumn *indicator;
	AttrNumber mark;
	HistoryColumns history;

	/* The source's columns that have a name of the target's, with the attributes of those names. */
	List *source_values;
	List *target_values;
} Roles;

/* The target is opened anew if it gains columns. Of an empty file, only the key is found. */
extern Roles bind_roles(const UpsertCall *call, const Feed *feed, Relation *target,
						RowStream *stream);

#endif
