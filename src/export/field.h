/*
 * field.h
 *	  Making the text of a value a field that reads back as that text.
 */
#ifndef CSVPARSE_EXPORT_FIELD_H
#define CSVPARSE_EXPORT_FIELD_H

#include "export/print.h"
#include "export/sink.h"
#include "scan/masks.h"

typedef struct FieldWriter
{
	const Layout *layout;
	StringInfoData buffer; /* whole records, and then the fields of the one in hand */
	StringInfoData scratch;
	Sink *encoder; /* NULL for UTF-8 */
	MaskFunction *kernel;
	MaskBytes syntax_bytes;
	bool checks_characters; /* as the database's encoding or the file's is not UTF-8 */
	bool is_near_start;		/* where readers look for lines that are no records */
	bool is_odd_start[256];
} FieldWriter;

/* Where a field stands in its record. */
typedef struct FieldPlace
{
	bool is_first;
	bool is_last;
} FieldPlace;

extern void field_writer_init(FieldWriter *writer, const Layout *layout, Sink *encoder);
extern bool field_is_always_plain(const Layout *layout, const Printer *printer);
extern void field_finish(FieldWriter *writer, Printer *printer, int start, FieldPlace place);
extern void field_check_characters(FieldWriter *writer, const char *text, int length);

static inline void
buffer_reserve(StringInfo buffer, int size)
{
	if (unlikely(buffer->maxlen - buffer->len <= size))
		enlargeStringInfo(buffer, size);
}

#endif
