/*
 * reader.h
 *	  A source as a sequence of typed rows.
 */
#ifndef CSVPARSE_READER_H
#define CSVPARSE_READER_H

#include "convert/convert.h"
#include "read/bind.h"

typedef struct BoundColumn
{
	int field;
	bool null_is_empty;
	Datum *value;
	bool *is_null;
	Converter converter;
	const ShapeColumn *shape;
} BoundColumn;

typedef struct Reader
{
	/* The current row, which lasts until the next call. Columns that are not read are NULL. */
	Datum *values;
	bool *nulls;

	Records *records;
	int row_width;
	int column_count;
	BoundColumn *columns; /* in the order of their fields */

	const Binding *binding;
	bool pads_records;
	bool guards_rows; /* with one subtransaction, in place of one for each value */
	const Spelling *spelling;
	List *domains;
	int64 bare_records;
} Reader;

extern Reader *reader_open(Records *records, const Shape *shape, Datum *values, bool *nulls);
extern bool reader_next(Reader *reader);
extern void reader_report(const Reader *reader);
extern List *reader_attnums(const Reader *reader);

#endif
