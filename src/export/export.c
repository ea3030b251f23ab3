/*
 * export.c
 *	  The course of an export: rows to records, and those through the encoder and the compressor.
 */
#include "postgres.h"

#include "commands/progress.h"
#include "pgstat.h"
#include "storage/ipc.h"

#include "export/encode.h"
#include "export/export.h"
#include "export/record.h"

#define FLUSH_SIZE (128 * 1024)

struct Export
{
	RecordWriter writer;
	Sink *sink; /* the first of the chain */
	int64 bytes;
	bool is_writing; /* as opposed to running the query */
};

static void
flush(Export *export)
{
	static const int parameters[] = {PROGRESS_COPY_BYTES_PROCESSED, PROGRESS_COPY_TUPLES_PROCESSED};
	StringInfo buffer = &export->writer.fields.buffer;

	sink_write(export->sink, buffer->data, buffer->len);
	export->bytes += buffer->len;
	buffer->len = 0;
	pgstat_progress_update_multi_param(lengthof(parameters), parameters,
									   (int64[]){export->bytes, export->writer.rows});
}

void
export_row(Export *export, const Datum *values, const bool *nulls)
{
	export->is_writing = true;
	record_write_row(&export->writer, values, nulls);
	export->is_writing = false;
	if (export->writer.fields.buffer.len >= FLUSH_SIZE)
		flush(export);
}

static void
export_context(void *argument)
{
	const Export *export = argument;
	const RecordWriter *writer = &export->writer;

	if (writer->in_hand != NULL && writer->rows == 0)
		errcontext("header, column \"%s\"", writer->in_hand->name);
	else if (writer->in_hand != NULL)
		errcontext("row " UINT64_FORMAT ", column \"%s\"", writer->rows, writer->in_hand->name);
	else if (export->is_writing)
		errcontext("row " UINT64_FORMAT, writer->rows);
}

static void
write_all(Export *export, const ExportRequest *request)
{
	ErrorContextCallback context = {error_context_stack, export_context, export};

	for (Sink *sink = export->sink; sink != NULL; sink = sink->next)
		if (sink->start != NULL)
			sink->start(sink);

	error_context_stack = &context;
	record_write_start(&export->writer);
	request->produce(export, request->argument);
	record_write_end(&export->writer);
	error_context_stack = context.previous;

	flush(export);
	for (Sink *sink = export->sink; sink != NULL; sink = sink->next)
		if (sink->finish != NULL)
			sink->finish(sink);
}

static void
release_sinks(int code, Datum first)
{
	for (Sink *sink = (Sink *) DatumGetPointer(first); sink != NULL; sink = sink->next)
		if (sink->release != NULL)
			sink->release(sink);
}

/* Returns the number of rows. */
uint64
export_run(const ExportRequest *request)
{
	Layout *layout = layout_create(request->options);
	Export *export = palloc0(sizeof(Export));

	export->sink =
		sink_compressing(request->sink, option_string(request->options, OPT_COMPRESSION, NULL));
	if (layout->encoding != NULL)
		export->sink = sink_encoding(export->sink, layout->encoding);
	record_writer_init(&export->writer, layout, layout->encoding != NULL ? export->sink : NULL,
					   request->columns);

	pgstat_progress_start_command(PROGRESS_COMMAND_COPY, request->relation);
	pgstat_progress_update_param(PROGRESS_COPY_COMMAND, PROGRESS_COPY_COMMAND_TO);
	pgstat_progress_update_param(PROGRESS_COPY_TYPE, request->sink->progress_type);
	PG_ENSURE_ERROR_CLEANUP(release_sinks, PointerGetDatum(export->sink));
	{
		write_all(export, request);
	}
	PG_END_ENSURE_ERROR_CLEANUP(release_sinks, PointerGetDatum(export->sink));
	release_sinks(0, PointerGetDatum(export->sink));
	pgstat_progress_end_command();
	return export->writer.rows;
}
