/*
 * arguments.h
 *	  Reading the entries of "parameters" as the types of a routine's parameters.
 */
#ifndef CSVPARSE_ARGUMENTS_H
#define CSVPARSE_ARGUMENTS_H

#include "nodes/params.h"

#include "options.h"

extern ParamExternData argument_read(Jsonb *parameters, char *key, Oid type,
									 const Options *options);

#endif
