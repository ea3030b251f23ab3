/*
 * routine.c
 *	  One source into a procedure, and logged.
 */
#include "postgres.h"

#include "job/log.h"
#include "job/routine.h"

/* One file may be sent again with other parameters, so they are part of the target. */
static char *
routine_target(const BulkRequest *request)
{
	const char *row_type = option_string(request->options, OPT_TABLE_TYPE, NULL);
	Jsonb *parameters = request->routine.parameters;
	char *name = overload_choose(&request->routine, row_type).routine->name;

	if (parameters == NULL || JB_ROOT_COUNT(parameters) == 0)
		return name;
	return psprintf("%s %s", name, JsonbToCString(NULL, &parameters->root, VARSIZE(parameters)));
}

int64
bulk_write_logged(BulkRequest *request)
{
	const Options *options = request->options;
	bool is_file = request->source != NULL;
	LogEntry *entry;
	char *original;
	int64 rows;

	if (!option_given(options, OPT_LOG_TABLE))
		return bulk_write(request);
	if (is_file && option_is(options, OPT_COMMIT, "batch"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"log_table\" cannot be used with a commit for each batch"),
				errdetail("After a failure, the committed batches would be loaded again."),
				errhint("Set the option \"commit\" to \"end\"."));

	entry = log_begin(
		options, routine_target(request),
		option_string(options, OPT_SOURCE_NAME, is_file ? request->source->name : request->query));
	if (is_file)
	{
		request->source = log_digest(entry, request->source, options);
		if ((original = log_find_content(entry)) != NULL)
		{
			log_skipped(entry, original, false);
			return 0;
		}
	}
	rows = bulk_write(request);
	log_counts(entry, 1, (const char *[]){"loaded"}, &rows);
	return rows;
}
