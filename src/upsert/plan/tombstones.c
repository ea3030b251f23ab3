/*
 * tombstones.c
 *	  The table in which a target remembers its deletes: finding it, checking it and asking for it.
 *
 * sql/upsert/tombstones.sql makes that table, and links it to the target.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "rewrite/rowsecurity.h"

#include "compat.h"
#include "schema/column.h"
#include "schema/relation.h"
#include "upsert/plan/call.h"
#include "upsert/plan/target.h"
#include "upsert/plan/tombstones.h"

PG_FUNCTION_INFO_V1(csvparse_create_tombstones);

/* The columns by which deletes are remembered, as attributes of the target. */
typedef struct Identity
{
	List *key;
	List *version;			 /* NIL for whichever a call has */
	bool keeps_every_delete; /* as a history needs, and not only a key's last */
} Identity;

/* Above READ COMMITTED, the transaction's snapshot could show a catalog that is gone. */
static Datum
call_helper(const char *name, int count, const Oid *types, const Datum *arguments)
{
	List *qualified = list_make2(makeString("csvparse_internal"), makeString(pstrdup(name)));
	LOCAL_FCINFO(call, FUNC_MAX_ARGS);
	FmgrInfo function;
	Datum result;

	fmgr_info(LookupFuncName(qualified, count, types, false), &function);
	InitFunctionCallInfoData(*call, &function, count, DEFAULT_COLLATION_OID, NULL, NULL);
	for (int i = 0; i < count; i++)
		call->args[i] = (NullableDatum){arguments[i]};
	PushActiveSnapshot(GetLatestSnapshot());
	result = FunctionCallInvoke(call);
	PopActiveSnapshot();
	return call->isnull ? (Datum) 0 : result;
}

static Oid
tombstones_of(Relation target)
{
	Datum oid = ObjectIdGetDatum(RelationGetRelid(target));

	/* The link is a trigger, except under Citus. */
	if (target->trigdesc == NULL && !relation_is_distributed(RelationGetRelid(target)))
		return InvalidOid;
	return DatumGetObjectId(call_helper("tombstones_of", 1, (Oid[]){REGCLASSOID}, &oid));
}

/* A plain view or a partition that has none goes by those of the table that holds its rows. */
static Oid
inherited_tombstones(Relation target)
{
	Oid table = storage_relation(RelationGetRelid(target));
	List *tables = get_rel_relispartition(table) ? get_partition_ancestors(table) : NIL;
	Oid tombstones = InvalidOid;

	if (table != RelationGetRelid(target))
		tables = lcons_oid(table, tables);
	for (int i = 0; i < list_length(tables) && !OidIsValid(tombstones); i++)
	{
		Relation relation = relation_open(list_nth_oid(tables, i), AccessShareLock);

		tombstones = tombstones_of(relation);
		relation_close(relation, NoLock);
	}
	return tombstones;
}

static Datum
name_array(Relation target, List *attnums)
{
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach (cell, attnums)
		accumArrayResult(
			names,
			CStringGetTextDatum(get_attname(RelationGetRelid(target), lfirst_int(cell), false)),
			false, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(names, CurrentMemoryContext);
}

static char *
name_list(Relation relation, List *attnums)
{
	return names_quoted(names_from_array(DatumGetArrayTypeP(name_array(relation, attnums))));
}

/* Closes the target, because ALTER TABLE wants that. */
static void
make_tombstones(Relation target, Identity identity, bool is_asked_for)
{
	List *any_version = NIL;
	Datum arguments[6];

	for (AttrNumber attnum = 1;
		 identity.version == NIL && attnum <= RelationGetNumberOfAttributes(target); attnum++)
		if (!TupleDescAttr(RelationGetDescr(target), attnum - 1)->attisdropped &&
			!list_member_int(identity.key, attnum) && why_unordered(target, attnum) == NULL)
			any_version = lappend_int(any_version, attnum);

	arguments[0] = ObjectIdGetDatum(RelationGetRelid(target));
	arguments[1] = name_array(target, identity.key);
	arguments[2] = name_array(target, identity.version);
	arguments[3] = name_array(target, any_version);
	arguments[4] = BoolGetDatum(is_asked_for);
	arguments[5] = BoolGetDatum(identity.keeps_every_delete);
	relation_close(target, NoLock);
	call_helper("make_tombstones", lengthof(arguments),
				(Oid[]){REGCLASSOID, TEXTARRAYOID, TEXTARRAYOID, TEXTARRAYOID, BOOLOID, BOOLOID},
				arguments);
	CommandCounterIncrement();
}

/* Returns 0 if they lack it. A view may have another name for a column than its table's tombstones.
 */
static AttrNumber
tombstone_column(Relation target, AttrNumber attnum, Relation tombstones)
{
	Oid oid = RelationGetRelid(tombstones);
	ColumnFacts facts;

	if (target->rd_rel->relkind != RELKIND_VIEW || tombstones_of(target) == oid)
		return same_column(target, attnum, oid);
	facts = column_facts(target, attnum);
	return get_attnum(oid, get_attname(facts.table, facts.attnum, false));
}

static List *
same_columns(Relation target, List *attnums, Relation tombstones)
{
	List *result = NIL;
	ListCell *cell;

	foreach (cell, attnums)
		result = lappend_int(result, tombstone_column(target, lfirst_int(cell), tombstones));
	return result;
}

static bool
lacks_column(Relation target, Relation tombstones, List *kept)
{
	Oid table = storage_relation(RelationGetRelid(target));
	ListCell *cell;

	foreach (cell, kept)
		if (same_column(tombstones, lfirst_int(cell), RelationGetRelid(target)) == 0 &&
			same_column(tombstones, lfirst_int(cell), table) == 0)
			return true;
	return false;
}

/* Tombstones that were made without a version have a nullable column for each that a call may use.
 */
static bool
has_same_identity(Relation target, Relation tombstones, Identity identity, bool or_fail)
{
	List *key = same_columns(target, identity.key, tombstones);
	List *version = same_columns(target, identity.version, tombstones);
	List *kept_key = target_key(tombstones, NULL);
	List *kept_version = NIL;

	if (identity.keeps_every_delete)
		kept_key = list_difference_int(kept_key, version);
	for (AttrNumber attnum = 1; attnum <= RelationGetNumberOfAttributes(tombstones); attnum++)
		if (TupleDescAttr(RelationGetDescr(tombstones), attnum - 1)->attnotnull &&
			!list_member_int(kept_key, attnum))
			kept_version = lappend_int(kept_version, attnum);

	if (list_difference_int(key, kept_key) == NIL && list_difference_int(kept_key, key) == NIL &&
		version != NIL && !list_member_int(version, InvalidAttrNumber) &&
		(kept_version == NIL || equal(kept_version, version)))
		return true;
	if (or_fail)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s remembers deletes by key %s and %s", RelationGetRelationName(target),
				   name_list(tombstones, kept_key),
				   kept_version == NIL
					   ? "a version"
					   : psprintf("version %s", name_list(tombstones, kept_version))),
			errdetail("This call has key %s and version %s.", name_list(target, identity.key),
					  name_list(target, identity.version)),
			lacks_column(target, tombstones, list_concat(kept_key, kept_version))
				? errhint("If one of those columns was renamed, rename it in %s too.",
						  relation_sql_name(RelationGetRelid(tombstones)))
				: errhint(
					  "Use the same key and version. If this call can't bring back a deleted row, set the option \"tombstones\" to false."));
	return false;
}

static void
require_same_type(const UpsertPlan *plan, const UpsertColumn *column, Relation tombstones,
				  AttrNumber attnum)
{
	Form_pg_attribute kept = TupleDescAttr(RelationGetDescr(tombstones), attnum - 1);
	char *name = relation_sql_name(RelationGetRelid(tombstones));

	if (kept->atttypid != column->type || kept->atttypmod != column->typmod ||
		kept->attcollation != column->collation)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" has another type in %s than in %s", column->name,
				   RelationGetRelationName(tombstones), RelationGetRelationName(plan_target(plan))),
			errhint(
				"Run ALTER TABLE %s ALTER %s TYPE %s%s%s.", name, quote_identifier(column->name),
				format_type_with_typemod(column->type, column->typmod),
				OidIsValid(column->collation) ? " COLLATE " : "",
				OidIsValid(column->collation) ? generate_collation_name(column->collation) : ""));
}

/* With no policy, the tombstones would all be invisible. */
static void
require_policy(Relation tombstones)
{
	if (check_enable_rls(RelationGetRelid(tombstones), InvalidOid, false) == RLS_ENABLED &&
		tombstones->rd_rsdesc->policies == NIL)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("%s has row-level security but no policy", RelationGetRelationName(tombstones)),
			errhint("CREATE POLICY on it, to say which deleted keys %s may read and write.",
					quote_identifier(GetUserNameFromId(GetUserId(), false))));
}

static bool
were_asked_for(Oid tombstones)
{
	Datum oid = ObjectIdGetDatum(tombstones);

	return DatumGetBool(call_helper("tombstones_were_asked_for", 1, (Oid[]){REGCLASSOID}, &oid));
}

/* Tombstones that nobody asked for must not stop a script whose other calls have no version. */
static bool
must_use_tombstones(const UpsertPlan *plan, Oid tombstones)
{
	return option_bool(plan->options, OPT_TOMBSTONES, true) &&
		   (plan->target_has_version || were_asked_for(tombstones));
}

static Identity
identity_of(const UpsertPlan *plan)
{
	return (Identity){keyed_attnums(&plan->target, 0, plan->nkeys),
					  keyed_attnums(&plan->target, plan->nkeys, first_value(plan)),
					  plan->history != NULL};
}

void
plan_tombstones(UpsertPlan *plan)
{
	KeyedTable *tombstones;
	Relation table;
	Oid oid;

	if (plan->history != NULL && !keeps_versions(plan))
		return;
	if (!OidIsValid(oid = tombstones_of(plan_target(plan))) &&
		!OidIsValid(oid = inherited_tombstones(plan_target(plan))))
		return;
	table = plan->is_dry_run ? open_target_to_read(oid) : open_write_target(oid);
	if (!has_same_identity(plan_target(plan), table, identity_of(plan),
						   must_use_tombstones(plan, oid)))
	{
		relation_close(table, NoLock);
		return;
	}
	require_policy(table);
	plan->remembers_missing = plan->delete_missing && were_asked_for(oid);

	tombstones = plan->tombstones = palloc(sizeof(KeyedTable));
	*tombstones = (KeyedTable){write_plan_create(table, true),
							   palloc0((plan->ncolumns + 1) * sizeof(AttrNumber))};
	for (int i = 0; i < first_value(plan); i++)
	{
		tombstones->attnums[i] =
			tombstone_column(plan_target(plan), plan->columns[i].attnum, table);
		require_same_type(plan, &plan->columns[i], table, tombstones->attnums[i]);
	}

	tombstones->write->key = keyed_attnums(tombstones, 0, plan->nkeys);
	require_privilege(oid, ACL_SELECT, keyed_attnums(tombstones, 0, first_value(plan)));
	if (!may_delete(plan) || plan->is_dry_run)
		return;
	write_plan_allow(tombstones->write, WRITE_INSERT,
					 keyed_attnums(tombstones, 0, first_value(plan)));
	if (plan->history == NULL)
		write_plan_allow(tombstones->write, WRITE_UPDATE,
						 keyed_attnums(tombstones, plan->nkeys, first_value(plan)));
}

/* Those that were made for a plain upsert have room for one delete of each key. */
static bool
has_room_for_deletes(const UpsertPlan *plan)
{
	return plan->history == NULL ||
		   list_length(primary_key(plan->tombstones->write->target)) > plan->nkeys;
}

void
plan_require_tombstones(UpsertPlan *plan)
{
	Oid oid = RelationGetRelid(plan_target(plan));

	if (plan->tombstones != NULL && has_room_for_deletes(plan))
		return;
	if (plan->tombstones != NULL)
		relation_close(plan->tombstones->write->target, NoLock);
	plan->tombstones = NULL;
	if (!plan->target_has_version || !option_bool(plan->options, OPT_TOMBSTONES, true))
		return;
	make_tombstones(plan_target(plan), identity_of(plan), false);
	plan->target.write->target = relation_open(oid, NoLock);
	plan_tombstones(plan);
}

/* create_tombstones(target_table, key, version) */
Datum
csvparse_create_tombstones(PG_FUNCTION_ARGS)
{
	Relation target = open_target_in_turn(PG_ARGISNULL(0) ? InvalidOid : PG_GETARG_OID(0));
	char *version = PG_ARGISNULL(2) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(2));
	Identity identity = {
		target_key(target, PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1))),
		target_columns(target, split_names(version), "the version", NULL)};
	Oid existing = tombstones_of(target);

	identity.keeps_every_delete = list_intersection_int(identity.key, identity.version) != NIL;
	identity.key = list_difference_int(identity.key, identity.version);
	if (identity.key == NIL || (version != NULL && identity.version == NIL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("tombstones need a key, and a version apart from it"),
				errhint("Name the target's key and version columns."));
	if (OidIsValid(existing) && version != NULL)
	{
		Relation tombstones = relation_open(existing, AccessShareLock);

		has_same_identity(target, tombstones, identity, true);
		relation_close(tombstones, NoLock);
	}
	make_tombstones(target, identity, true);
	PG_RETURN_VOID();
}
