/*
 * call.h
 *	  Reading the arguments of a call from SQL.
 */
#ifndef CSVPARSE_CALL_H
#define CSVPARSE_CALL_H

#include "utils/builtins.h"

static inline char *
text_argument(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(argument));
}

#endif
