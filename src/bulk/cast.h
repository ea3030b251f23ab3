/*
 * cast.h
 *	  Converting a value to the type that a procedure declares.
 */
#ifndef CSVPARSE_CAST_H
#define CSVPARSE_CAST_H

#include "nodes/execnodes.h"

typedef struct Cast
{
	ExprState *assignment; /* NULL if the value passes as it is */
} Cast;

extern Cast *cast_create(Oid from_type, int32 from_typmod, Oid to_type, int32 to_typmod);
extern Datum cast_apply(const Cast *cast, ExprContext *econtext, Datum value, bool *isnull);

#endif
