/*
 * compat.h
 *	  Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef CSVPARSE_COMPAT_H
#define CSVPARSE_COMPAT_H

#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_node.h"
#include "utils/acl.h"
#include "utils/rel.h"

#if PG_VERSION_NUM < 150000
#error "csvparse needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#endif

static inline bool
may_execute(Oid function)
{
#if PG_VERSION_NUM >= 160000
	return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#else
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
#endif
}

/* Records in the range table which columns are inserted, and checks the rights to them. */
static inline bool
may_insert(ParseState *state, ParseNamespaceItem *target, Bitmapset *columns)
{
#if PG_VERSION_NUM >= 160000
	target->p_perminfo->requiredPerms = ACL_INSERT;
	target->p_perminfo->insertedCols = columns;
	return ExecCheckPermissions(state->p_rtable, state->p_rteperminfos, false);
#else
	target->p_rte->requiredPerms = ACL_INSERT;
	target->p_rte->insertedCols = columns;
	return ExecCheckRTPerms(state->p_rtable, false);
#endif
}

/* Opens the only entry of a range table for inserting. */
static inline void
init_insert_target(EState *estate, ParseState *state, ResultRelInfo *target)
{
#if PG_VERSION_NUM >= 180000
	ExecInitRangeTable(estate, state->p_rtable, state->p_rteperminfos, bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
	ExecInitRangeTable(estate, state->p_rtable, state->p_rteperminfos);
#else
	ExecInitRangeTable(estate, state->p_rtable);
#endif
	ExecInitResultRelation(estate, target, 1);
#if PG_VERSION_NUM >= 180000
	CheckValidResultRel(target, CMD_INSERT, ONCONFLICT_NONE, NIL);
#elif PG_VERSION_NUM >= 170000
	CheckValidResultRel(target, CMD_INSERT, NIL);
#else
	CheckValidResultRel(target, CMD_INSERT);
#endif
}

/* Returns the indexes whose deferrable constraint needs a second look. */
static inline List *
insert_index_entries(ResultRelInfo *relation, TupleTableSlot *slot, EState *estate)
{
#if PG_VERSION_NUM >= 160000
	return ExecInsertIndexTuples(relation, slot, estate, false, false, NULL, NIL, false);
#else
	return ExecInsertIndexTuples(relation, slot, estate, false, false, NULL, NIL);
#endif
}

static inline TupleConversionMap *
root_to_partition_map(ResultRelInfo *partition, EState *estate)
{
#if PG_VERSION_NUM >= 160000
	return ExecGetRootToChildMap(partition, estate);
#else
	return partition->ri_RootToPartitionMap;
#endif
}

/* Whether a table was created or truncated in this transaction. */
static inline bool
has_new_storage(Relation table)
{
#if PG_VERSION_NUM >= 160000
	return table->rd_createSubid || table->rd_firstRelfilelocatorSubid;
#else
	return table->rd_createSubid || table->rd_firstRelfilenodeSubid;
#endif
}

#endif
