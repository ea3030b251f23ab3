/*
 * sniff.h
 *	  Proposing options and columns for a file that has no table yet.
 *
 * Each step adds to the options what it finds, and never changes one that was given.
 */
#ifndef CSVPARSE_SNIFF_H
#define CSVPARSE_SNIFF_H

#include "names.h"
#include "read/records.h"

extern bool sniff_is_sqlcmd(Records *records);

/* Moves to the first record of data. Returns the width, and the header or NULL. */
extern int sniff_layout(Records *records, Options *options, Names **header);

/* Reads the remaining records. A column with no values at all gets InvalidOid. */
extern Oid *sniff_types(Records *records, int width, Options *options);

#endif
