/*
 * routine.h
 *	  One source into a procedure, and logged.
 */
#ifndef CSVPARSE_JOB_ROUTINE_H
#define CSVPARSE_JOB_ROUTINE_H

#include "bulk/send.h"

/* bulk_write with the option "log_table". Returns 0 for a file that was sent before. */
extern int64 bulk_write_logged(BulkRequest *request);

#endif
