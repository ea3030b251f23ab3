/*
 * driver.c
 *	  Runs libFuzzer inside a backend, so that the targets need no stubs.
 */
#include "postgres.h"

#include <signal.h>

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "../scanner/model.h"
#include "targets.h"

PG_FUNCTION_INFO_V1(csvparse_fuzz);

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8_t *, size_t));

#define MAX_FLAGS 32

static FuzzTarget *target;
static MemoryContext input_context;
static FmgrInfo read_every_way;

static void
fuzz_readers(const uint8_t *input, size_t size)
{
	FunctionCall1(&read_every_way,
				  PointerGetDatum(cstring_to_text_with_len((const char *) input, size)));
}

static FuzzTarget *
find_target(const char *name)
{
	static const struct
	{
		const char *name;
		FuzzTarget *function;
	} targets[] = {{"scanner", check_against_model},
				   {"direct", fuzz_direct},
				   {"respell", fuzz_respell},
				   {"format_files", fuzz_format_files},
				   {"readers", fuzz_readers}};

	for (int i = 0; i < lengthof(targets); i++)
		if (strcmp(targets[i].name, name) == 0)
			return targets[i].function;
	elog(ERROR, "there is no target \"%s\"", name);
}

/* libFuzzer saves the input in hand when the process aborts. */
static int
run_input(const uint8_t *input, size_t size)
{
	MemoryContextSwitchTo(input_context);
	PG_TRY();
	{
		target(input, size);
	}
	PG_CATCH();
	{
		EmitErrorReport();
		abort();
	}
	PG_END_TRY();
	MemoryContextReset(input_context);
	return 0;
}

/* Takes a target's name, libFuzzer's flags and read_every_way. Ends the process. */
Datum
csvparse_fuzz(PG_FUNCTION_ARGS)
{
	char **argv = palloc0((MAX_FLAGS + 1) * sizeof(char *));
	char *flags = text_to_cstring(PG_GETARG_TEXT_PP(1));
	int argc = 1;

	argv[0] = text_to_cstring(PG_GETARG_TEXT_PP(0));
	while (flags != NULL && argc < MAX_FLAGS)
		argv[argc++] = strsep(&flags, " ");

	target = find_target(argv[0]);
	fmgr_info(PG_GETARG_OID(2), &read_every_way);
	input_context = AllocSetContextCreate(CurrentMemoryContext, "input", ALLOCSET_DEFAULT_SIZES);

	/* libFuzzer times each input with this signal, but only if nobody else handles it. */
	signal(SIGALRM, SIG_DFL);
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, run_input));
}
