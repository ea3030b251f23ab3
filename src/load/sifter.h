/*
 * sifter.h
 *	  Inserting the rows that a table accepts, and rejecting those that break its constraints.
 */
#ifndef CSVPARSE_SIFTER_H
#define CSVPARSE_SIFTER_H

#include "typed/reader.h"
#include "write/table_writer.h"

typedef struct Sifter Sifter;

extern Sifter *sifter_begin(Relation target, TableWriter *writer, Reader *reader, List *identities);
extern void sifter_add(Sifter *sifter);
extern void sifter_end(Sifter *sifter);

#endif
