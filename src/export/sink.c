/*
 * sink.c
 *	  Sending an export to the client, or keeping it in memory.
 */
#include "postgres.h"

#include "commands/progress.h"
#include "libpq/pqformat.h"
#include "utils/memutils.h"

#include "export/sink.h"

typedef struct ClientSink
{
	Sink base;
	int columns;
} ClientSink;

typedef struct BufferSink
{
	Sink base;
	StringInfo buffer;
} BufferSink;

/* Announces a binary transfer, so that no driver decodes the bytes or splits them into rows. */
static void
start_transfer(Sink *sink)
{
	ClientSink *client = (ClientSink *) sink;
	StringInfoData message;

	pq_beginmessage(&message, 'H');
	pq_sendbyte(&message, 1);
	pq_sendint16(&message, client->columns);
	for (int i = 0; i < client->columns; i++)
		pq_sendint16(&message, 1);
	pq_endmessage(&message);
}

static void
write_to_client(Sink *sink, const char *bytes, size_t length)
{
	/* The message's type goes in the cursor, as pq_beginmessage puts it. The bytes are not copied.
	 */
	pq_endmessage_reuse(&(StringInfoData){unconstify(char *, bytes), length, .cursor = 'd'});
}

static void
finish_transfer(Sink *sink)
{
	pq_putemptymessage('c');
}

Sink *
sink_to_client(int columns)
{
	ClientSink *client = palloc(sizeof(ClientSink));

	*client = (ClientSink){{start_transfer, write_to_client, finish_transfer,
							.progress_type = PROGRESS_COPY_TYPE_PIPE},
						   columns};
	return &client->base;
}

static void
write_to_buffer(Sink *sink, const char *bytes, size_t length)
{
	StringInfo buffer = ((BufferSink *) sink)->buffer;

	if (length >= MaxAllocSize - buffer->len)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the export is larger than the 1 GB that a bytea holds"),
				errhint("Use export_csv, or \\copy ... to ... (format csvparse)."));
	appendBinaryStringInfo(buffer, bytes, length);
}

Sink *
sink_to_buffer(StringInfo buffer)
{
	BufferSink *sink = palloc(sizeof(BufferSink));

	*sink = (BufferSink){{.write = write_to_buffer, .progress_type = PROGRESS_COPY_TYPE_CALLBACK},
						 buffer};
	return &sink->base;
}
