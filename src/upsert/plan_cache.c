/*
 * plan_cache.c
 *	  Plans kept between calls, because making one takes longer than applying a small batch.
 *
 * A request names the stage's columns but not the stage, so truncating that costs nothing.
 */
#include "postgres.h"

#include "access/relation.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "upsert/plan.h"

PG_FUNCTION_INFO_V1(csvparse_kept_upsert_plan);

#define MAX_KEPT_PLANS 64

typedef struct KeptPlan
{
	MemoryContext context;
	bool valid;
	Oid role;
	Datum request;
	Datum plan;
	ArrayType *relations;
	List *type_hashes; /* as invalidations give them */
} KeptPlan;

static KeptPlan kept_plans[MAX_KEPT_PLANS];
static int next_victim;
static uint64 invalidations;

static bool
depends_on(const KeptPlan *kept, Oid relation)
{
	const Oid *relations = (Oid *) ARR_DATA_PTR(kept->relations);

	for (int i = 0; i < ARR_DIMS(kept->relations)[0]; i++)
		if (relations[i] == relation)
			return true;
	return false;
}

static void
relation_changed(Datum arg, Oid relation)
{
	invalidations++;
	for (KeptPlan *kept = kept_plans; kept < kept_plans + MAX_KEPT_PLANS; kept++)
		if (kept->valid && (!OidIsValid(relation) || depends_on(kept, relation)))
			kept->valid = false;
}

static void
catalog_changed(Datum arg, int cache, uint32 hash)
{
	relation_changed(arg, InvalidOid);
}

/* Every temporary stage is a new type, so these are told apart. */
static void
type_changed(Datum arg, int cache, uint32 hash)
{
	invalidations++;
	for (KeptPlan *kept = kept_plans; kept < kept_plans + MAX_KEPT_PLANS; kept++)
		if (kept->valid && (hash == 0 || list_member_int(kept->type_hashes, (int) hash)))
			kept->valid = false;
}

static List *
type_hashes(Oid target)
{
	Relation table = relation_open(target, NoLock);
	List *hashes = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(table); i++)
	{
		Oid type = TupleDescAttr(RelationGetDescr(table), i)->atttypid;

		if (!OidIsValid(type))
			continue;
		hashes = lappend_int(hashes, GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(type)));
		hashes = lappend_int(hashes,
							 GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(getBaseType(type))));
	}
	relation_close(table, NoLock);
	return hashes;
}

/* A plan quotes names from these catalogs, and vouches for its role's rights. */
static void
watch_catalogs(void)
{
	static const int caches[] = {AUTHOID, AUTHMEMROLEMEM, NAMESPACEOID, OPEROID, PROCOID};
	static bool watching;

	if (watching)
		return;
	CacheRegisterRelcacheCallback(relation_changed, 0);
	CacheRegisterSyscacheCallback(TYPEOID, type_changed, 0);
	for (int i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], catalog_changed, 0);
	watching = true;
}

static KeptPlan *
keep_plan(Oid target, Datum request, Datum plan)
{
	KeptPlan *kept = &kept_plans[next_victim];
	MemoryContext caller;
	bool isnull;

	next_victim = (next_victim + 1) % MAX_KEPT_PLANS;
	kept->valid = false;
	if (kept->context == NULL)
		kept->context =
			AllocSetContextCreate(TopMemoryContext, "upsert plan", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(kept->context);

	caller = MemoryContextSwitchTo(kept->context);
	kept->role = GetUserId();
	kept->type_hashes = type_hashes(target);
	kept->request = datumCopy(request, false, -1);
	kept->plan = datumCopy(plan, false, -1);
	kept->relations = DatumGetArrayTypeP(
		GetAttributeByName(DatumGetHeapTupleHeader(kept->plan), "relations", &isnull));
	MemoryContextSwitchTo(caller);
	return kept;
}

static Datum
make_plan(Datum request)
{
	Oid function = internal_function("make_upsert_plan");
	Datum plan;

	/* Above READ COMMITTED, the transaction's snapshot could show a catalog that is gone. */
	PushActiveSnapshot(GetLatestSnapshot());
	plan = OidFunctionCall1(function, request);
	PopActiveSnapshot();
	return plan;
}

Datum
csvparse_kept_upsert_plan(PG_FUNCTION_ARGS)
{
	HeapTupleHeader fields = PG_GETARG_HEAPTUPLEHEADER(0);
	Datum request = PointerGetDatum(fields);
	uint64 invalidations_before;
	KeptPlan *kept_now;
	bool isnull;
	Oid target = DatumGetObjectId(GetAttributeByName(fields, "target", &isnull));
	Datum plan;

	watch_catalogs();
	LockRelationOid(target, AccessShareLock);
	AcceptInvalidationMessages();

	for (KeptPlan *kept = kept_plans; kept < kept_plans + MAX_KEPT_PLANS; kept++)
		if (kept->valid && kept->role == GetUserId() &&
			datum_image_eq(kept->request, request, false, -1))
			return datumCopy(kept->plan, false, -1);

	invalidations_before = invalidations;
	plan = make_plan(request);

	/* A plan made while the catalog changed may be out of date already. */
	kept_now = keep_plan(target, request, plan);
	kept_now->valid = invalidations == invalidations_before;
	return plan;
}
