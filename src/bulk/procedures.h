/*
 * procedures.h
 *	  The bulk writer's entry points from SQL.
 */
#ifndef CSVPARSE_BULK_PROCEDURES_H
#define CSVPARSE_BULK_PROCEDURES_H

#include "bulk/send.h"

/* Reads procedure_name, parameters and options, which follow the source. */
extern BulkRequest bulk_request_from_call(FunctionCallInfo fcinfo, int option_groups);

#endif
