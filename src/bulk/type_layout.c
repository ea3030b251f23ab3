/*
 * type_layout.c
 *	  Noticing that a type was altered while values of it were waiting.
 *
 * No lock outlasts a commit, and a value read under another layout can crash the server.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "bulk/type_layout.h"

static List *append_parts(List *parts, Oid type, int32 typmod);

static List *
append_attributes(List *parts, Oid relid)
{
	Relation relation = try_relation_open(relid, AccessShareLock);

	if (relation == NULL)
		return parts;
	parts = lappend_oid(parts, RelationGetNumberOfAttributes(relation));
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);

		parts = append_parts(parts, attribute->atttypid, attribute->atttypmod);
	}

	/* Two callers that kept a table's lock would deadlock in a procedure that truncates it. */
	relation_close(relation,
				   relation->rd_rel->relkind == RELKIND_COMPOSITE_TYPE ? NoLock : AccessShareLock);
	return parts;
}

static List *
append_parts(List *parts, Oid type, int32 typmod)
{
	HeapTuple tuple;
	FormData_pg_type form;

	check_stack_depth();
	parts = lappend_oid(lappend_oid(parts, type), typmod);
	if (type < FirstGenbkiObjectId)
		return parts;

	tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	if (!HeapTupleIsValid(tuple))
		return lappend_oid(parts, InvalidOid);
	form = *(Form_pg_type) GETSTRUCT(tuple);
	ReleaseSysCache(tuple);

	switch (form.typtype)
	{
		case TYPTYPE_COMPOSITE:
			return append_attributes(parts, form.typrelid);
		case TYPTYPE_DOMAIN:
			return append_parts(parts, form.typbasetype, form.typtypmod);
		case TYPTYPE_RANGE:
			return append_parts(parts, get_range_subtype(type), -1);
		case TYPTYPE_MULTIRANGE:
			return append_parts(parts, get_multirange_range(type), -1);
		default:
			return append_parts(parts, form.typelem, -1);
	}
}

/*
 * Like type_layout_check, this locks the composite types that it finds until the transaction ends.
 */
TypeLayout *
type_layout_record(Oid type)
{
	TypeLayout *layout = palloc(sizeof(TypeLayout));

	*layout = (TypeLayout){type, format_type_be(type), append_parts(NIL, type, -1)};
	return layout;
}

void
type_layout_check(const TypeLayout *layout)
{
	List *parts = append_parts(NIL, layout->type, -1);

	if (!equal(parts, layout->parts))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("type %s was altered during the bulk write", layout->name),
				errhint("Send the remaining rows again."));
	list_free(parts);
}
