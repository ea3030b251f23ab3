/*
 * foreign_keys.c
 *	  Checking each distinct value of a foreign key once, in place of a trigger for each row.
 *
 * A value's parent is looked up in the constraint's index and locked FOR KEY SHARE, as the trigger
 * would. Only success counts here: a parent that is absent, or that another transaction has
 *changed, leaves the row to PostgreSQL's own trigger, which decides when the statement ends.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "parser/parse_coerce.h"
#include "parser/parse_relation.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "schema/key_lookup.h"
#include "write/foreign_keys.h"
#include "write/key_set.h"
#include "write/plan.h"

/* A referenced key, as the columns of some types refer to it. */
typedef struct Parent
{
	Oid index;
	int count;
	AttrNumber attnums[INDEX_MAX_KEYS];
	Oid operators[INDEX_MAX_KEYS];

	Relation table;
	KeyLookup *lookup; /* NULL if only the trigger can tell */
	KeySet *locked;
} Parent;

struct ParentKeys
{
	MemoryContext context;
	CommandId command;
	List *parents;
	int64 first_orphan;
	bool has_doubt; /* a row was left to a trigger for another reason before that */
};

typedef struct KeyCheck
{
	Trigger *trigger;
	char firing; /* its tgenabled, while that is switched off */
	Parent *parent;
	bool matches_full;
	AttrNumber attnums[INDEX_MAX_KEYS];
} KeyCheck;

struct KeyChecks
{
	ParentKeys *parents;
	Relation table;
	bool has_other_triggers;
	int count;
	KeyCheck checks[FLEXIBLE_ARRAY_MEMBER];
};

typedef enum Finding
{
	KEY_IS_KEPT,
	KEY_LACKS_PARENT,
	KEY_IN_DOUBT
} Finding;

ParentKeys *
parent_keys_create(void)
{
	ParentKeys *parents = palloc(sizeof(ParentKeys));

	*parents = (ParentKeys){CurrentMemoryContext, GetCurrentCommandId(false)};
	return parents;
}

int64
parent_keys_first_orphan(const ParentKeys *parents)
{
	return parents->has_doubt ? 0 : parents->first_orphan;
}

void
parent_keys_end(ParentKeys *parents)
{
	ListCell *cell;

	foreach (cell, parents->parents)
	{
		Parent *parent = lfirst(cell);

		if (parent->lookup != NULL)
			key_lookup_end(parent->lookup);
		table_close(parent->table, NoLock);
	}
}

/* The trigger runs as the parent's owner, who may have given up these privileges. */
static bool
owner_may_lock(Relation table)
{
	return pg_class_aclmask(RelationGetRelid(table), table->rd_rel->relowner,
							ACL_SELECT | ACL_UPDATE, ACLMASK_ALL) == (ACL_SELECT | ACL_UPDATE);
}

static Parent *
find_parent(ParentKeys *parents, const Parent *wanted, Oid table)
{
	MemoryContext caller;
	Parent *parent;
	ListCell *cell;

	foreach (cell, parents->parents)
		if (memcmp(lfirst(cell), wanted, offsetof(Parent, table)) == 0)
			return lfirst(cell);

	caller = MemoryContextSwitchTo(parents->context);
	parent = memcpy(palloc(sizeof(Parent)), wanted, sizeof(Parent));
	parent->table = table_open(table, RowShareLock);
	parent->locked = key_set_create();
	if (owner_may_lock(parent->table))
		parent->lookup = key_lookup_begin(
			&(LookupKey){parent->table, parent->count, parent->attnums, parent->operators},
			GetActiveSnapshot(), RowShareLock, false);
	parents->parents = lappend(parents->parents, parent);
	MemoryContextSwitchTo(caller);
	return parent;
}

/* The trigger would cast a value that its operator does not take as it is. */
static bool
operators_take_columns(const Parent *parent, Relation table, const AttrNumber *attnums)
{
	for (int i = 0; i < parent->count; i++)
	{
		Oid left;
		Oid right;

		op_input_types(parent->operators[i], &left, &right);
		if (!IsBinaryCoercible(attnumTypeId(table, attnums[i]), right))
			return false;
	}
	return true;
}

static bool
prepare_check(KeyChecks *checks, Trigger *trigger, KeyCheck *check)
{
	HeapTuple row = SearchSysCache1(CONSTROID, ObjectIdGetDatum(trigger->tgconstraint));
	Form_pg_constraint constraint;
	Parent wanted;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for constraint %u", trigger->tgconstraint);
	constraint = (Form_pg_constraint) GETSTRUCT(row);
	memset(&wanted, 0, sizeof(wanted));
	wanted.index = constraint->conindid;
	DeconstructFkConstraintRow(row, &wanted.count, check->attnums, wanted.attnums, wanted.operators,
							   NULL, NULL, NULL, NULL);

	check->trigger = trigger;
	check->firing = trigger->tgenabled;
	check->matches_full = constraint->confmatchtype == FKCONSTR_MATCH_FULL;
	check->parent = operators_take_columns(&wanted, checks->table, check->attnums)
						? find_parent(checks->parents, &wanted, constraint->confrelid)
						: NULL;
	ReleaseSysCache(row);
	return check->parent != NULL && check->parent->lookup != NULL;
}

static bool
is_enabled(const Trigger *trigger)
{
	return trigger->tgenabled == TRIGGER_FIRES_ALWAYS ||
		   trigger->tgenabled == (SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA
									  ? TRIGGER_FIRES_ON_REPLICA
									  : TRIGGER_FIRES_ON_ORIGIN);
}

KeyChecks *
key_checks_create(ParentKeys *parents, ResultRelInfo *table, CmdType command)
{
	TriggerDesc *triggers = table->ri_TrigDesc;
	int count = triggers != NULL ? triggers->numtriggers : 0;
	KeyChecks *checks = palloc(offsetof(KeyChecks, checks) + count * sizeof(KeyCheck));
	bool is_insert = command == CMD_INSERT;

	*checks = (KeyChecks){parents, table->ri_RelationDesc};
	for (int i = 0; i < count; i++)
	{
		Trigger *trigger = &triggers->triggers[i];

		if (!is_enabled(trigger) ||
			!TRIGGER_TYPE_MATCHES(trigger->tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_AFTER,
								  is_insert ? TRIGGER_TYPE_INSERT : TRIGGER_TYPE_UPDATE))
			continue;
		if (trigger->tgfoid == (is_insert ? F_RI_FKEY_CHECK_INS : F_RI_FKEY_CHECK_UPD) &&
			!trigger->tgdeferrable &&
			prepare_check(checks, trigger, &checks->checks[checks->count]))
			checks->count++;
		else
			checks->has_other_triggers = true;
	}
	parents->has_doubt |= checks->has_other_triggers && is_insert;
	return checks;
}

static Finding
lock_parent(Parent *parent, const Datum *values, Snapshot snapshot)
{
	TupleTableSlot *row = key_lookup_first(parent->lookup, values);
	ItemPointerData tid;
	TM_FailureData failure;

	if (row == NULL)
		return KEY_LACKS_PARENT;
	tid = row->tts_tid;
	return table_tuple_lock(key_lookup_table(parent->lookup), &tid, snapshot, row,
							GetCurrentCommandId(false), LockTupleKeyShare, LockWaitBlock,
							TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS, &failure) == TM_Ok
			   ? KEY_IS_KEPT
			   : KEY_IN_DOUBT;
}

/* Returns how many of the key's values are NULL. */
static inline int
read_key(const KeyCheck *check, TupleTableSlot *row, Datum *values)
{
	int nulls = 0;

	for (int i = 0; i < check->parent->count; i++)
	{
		bool isnull;

		values[i] = slot_getattr(row, check->attnums[i], &isnull);
		nulls += isnull;
	}
	return nulls;
}

static inline Finding
check_key(KeyChecks *checks, const KeyCheck *check, TupleTableSlot *row)
{
	Parent *parent = check->parent;
	Datum values[INDEX_MAX_KEYS];
	int nulls = read_key(check, row, values);
	Finding finding;

	if (nulls > 0)
		return nulls < parent->count && check->matches_full ? KEY_IN_DOUBT : KEY_IS_KEPT;
	if (key_set_has(parent->locked, row->tts_tupleDescriptor, check->attnums, values,
					parent->count))
		return KEY_IS_KEPT;
	finding = lock_parent(parent, values, GetActiveSnapshot());
	if (finding == KEY_IS_KEPT)
		key_set_add_last(parent->locked);
	return finding;
}

/* No lock keeps this transaction's own triggers from deleting a parent. */
static inline void
forget_if_written(ParentKeys *parents)
{
	ListCell *cell;

	if (likely(parents->command == GetCurrentCommandId(false)))
		return;
	parents->command = GetCurrentCommandId(false);
	foreach (cell, parents->parents)
		key_set_clear(((Parent *) lfirst(cell))->locked);
}

bool
key_checks_begin_row(KeyChecks *checks, TupleTableSlot *old_row, TupleTableSlot *new_row,
					 int64 position)
{
	ParentKeys *parents = checks->parents;
	bool has_triggers = checks->has_other_triggers;

	if (checks->count > 0)
		forget_if_written(parents);
	for (KeyCheck *check = checks->checks; check < checks->checks + checks->count; check++)
	{
		Finding finding = KEY_IS_KEPT;

		if (old_row == NULL ||
			RI_FKey_fk_upd_check_required(check->trigger, checks->table, old_row, new_row))
			finding = check_key(checks, check, new_row);
		if (finding == KEY_IS_KEPT)
		{
			check->trigger->tgenabled = TRIGGER_DISABLED;
			continue;
		}

		has_triggers = true;
		if (parents->first_orphan == 0)
		{
			parents->first_orphan = position;
			parents->has_doubt |= finding == KEY_IN_DOUBT ||
								  check->parent->table == checks->table ||
								  has_user_triggers(checks->table);
		}
	}
	return has_triggers;
}

void
key_checks_end_row(KeyChecks *checks)
{
	for (int i = 0; i < checks->count; i++)
		checks->checks[i].trigger->tgenabled = checks->checks[i].firing;
}

/* Whether nothing between a row's insert and the end of the statement can supply its parent. */
bool
key_checks_are_final(const KeyChecks *checks)
{
	return checks->count > 0 && !checks->has_other_triggers && !has_user_triggers(checks->table);
}

/* The trigger would also see a parent that was committed, or inserted, since the statement began.
 */
static bool
has_new_parent(const KeyCheck *check, TupleTableSlot *row)
{
	Datum values[INDEX_MAX_KEYS];

	read_key(check, row, values);
	return key_lookup_exists(check->parent->lookup, values, SnapshotSelf);
}

const char *
key_checks_broken_by(KeyChecks *checks, TupleTableSlot *row)
{
	Assert(key_checks_are_final(checks));
	forget_if_written(checks->parents);
	for (const KeyCheck *check = checks->checks; check < checks->checks + checks->count; check++)
	{
		Finding finding = check_key(checks, check, row);

		if (finding != KEY_IS_KEPT)
			return finding == KEY_LACKS_PARENT && !has_new_parent(check, row)
					   ? get_constraint_name(check->trigger->tgconstraint)
					   : NULL;
	}
	return NULL;
}
