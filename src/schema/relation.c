/*
 * relation.c
 *	  A relation's name in SQL, where its rows are, and the caller's privileges on it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "schema/relation.h"

/* A name that means the same under any search_path. */
char *
relation_sql_name(Oid relation)
{
	return quote_qualified_identifier(get_namespace_name_or_temp(get_rel_namespace(relation)),
									  get_rel_name(relation));
}

/* Returns whether Citus lists the relation, with its distribution column if it has one. */
static bool
read_citus_catalog(Oid relation, AttrNumber *column)
{
	Oid oid = get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE);
	Relation catalog;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	*column = InvalidAttrNumber;
	if (!OidIsValid(oid))
		return false;

	catalog = table_open(oid, AccessShareLock);
	ScanKeyInit(&key, get_attnum(oid, "logicalrelid"), BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relation));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	if ((row = systable_getnext(scan)) != NULL)
	{
		bool isnull;
		Datum var = heap_getattr(row, get_attnum(oid, "partkey"), catalog->rd_att, &isnull);

		if (!isnull)
			*column = castNode(Var, stringToNode(TextDatumGetCString(var)))->varattno;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return row != NULL;
}

bool
relation_is_distributed(Oid relation)
{
	AttrNumber column;

	return read_citus_catalog(relation, &column);
}

/* InvalidAttrNumber unless Citus places the relation's rows by a column. */
AttrNumber
distribution_column(Oid relation)
{
	AttrNumber column;

	read_citus_catalog(relation, &column);
	return column;
}

static const char *
privilege_name(AclMode privilege)
{
	switch (privilege)
	{
		case ACL_SELECT:
			return "SELECT";
		case ACL_INSERT:
			return "INSERT";
		case ACL_UPDATE:
			return "UPDATE";
		case ACL_DELETE:
			return "DELETE";
		default:
			Assert(privilege == ACL_TRUNCATE);
			return "TRUNCATE";
	}
}

void
require_privilege(Oid relation, AclMode privilege, List *attnums)
{
	StringInfoData lacking;
	ListCell *cell;

	if (pg_class_aclcheck(relation, GetUserId(), privilege) == ACLCHECK_OK)
		return;

	initStringInfo(&lacking);
	foreach (cell, attnums)
		if (pg_attribute_aclcheck(relation, lfirst_int(cell), GetUserId(), privilege) !=
			ACLCHECK_OK)
			appendStringInfo(&lacking, "%s%s", lacking.len > 0 ? ", " : " (",
							 quote_identifier(get_attname(relation, lfirst_int(cell), false)));

	if (attnums == NIL || lacking.len > 0)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", relation_sql_name(relation)),
				errhint("Run GRANT %s%s%s ON TABLE %s TO %s.", privilege_name(privilege),
						lacking.data, lacking.len > 0 ? ")" : "", relation_sql_name(relation),
						quote_identifier(GetUserNameFromId(GetUserId(), false))));
}
