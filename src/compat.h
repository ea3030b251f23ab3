/*
 * compat.h
 *	  Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef CSVPARSE_COMPAT_H
#define CSVPARSE_COMPAT_H

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/tableam.h"
#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_node.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/sortsupport.h"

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

static inline bool
has_required_rights(ParseState *state, bool or_fail)
{
#if PG_VERSION_NUM >= 160000
	return ExecCheckPermissions(state->p_rtable, state->p_rteperminfos, or_fail);
#else
	return ExecCheckRTPerms(state->p_rtable, or_fail);
#endif
}

/* Records in the range table which rights a statement needs, and on which columns. */
static inline void
require_rights(ParseNamespaceItem *target, AclMode rights, Bitmapset *inserted, Bitmapset *updated)
{
#if PG_VERSION_NUM >= 160000
	RTEPermissionInfo *entry = target->p_perminfo;
#else
	RangeTblEntry *entry = target->p_rte;
#endif

	entry->requiredPerms = rights;
	entry->insertedCols = inserted;
	entry->updatedCols = updated;
}

static inline void
init_range_table(EState *estate, ParseState *state)
{
#if PG_VERSION_NUM >= 180000
	ExecInitRangeTable(estate, state->p_rtable, state->p_rteperminfos,
					   bms_add_range(NULL, 1, list_length(state->p_rtable)));
#elif PG_VERSION_NUM >= 160000
	ExecInitRangeTable(estate, state->p_rtable, state->p_rteperminfos);
#else
	ExecInitRangeTable(estate, state->p_rtable);
#endif
}

static inline void
check_result_relation(ResultRelInfo *target, CmdType operation)
{
#if PG_VERSION_NUM >= 180000
	CheckValidResultRel(target, operation, ONCONFLICT_NONE, NIL);
#elif PG_VERSION_NUM >= 170000
	CheckValidResultRel(target, operation, NIL);
#else
	CheckValidResultRel(target, operation);
#endif
}

/* Replaces a row and adds its index entries. Fails if another transaction changed it first. */
static inline bool
replace_row(ResultRelInfo *relation, ItemPointer address, TupleTableSlot *slot, EState *estate,
			List **rechecks)
{
	TM_FailureData failure;
	LockTupleMode lock;
#if PG_VERSION_NUM >= 160000
	TU_UpdateIndexes indexes;
#else
	bool indexes;
#endif

	if (table_tuple_update(relation->ri_RelationDesc, address, slot, estate->es_output_cid,
						   estate->es_snapshot, InvalidSnapshot, true, &failure, &lock,
						   &indexes) != TM_Ok)
		return false;
	if (relation->ri_NumIndices > 0 && indexes)
#if PG_VERSION_NUM >= 160000
		*rechecks = ExecInsertIndexTuples(relation, slot, estate, true, false, NULL, NIL,
										  indexes == TU_Summarizing);
#else
		*rechecks = ExecInsertIndexTuples(relation, slot, estate, true, false, NULL, NIL);
#endif
	return true;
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

static inline void
run_executor(QueryDesc *query)
{
#if PG_VERSION_NUM >= 180000
	ExecutorRun(query, ForwardScanDirection, 0);
#else
	ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
}

static inline IndexScanDesc
begin_index_scan(Relation table, Relation index, Snapshot snapshot, int nkeys)
{
#if PG_VERSION_NUM >= 180000
	return index_beginscan(table, index, snapshot, NULL, nkeys, 0);
#else
	return index_beginscan(table, index, snapshot, nkeys, 0);
#endif
}

/* The ascending order of the index column that ssup_attno names. */
static inline void
prepare_index_order(Relation index, SortSupport order)
{
#if PG_VERSION_NUM >= 180000
	PrepareSortSupportFromIndexRel(index, false, order);
#else
	PrepareSortSupportFromIndexRel(index, BTLessStrategyNumber, order);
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
