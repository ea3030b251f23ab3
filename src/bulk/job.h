/*
 * job.h
 *	  What the rules in sql/bulk have decided about one bulk write.
 */
#ifndef CSVPARSE_JOB_H
#define CSVPARSE_JOB_H

#include "access/htup.h"
#include "nodes/params.h"
#include "nodes/pg_list.h"
#include "utils/array.h"

#include "convert/convert.h"

/* The fields are those of bulk_sink and bulk_settings, and are described there. */
typedef struct BulkJob
{
	Oid row_type;
	bool is_table;
	List *key_checks;
	char *statement;
	ParamListInfo arguments; /* the first is for the rows */
	char *final_statement;
	List *layouts; /* of the rows and the arguments */

	const Spelling *spelling;
	int64 batch_size; /* 0 for no limit */
	int64 max_call_size;
	char *before;
	char *after;
	bool commits;
	int64 attempts;
	double retry_delay;
	double batch_timeout; /* 0 for none */
} BulkJob;

extern BulkJob *job_create(HeapTupleHeader sink, HeapTupleHeader settings);
extern void job_check_types(const BulkJob *job);
extern void job_execute(const BulkJob *job, const char *sql, ArrayType *rows);

#endif
