/*
 * attempts.h
 *	  Running one statement of a bulk write until it succeeds or there is no point in going on.
 */
#ifndef CSVPARSE_ATTEMPTS_H
#define CSVPARSE_ATTEMPTS_H

#include "bulk/job.h"

extern void execute_with_retries(const BulkJob *job, const char *sql, ArrayType *rows,
								 int64 *attempts);

#endif
