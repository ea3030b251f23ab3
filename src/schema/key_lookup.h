/*
 * key_lookup.h
 *	  Finding rows by key in a table's own B-tree, or in that of the partition that can hold them.
 */
#ifndef CSVPARSE_SCHEMA_KEY_LOOKUP_H
#define CSVPARSE_SCHEMA_KEY_LOOKUP_H

#include "executor/tuptable.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

typedef struct LookupKey
{
	Relation table;
	int count;
	const AttrNumber *attnums;
	const Oid *operators; /* of equality, with the column on the left */
} LookupKey;

typedef struct KeyLookup KeyLookup;

/*
 * Returns NULL if no index serves. It sees no inheritance child, and checks neither privileges nor
 * row security. With "walks", the keys must rise in their types' default order, and where the index
 * allows it is read from one to the next instead of being searched for each.
 */
extern KeyLookup *key_lookup_begin(const LookupKey *key, Snapshot snapshot, LOCKMODE lock,
								   bool walks);

/* The rows of a key that has no NULL, each in the layout of its own table, and then NULL. */
extern TupleTableSlot *key_lookup_first(KeyLookup *lookup, const Datum *values);
extern TupleTableSlot *key_lookup_next(KeyLookup *lookup, const Datum *values);

/* About the row in hand. The map gives its attribute for each of the root's, or is NULL. */
extern Relation key_lookup_table(const KeyLookup *lookup);
extern const AttrNumber *key_lookup_map(const KeyLookup *lookup);

extern bool key_lookup_exists(KeyLookup *lookup, const Datum *values, Snapshot snapshot);

/* Whether a walk has passed the last row. */
extern bool key_lookup_is_exhausted(const KeyLookup *lookup);
extern void key_lookup_end(KeyLookup *lookup);

/* Whether an index that is always in force lets the key match at most one row. */
extern bool key_is_unique(const LookupKey *key);

#endif
