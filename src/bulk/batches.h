/*
 * batches.h
 *	  Rows of the table type, packed into one array for each call.
 */
#ifndef CSVPARSE_BATCHES_H
#define CSVPARSE_BATCHES_H

#include "lib/stringinfo.h"
#include "storage/fd.h"

#include "bulk/job.h"

typedef struct Batches
{
	const BulkJob *job;
	int64 count;
	TupleDesc layout; /* of the table type, when the job began */

	StringInfoData array; /* the one batch that is in memory */
	int array_rows;
	int touched; /* bytes of it that have been in use */

	File file; /* all batches, unless there is only one; else 0 */
	off_t position;
} Batches;

extern Batches *batches_create(const BulkJob *job);
extern HeapTupleHeader batches_add_row(Batches *batches, HeapTupleHeader row, int length);
extern void batches_complete(Batches *batches);
extern ArrayType *batches_next(Batches *batches);
extern void batches_check_layout(const Batches *batches);
extern void batches_close(Batches *batches);

#endif
