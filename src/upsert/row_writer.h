/*
 * row_writer.h
 *	  Updating and deleting rows at the addresses where the scan found them.
 */
#ifndef CSVPARSE_UPSERT_ROW_WRITER_H
#define CSVPARSE_UPSERT_ROW_WRITER_H

#include "upsert/spools.h"

extern bool can_write_rows(const Spools *spools);
extern void write_rows(const Spools *spools, int64 written[NUM_OUTCOMES]);

#endif
