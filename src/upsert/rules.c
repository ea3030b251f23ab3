/*
 * rules.c
 *	  Asking the rules in sql/upsert/rules.sql, once for each distinct question.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "executor/executor.h"
#include "utils/builtins.h"

#include "compat.h"
#include "upsert/compare.h"
#include "upsert/rules.h"

#define MAX_KNOWN_INDICATORS 32

typedef enum RowState
{
	ROW_ABSENT,
	ROW_SOFT_DELETED,
	ROW_IDENTICAL,
	ROW_DIFFERENT,
	NUM_ROW_STATES
} RowState;

/* Follows -1, 0 and 1, for a version with nothing to compare it to. */
#define UNORDERED 2
#define NUM_ORDERS 4

static const char *const operation_names[] = {"upsert", "delete", "ignore", "missing"};
static const char *const row_state_names[] = {"absent", "soft_deleted", "identical", "different"};
static const char *const outcome_names[] = {"inserted", "updated",	  "deleted", "unchanged",
											"stale",	"superseded", "ignored", "missing"};

typedef struct KnownIndicator
{
	text *spelling;
	Operation operation;
} KnownIndicator;

struct Rules
{
	const UpsertPlan *plan;
	FmgrInfo operation_of;
	FmgrInfo verdict_on;
	int nindicators;
	KnownIndicator indicators[MAX_KNOWN_INDICATORS];
	Verdict verdicts[OPERATION_UNKNOWN][NUM_ROW_STATES][NUM_ORDERS][NUM_ORDERS];
};

Rules *
rules_create(const UpsertPlan *plan)
{
	Rules *rules = palloc0(sizeof(Rules));

	rules->plan = plan;
	fmgr_info(internal_function("upsert_operation"), &rules->operation_of);
	fmgr_info(internal_function("upsert_verdict"), &rules->verdict_on);
	return rules;
}

/* Every rule takes the plan first, and gives an answer. */
static Datum
ask(const Rules *rules, FmgrInfo *rule, const NullableDatum *facts, int nfacts)
{
	LOCAL_FCINFO(fcinfo, FUNC_MAX_ARGS);
	Datum answer;

	InitFunctionCallInfoData(*fcinfo, rule, nfacts + 1, DEFAULT_COLLATION_OID, NULL, NULL);
	fcinfo->args[0] = (NullableDatum){PointerGetDatum(rules->plan->fields)};
	memcpy(&fcinfo->args[1], facts, nfacts * sizeof(NullableDatum));
	answer = FunctionCallInvoke(fcinfo);
	if (fcinfo->isnull)
		elog(ERROR, "upsert rule gave no answer");
	return answer;
}

/* Returns the count of names for an answer that is none of them. */
static int
position_of(Datum answer, const char *const *names, int count)
{
	char *name = TextDatumGetCString(answer);
	int position = 0;

	while (position < count && strcmp(name, names[position]) != 0)
		position++;
	return position;
}

static bool
same_spelling(const text *a, const text *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
		   memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

Operation
rules_operation(Rules *rules, Datum indicator, bool isnull)
{
	text *spelling = isnull ? NULL : DatumGetTextPP(indicator);
	NullableDatum fact = {indicator, isnull};
	Operation operation;

	for (int i = 0; i < rules->nindicators; i++)
		if (same_spelling(spelling, rules->indicators[i].spelling))
			return rules->indicators[i].operation;

	operation = position_of(ask(rules, &rules->operation_of, &fact, 1), operation_names,
							lengthof(operation_names));
	if (rules->nindicators < MAX_KNOWN_INDICATORS)
	{
		MemoryContext caller = MemoryContextSwitchTo(rules->plan->context);

		rules->indicators[rules->nindicators++] =
			(KnownIndicator){isnull ? NULL : DatumGetTextPCopy(indicator), operation};
		MemoryContextSwitchTo(caller);
	}
	return operation;
}

static Verdict
ask_for_verdict(Rules *rules, Operation operation, RowState state, int versus_row,
				int versus_tombstone)
{
	NullableDatum facts[] = {
		{CStringGetTextDatum(operation_names[operation])},
		{CStringGetTextDatum(row_state_names[state])},
		{Int32GetDatum(versus_row), versus_row == UNORDERED},
		{Int32GetDatum(versus_tombstone), versus_tombstone == UNORDERED},
	};
	HeapTupleHeader answer =
		DatumGetHeapTupleHeader(ask(rules, &rules->verdict_on, facts, lengthof(facts)));
	Verdict verdict = {.known = true};
	bool isnull;

	verdict.outcome =
		position_of(GetAttributeByName(answer, "outcome", &isnull), outcome_names, NUM_OUTCOMES);
	verdict.leaves_tombstone =
		DatumGetBool(GetAttributeByName(answer, "leaves_tombstone", &isnull));
	return verdict;
}

Verdict
rules_verdict(Rules *rules, Operation operation, TupleTableSlot *change, const Held *held,
			  bool null_means_unsent)
{
	const UpsertPlan *plan = rules->plan;
	int versus_row = UNORDERED;
	int versus_tombstone = UNORDERED;
	RowState state = ROW_DIFFERENT;
	Verdict *verdict;

	if (held->row != NULL && plan->target_has_version)
		versus_row = compare_versions(plan, change, held->row);
	if (held->tombstone != NULL)
		versus_tombstone = compare_versions(plan, change, held->tombstone);

	if (held->row == NULL)
		state = ROW_ABSENT;
	else if (DatumGetBool(held->row->tts_values[HELD_SOFT_DELETED(plan)]))
		state = ROW_SOFT_DELETED;
	else if (operation == OPERATION_UPSERT && (versus_row == 0 || versus_row == UNORDERED) &&
			 same_values(plan, change, held->row, null_means_unsent))
		state = ROW_IDENTICAL;

	verdict = &rules->verdicts[operation][state][versus_row + 1][versus_tombstone + 1];
	if (!verdict->known)
		*verdict = ask_for_verdict(rules, operation, state, versus_row, versus_tombstone);
	return *verdict;
}
