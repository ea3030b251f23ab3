/*
 * deadline.c
 *	  Canceling work that takes too long.
 *
 * statement_timeout cannot do this: it is armed only when the client's statement starts.
 */
#include "postgres.h"

#include <signal.h>

#include "tcop/tcopprot.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "bulk/deadline.h"

static TimeoutId timer = MAX_TIMEOUTS;
static TimestampTz armed_for = DT_NOEND;

static void
cancel_statement(void)
{
	StatementCancelHandler(SIGINT);
}

static void
arm(TimestampTz time)
{
	if (time == armed_for)
		return;
	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, cancel_statement);

	armed_for = time;
	if (time == DT_NOEND)
		disable_timeout(timer, false);
	else
		enable_timeout_at(timer, time);
}

/* Zero seconds means no limit. The caller must call deadline_stop, after an error too. */
Deadline
deadline_start(double seconds)
{
	Deadline deadline = {.time = DT_NOEND, .outer = armed_for};

	if (seconds > 0)
		deadline.time =
			GetCurrentTimestamp() + (int64) (Min(seconds, PG_INT32_MAX) * USECS_PER_SEC);
	arm(Min(deadline.time, deadline.outer));
	return deadline;
}

void
deadline_stop(Deadline deadline)
{
	arm(deadline.outer);
}

bool
deadline_passed(Deadline deadline)
{
	return GetCurrentTimestamp() >= deadline.time;
}
