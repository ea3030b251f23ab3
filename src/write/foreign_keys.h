/*
 * foreign_keys.h
 *	  Checking each distinct value of a foreign key once, in place of a trigger for each row.
 */
#ifndef CSVPARSE_WRITE_FOREIGN_KEYS_H
#define CSVPARSE_WRITE_FOREIGN_KEYS_H

#include "nodes/execnodes.h"

/* The referenced rows that one statement has found and locked. */
typedef struct ParentKeys ParentKeys;

/* The foreign keys of one table or partition, for inserts or for updates. */
typedef struct KeyChecks KeyChecks;

extern ParentKeys *parent_keys_create(void);

/* The position of the first row whose parent was not found, or 0 if that can't be told. */
extern int64 parent_keys_first_orphan(const ParentKeys *parents);
extern void parent_keys_end(ParentKeys *parents);

extern KeyChecks *key_checks_create(ParentKeys *parents, ResultRelInfo *table, CmdType command);

/*
 * Between these two, the triggers of the keys that the row is known to keep are off. The first
 * returns false if the table has no AFTER ROW trigger left to queue.
 */
extern bool key_checks_begin_row(KeyChecks *checks, TupleTableSlot *old_row,
								 TupleTableSlot *new_row, int64 position);
extern void key_checks_end_row(KeyChecks *checks);

/*
 * The checks are final if nothing can supply a row's parent before the statement ends. Only then
 * may the second be called, which returns the name of the first constraint that a new row breaks,
 * or NULL.
 */
extern bool key_checks_are_final(const KeyChecks *checks);
extern const char *key_checks_broken_by(KeyChecks *checks, TupleTableSlot *row);

#endif
