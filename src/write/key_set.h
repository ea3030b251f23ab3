/*
 * key_set.h
 *	  Keys that have been seen, by their bytes. It forgets them all when it outgrows work_mem.
 */
#ifndef CSVPARSE_WRITE_KEY_SET_H
#define CSVPARSE_WRITE_KEY_SET_H

#include "access/tupdesc.h"

typedef struct KeySet KeySet;

extern KeySet *key_set_create(void);

/* The values are those of some attributes of a row, and none is NULL. */
extern bool key_set_has(KeySet *set, TupleDesc descriptor, const AttrNumber *attnums,
						const Datum *values, int count);

/* Adds the key that was last asked for. */
extern void key_set_add_last(KeySet *set);
extern void key_set_clear(KeySet *set);

#endif
