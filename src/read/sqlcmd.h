/*
 * sqlcmd.h
 *	  What sqlcmd prints around and between the values of a result.
 */
#ifndef CSVPARSE_SQLCMD_H
#define CSVPARSE_SQLCMD_H

#include "read/records.h"

extern void sqlcmd_open(Records *records);
extern bool sqlcmd_is_rule(const Record *line);
extern bool sqlcmd_takes_line(Records *records, Position position, const Record *line);
extern bool sqlcmd_prepare(Records *records, Record *record, Fault *fault);
extern void sqlcmd_check_count(const Records *records);

#endif
