/*
 * csvparse.c
 *	  What happens when the library is loaded.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "load/load.h"
#include "query/scan_node.h"
#include "query/support.h"
#include "read/window.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(csvparse_version);

extern PGDLLEXPORT void _PG_init(void);

#define MAX_KERNELS 3

static struct config_enum_entry kernel_names[MAX_KERNELS + 1];
static int kernel_setting;

static void
choose_kernel(int kernel, void *extra)
{
	window_kernel = masks_available()[kernel].function;
}

void
_PG_init(void)
{
	for (int i = 0; masks_available()[i].name != NULL; i++)
		kernel_names[i] = (struct config_enum_entry){masks_available()[i].name, i};

	DefineCustomEnumVariable("csvparse.kernel", "The instructions that scan CSV.",
							 "The default is the fastest that the CPU has.", &kernel_setting, 0,
							 kernel_names, PGC_USERSET, 0, NULL, choose_kernel, NULL);
	DefineCustomBoolVariable("csvparse.enable_scan",
							 "Lets the planner stream a reader's rows instead of storing them.",
							 NULL, &scan_node_is_enabled, true, PGC_USERSET, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("csvparse");

	scan_node_install();
	support_install();
	copy_hook_install();
}

Datum
csvparse_version(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(CSVPARSE_VERSION));
}
