/*
 * batches.c
 *	  Rows of the table type, packed into one array for each call.
 *
 * The source is read to its end before the first call, so several batches wait in a temporary
 * file. In return a bad row stops the job before anything is committed, a batch can be tried again
 * in a new transaction, and the procedure is free to change or truncate the source.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "access/htup_details.h"
#include "commands/tablespace.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/typcache.h"
#include "utils/wait_event.h"

#include "bulk/batches.h"
#include "compat.h"

#define ARRAY_HEADER_SIZE ARR_OVERHEAD_NONULLS(1)

/* A table does not care where batches end, so its batches are kept this small. */
#define TABLE_BATCH_BYTES (8 * 1024 * 1024)

#define TOUCH_AHEAD_BYTES (512 * 1024)
#define LARGEST_PAGE_BYTES (64 * 1024)

static void
start_array(Batches *batches)
{
	memset(batches->array.data, 0, ARRAY_HEADER_SIZE);
	batches->array.len = ARRAY_HEADER_SIZE;
	batches->array_rows = 0;
}

Batches *
batches_create(const BulkJob *job)
{
	Batches *batches = palloc0(sizeof(Batches));

	batches->job = job;
	batches->layout = lookup_rowtype_tupdesc_copy(job->row_type, -1);
	initStringInfo(&batches->array);
	start_array(batches);
	return batches;
}

static void
check_keys(const BulkJob *job, ArrayType *rows)
{
	int level = NewGUCNestLevel();
	ListCell *cell;

	/* The checks hold index expressions that were printed under this path. */
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	foreach (cell, job->key_checks)
		job_execute(job, lfirst(cell), rows);
	AtEOXact_GUC(true, level);
}

static void
finish_array(Batches *batches)
{
	ArrayType *array = (ArrayType *) batches->array.data;

	array->elemtype = batches->job->row_type;
	if (batches->array_rows == 0)
		SET_VARSIZE(array, sizeof(ArrayType));
	else
	{
		SET_VARSIZE(array, batches->array.len);
		array->ndim = 1;
		ARR_DIMS(array)[0] = batches->array_rows;
		ARR_LBOUND(array)[0] = 1;
	}
	batches->count++;

	if (batches->job->key_checks != NIL)
		check_keys(batches->job, array);
}

static void
write_array(Batches *batches)
{
	StringInfo array = &batches->array;

	if (batches->file == 0)
	{
		PrepareTempTablespaces();
		batches->file = OpenTemporaryFile(batches->job->commits);
	}
	if (FileWrite(batches->file, array->data, array->len, batches->position,
				  WAIT_EVENT_BUFFILE_WRITE) != array->len)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write batches to a temporary file: %m"));
	batches->position += array->len;
}

static bool
array_is_full(const Batches *batches)
{
	const BulkJob *job = batches->job;

	return (job->batch_size > 0 && batches->array_rows == job->batch_size) ||
		   (job->is_table && batches->array.len >= TABLE_BATCH_BYTES);
}

static void
report_oversize(const Batches *batches)
{
	Datum limit = DirectFunctionCall1(pg_size_pretty, Int64GetDatum(batches->job->max_call_size));

	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the rows for one call exceed max_call_size (%s)", TextDatumGetCString(limit)),
			errdetail("Row %d of batch %lld is the first that does not fit.",
					  batches->array_rows + 1, (long long) batches->count + 1),
			errhint("Raise \"max_call_size\", or if the procedure may be called more than once, "
					"set \"batch_size\" (writeBatchSize in copy_activity)."));
}

/* The kernel supplies many pages at once much faster than one for each fault. */
static void
touch_ahead(Batches *batches)
{
	StringInfo array = &batches->array;

	batches->touched = Min(array->len + TOUCH_AHEAD_BYTES, array->maxlen);
#ifdef MADV_POPULATE_WRITE
	if (array->len >= TOUCH_AHEAD_BYTES)
	{
		char *start = (char *) TYPEALIGN_DOWN(LARGEST_PAGE_BYTES, array->data + array->len);

		(void) madvise(start, array->data + batches->touched - start, MADV_POPULATE_WRITE);
	}
#endif
}

/* Returns the copy. */
HeapTupleHeader
batches_add_row(Batches *batches, HeapTupleHeader row, int length)
{
	StringInfo array = &batches->array;
	int padded = DOUBLEALIGN(length);
	char *copy;

	if (array_is_full(batches))
	{
		finish_array(batches);
		write_array(batches);
		start_array(batches);
	}
	if ((int64) array->len + padded > batches->job->max_call_size)
		report_oversize(batches);

	enlargeStringInfo(array, padded);
	if (array->len + padded > batches->touched)
		touch_ahead(batches);
	copy = array->data + array->len;
	memset(copy + padded - ALIGNOF_DOUBLE, 0, ALIGNOF_DOUBLE);
	memcpy(copy, row, length);
	array->len += padded;
	batches->array_rows++;
	return (HeapTupleHeader) copy;
}

/* Ends the adding of rows. With none at all there is still one batch, an empty one. */
void
batches_complete(Batches *batches)
{
	finish_array(batches);
	if (batches->file != 0)
		write_array(batches);
	batches->position = 0;
}

static void
read_bytes(Batches *batches, int length)
{
	if (FileRead(batches->file, batches->array.data, length, batches->position,
				 WAIT_EVENT_BUFFILE_READ) != length)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read batches from a temporary file: %m"));
}

/* The result lasts until the next call. */
ArrayType *
batches_next(Batches *batches)
{
	if (batches->file != 0)
	{
		/* Every batch was formed in this buffer, so every batch fits. */
		read_bytes(batches, VARHDRSZ);
		read_bytes(batches, VARSIZE(batches->array.data));
		batches->position += VARSIZE(batches->array.data);
	}
	return (ArrayType *) batches->array.data;
}

/* Between calls nothing keeps the type from being altered, which would garble the waiting rows. */
void
batches_check_layout(const Batches *batches)
{
	TupleDesc current = lookup_rowtype_tupdesc(batches->job->row_type, -1);
	bool same = current->natts == batches->layout->natts;

	for (int i = 0; same && i < current->natts; i++)
		same = TupleDescAttr(current, i)->atttypid == TupleDescAttr(batches->layout, i)->atttypid;
	ReleaseTupleDesc(current);

	if (!same)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("type %s was altered during the bulk write",
					   format_type_be(batches->job->row_type)),
				errhint("Send the remaining rows again."));
}

/* Must be called after an error too, since a file that outlives commits has no owner. */
void
batches_close(Batches *batches)
{
	if (batches->file != 0)
		FileClose(batches->file);
	batches->file = 0;
}
