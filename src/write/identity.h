/*
 * identity.h
 *	  Moving a column's sequence past values that were written to it explicitly.
 */
#ifndef CSVPARSE_IDENTITY_H
#define CSVPARSE_IDENTITY_H

#include "utils/relcache.h"

typedef struct Identity
{
	int index; /* of the column */
	Oid type;
	Oid sequence;
	int64 lowest;
	int64 highest; /* below lowest until a value is seen */
} Identity;

extern Oid identity_sequence(Relation table, AttrNumber attnum);
extern Identity *identity_watch(Relation table, AttrNumber attnum);
extern void identity_see(Identity *identity, Datum value);
extern void identity_advance(const Identity *identity);

#endif
