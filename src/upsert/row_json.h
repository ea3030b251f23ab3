/*
 * row_json.h
 *	  Some columns of a table's row as the object that to_jsonb would make.
 */
#ifndef CSVPARSE_UPSERT_ROW_JSON_H
#define CSVPARSE_UPSERT_ROW_JSON_H

#include "executor/tuptable.h"
#include "nodes/pg_list.h"
#include "utils/relcache.h"

typedef struct RowJson RowJson;

extern RowJson *row_json_create(Relation table, List *attnums);
extern Datum row_json(RowJson *json, TupleTableSlot *row);

#endif
