/*
 * shape.h
 *	  The columns that a typed reader is to fill.
 */
#ifndef CSVPARSE_SHAPE_H
#define CSVPARSE_SHAPE_H

#include "access/tupdesc.h"

#include "names.h"

typedef struct ShapeColumn
{
	char *name;
	Oid type;
	int32 typmod;
	int index; /* in a row's arrays */
	bool has_default;
	bool is_generated;
	bool is_not_null;

	/* For a reader whose consumer supplies defaults. */
	bool is_ignored;
	bool null_takes_default;
} ShapeColumn;

typedef struct Shape
{
	int row_width;
	int count;
	ShapeColumn *columns; /* in the order of a file that has no header */
	bool gets_defaults;	  /* from the consumer, for the columns that are not read */
} Shape;

extern TupleDesc shape_row_type(Oid type);
extern Shape *shape_from_descriptor(TupleDesc descriptor, List *attnums);
extern Shape *shape_from_names(const Names *names);
extern Names *shape_names(const Shape *shape);

#endif
