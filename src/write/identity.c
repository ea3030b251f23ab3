/*
 * identity.c
 *	  Moving a column's sequence past values that were written to it explicitly.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_sequence.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "write/identity.h"

PG_FUNCTION_INFO_V1(csvparse_advance_identity);

/*
 * setval would go backwards if others drew past its value just before it. So it is used only over
 * a distance that they can't cover in that moment, and nextval over a shorter one.
 */
#define MAX_STEPS 1000

static Oid
column_type(Relation table, AttrNumber attnum)
{
	return getBaseType(TupleDescAttr(RelationGetDescr(table), attnum - 1)->atttypid);
}

/* The sequence of an identity or serial column, or InvalidOid. */
Oid
identity_sequence(Relation table, AttrNumber attnum)
{
	Oid type = column_type(table, attnum);
	Node *value;

	if (type != INT2OID && type != INT4OID && type != INT8OID)
		return InvalidOid;

	value = strip_implicit_coercions(build_column_default(table, attnum));
	if (value != NULL && IsA(value, NextValueExpr))
		return ((NextValueExpr *) value)->seqid;
	if (value == NULL || !IsA(value, FuncExpr) || ((FuncExpr *) value)->funcid != F_NEXTVAL)
		return InvalidOid;
	value = linitial(((FuncExpr *) value)->args);
	return IsA(value, Const) ? DatumGetObjectId(((Const *) value)->constvalue) : InvalidOid;
}

/* Returns NULL if the column has no sequence, and fails now if that could not be moved later. */
Identity *
identity_watch(Relation table, AttrNumber attnum)
{
	Oid sequence = identity_sequence(table, attnum);
	Identity *identity;

	if (!OidIsValid(sequence))
		return NULL;
	if (pg_class_aclcheck(sequence, GetUserId(), ACL_UPDATE) != ACLCHECK_OK ||
		pg_class_aclcheck(sequence, GetUserId(), ACL_USAGE | ACL_SELECT) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to move sequence %s past the values for column \"%s\"",
					   get_rel_name(sequence), get_attname(RelationGetRelid(table), attnum, false)),
				errhint("Run GRANT USAGE, UPDATE ON SEQUENCE %s TO %s.",
						quote_qualified_identifier(get_namespace_name(get_rel_namespace(sequence)),
												   get_rel_name(sequence)),
						quote_identifier(GetUserNameFromId(GetUserId(), false))));

	identity = palloc(sizeof(Identity));
	*identity =
		(Identity){attnum - 1, column_type(table, attnum), sequence, PG_INT64_MAX, PG_INT64_MIN};
	return identity;
}

void
identity_see(Identity *identity, Datum value)
{
	int64 number = identity->type == INT8OID   ? DatumGetInt64(value)
				   : identity->type == INT4OID ? DatumGetInt32(value)
											   : DatumGetInt16(value);

	identity->lowest = Min(identity->lowest, number);
	identity->highest = Max(identity->highest, number);
}

/* Only drawing a value tells where an unused or restarted sequence stands. */
static int64
last_value(Oid sequence)
{
	LOCAL_FCINFO(call, 1);
	Datum result;

	InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){ObjectIdGetDatum(sequence)};
	result = pg_sequence_last_value(call);
	return call->isnull ? nextval_internal(sequence, true) : DatumGetInt64(result);
}

static void
advance_to(Oid sequence, const FormData_pg_sequence *definition, int64 goal)
{
	int64 last = last_value(sequence);
	uint64 distance = definition->seqincrement > 0 ? (uint64) goal - last : (uint64) last - goal;

	if (definition->seqincrement > 0 ? last >= goal : last <= goal)
		return;
	if (distance > MAX_STEPS || definition->seqcache != 1 || definition->seqincrement != 1)
		DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(goal));
	else
		while (nextval_internal(sequence, true) < goal)
			CHECK_FOR_INTERRUPTS();
}

void
identity_advance(const Identity *identity)
{
	HeapTuple row = SearchSysCache1(SEQRELID, ObjectIdGetDatum(identity->sequence));
	FormData_pg_sequence definition;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for sequence %u", identity->sequence);
	definition = *(Form_pg_sequence) GETSTRUCT(row);
	ReleaseSysCache(row);
	if (identity->lowest > identity->highest || identity->highest < definition.seqmin ||
		identity->lowest > definition.seqmax)
		return;

	/* Loads take turns, for just this moment. */
	LockDatabaseObject(SequenceRelationId, identity->sequence, 0, ExclusiveLock);
	advance_to(identity->sequence, &definition,
			   definition.seqincrement > 0 ? Min(identity->highest, definition.seqmax)
										   : Max(identity->lowest, definition.seqmin));
	UnlockDatabaseObject(SequenceRelationId, identity->sequence, 0, ExclusiveLock);
}

Datum
csvparse_advance_identity(PG_FUNCTION_ARGS)
{
	Relation table;
	AttrNumber attnum;
	Identity *identity;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_VOID();

	table = relation_open(PG_GETARG_OID(0), AccessShareLock);
	attnum = get_attnum(RelationGetRelid(table), NameStr(*PG_GETARG_NAME(1)));
	identity = attnum > 0 ? identity_watch(table, attnum) : NULL;
	relation_close(table, NoLock);

	if (identity != NULL && !PG_ARGISNULL(2) && !PG_ARGISNULL(3))
	{
		identity->lowest = PG_GETARG_INT64(2);
		identity->highest = PG_GETARG_INT64(3);
		identity_advance(identity);
	}
	PG_RETURN_VOID();
}
