/*
 * load.c
 *	  Loading a source into a table.
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/progress.h"
#include "funcapi.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "load/load.h"
#include "load/reject_table.h"
#include "load/sifter.h"
#include "schema/sequence.h"

PG_FUNCTION_INFO_V1(csvparse_load_csv);
PG_FUNCTION_INFO_V1(csvparse_load_stage);

/* Rows between progress reports. */
#define PROGRESS_INTERVAL 1024

typedef struct Load
{
	const LoadRequest *request;
	Reader *reader;
	TableWriter *writer;
	Sifter *sifter;
	List *identities;
} Load;

static bool
keeps_nulls(const LoadRequest *request)
{
	return option_bool(request->settings->options, OPT_KEEP_NULLS, true);
}

/* A failed subtransaction, or a trigger's own load, ends the report. */
static inline bool
progress_has_ended(void)
{
	return MyBEEntry != NULL && MyBEEntry->st_progress_command != PROGRESS_COMMAND_COPY;
}

static void
report_progress(const Load *load)
{
	static const int parameters[] = {PROGRESS_COPY_COMMAND,			 PROGRESS_COPY_TYPE,
									 PROGRESS_COPY_BYTES_TOTAL,		 PROGRESS_COPY_BYTES_PROCESSED,
									 PROGRESS_COPY_TUPLES_PROCESSED, PROGRESS_COPY_TUPLES_EXCLUDED};
	const Records *records = load->reader->records;
	const Source *source = records->source;
	Oid table = RelationGetRelid(load->request->reported_as);
	int64 values[] = {PROGRESS_COPY_COMMAND_FROM,
					  source->kind == SOURCE_FILE	  ? PROGRESS_COPY_TYPE_FILE
					  : source->kind == SOURCE_CLIENT ? PROGRESS_COPY_TYPE_PIPE
													  : PROGRESS_COPY_TYPE_CALLBACK,
					  Max(source->size, 0),
					  source->consumed,
					  records->count - records->rejects.count,
					  records->rejects.count};

	if (progress_has_ended())
		pgstat_progress_start_command(PROGRESS_COMMAND_COPY, table);
	pgstat_progress_update_multi_param(lengthof(parameters), parameters, values);
}

static inline void
write_row(Load *load)
{
	const Reader *reader = load->reader;

	table_writer_put(load->writer, reader->row.values, reader->row.nulls,
					 reader->records->position.line);
	sequences_see(load->identities, reader->row.values, reader->row.nulls);
}

static void
write_rows(Load *load)
{
	const Records *records = load->reader->records;

	report_progress(load);
	while (reader_next(load->reader))
	{
		if (load->sifter != NULL)
			sifter_add(load->sifter);
		else
			write_row(load);
		if (records->count % PROGRESS_INTERVAL == 1 || progress_has_ended())
			report_progress(load);
	}
	reader_report(load->reader);
	if (load->sifter != NULL)
		sifter_end(load->sifter);
	report_progress(load);
}

LoadCounts
load_source(const LoadRequest *request, Source *source)
{
	const char *reject_name = option_string(request->settings->options, OPT_REJECT_TABLE, NULL);
	Records *records = records_open(source, request->settings);
	Load load = {request, reader_open(records,
									  shape_from_table(request->target, request->attnums,
													   request->settings->options),
									  NULL, NULL)};
	List *attnums = row_attnums(&load.reader->row);
	RejectTable *rejects = NULL;
	LoadCounts counts;

	push_statement_snapshot();
	table_writer_check_rights(request->target, attnums);
	for (int i = 0; i < load.reader->shape->count; i++)
		if (load.reader->shape->columns[i].is_constant)
			attnums = lappend_int(attnums, load.reader->shape->columns[i].index + 1);
	load.identities = sequences_watch(request->target, attnums);
	if (reject_name != NULL)
	{
		rejects = reject_table_open(reject_name, request->reported_as, source->name);
		records->rejects.sink = reject_table_add;
		records->rejects.sink_argument = rejects;
	}
	load.writer = table_writer_begin(request->target, attnums,
									 keeps_nulls(request) ? 0 : WRITER_NULLS_TAKE_DEFAULTS);
	if (rejects != NULL && table_writer_can_try(load.writer))
		load.sifter = sifter_begin(request->target, load.writer, load.reader, load.identities);

	write_rows(&load);
	counts = (LoadCounts){table_writer_end(load.writer), records->rejects.count};
	if (rejects != NULL)
		reject_table_close(rejects);
	records_finish(records);

	/* Last, because a rollback does not undo it. */
	sequences_advance(load.identities);
	pgstat_progress_end_command();
	PopActiveSnapshot();
	return counts;
}

static Relation
table_argument(FunctionCallInfo fcinfo, int argument, LOCKMODE lock)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the target table must not be null"));
	return table_open(PG_GETARG_OID(argument), lock);
}

/* The arguments are the target, the table to report if that is another, the source and options. */
static Datum
call_load(FunctionCallInfo fcinfo, int source)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "csvparse load", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Options *options = options_parse(
		PG_ARGISNULL(source + 1) ? NULL : PG_GETARG_JSONB_P(source + 1), LOAD_OPTIONS);
	LoadRequest request = {table_argument(fcinfo, 0, RowExclusiveLock),
						   table_argument(fcinfo, source - 1, AccessShareLock), NIL,
						   settings_create(options, true)};
	LoadCounts counts = {0};

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	if (!PG_ARGISNULL(source))
		counts = load_source(&request, source_from_argument(fcinfo, source));
	tuplestore_putvalues(result->setResult, result->setDesc,
						 (Datum[]){Int64GetDatum(counts.loaded), Int64GetDatum(counts.rejected)},
						 (bool[]){false, false});

	table_close(request.target, NoLock);
	table_close(request.reported_as, NoLock);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return (Datum) 0;
}

Datum
csvparse_load_csv(PG_FUNCTION_ARGS)
{
	return call_load(fcinfo, 1);
}

Datum
csvparse_load_stage(PG_FUNCTION_ARGS)
{
	return call_load(fcinfo, 2);
}
