/*
 * input.c
 *	  Calling input functions, and turning their errors into faults.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "convert/convert.h"
#include "guard.h"

typedef struct InputCall
{
	Converter *converter;
	InputFunction *input;
	char *text;
	Datum value;
} InputCall;

/* Beside the usual classes, input functions raise syntax errors and failed lookups. */
static bool
blames_value(int sqlerrcode)
{
	return error_blames_data(sqlerrcode) ||
		   (ERRCODE_TO_CATEGORY(sqlerrcode) == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
			sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE);
}

/*
 * Runs a function, and turns an error about the value into a fault. Without a subtransaction here,
 * the caller is bound to raise an error for that fault.
 */
bool
input_guard_call(InputGuard *guard, void (*function)(void *), void *argument, Fault *fault)
{
	MemoryContext context = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	guard->was_used = true;
	if (guard->needs_subtransaction)
		error = guard_call(function, argument);
	else
	{
		PG_TRY();
		{
			function(argument);
		}
		PG_CATCH();
		{
			error = take_error(context);
		}
		PG_END_TRY();
	}

	if (error == NULL)
		return true;
	if (!blames_value(error->sqlerrcode))
		ReThrowError(error);
	fault_from_error(fault, error);
	return false;
}

Datum
input_as_declared(Converter *converter, char *text)
{
	return InputFunctionCall(&converter->input, text, converter->input_parameter,
							 converter->typmod);
}

static void
call_input(void *argument)
{
	InputCall *call = argument;

	call->value = call->input(call->converter, call->text);
}

bool
convert_input(Converter *converter, InputFunction *input, const char *text, uint32 length,
			  Datum *value, Fault *fault)
{
	InputCall call = {converter, input, pnstrdup(text, length)};

	CHECK_FOR_INTERRUPTS();
	if (!input_guard_call(converter->spelling->guard, call_input, &call, fault))
		return false;
	*value = call.value;
	return true;
}
