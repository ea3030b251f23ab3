/*
 * load.h
 *	  Loading a source into a table.
 */
#ifndef CSVPARSE_LOAD_H
#define CSVPARSE_LOAD_H

#include "utils/relcache.h"

#include "read/settings.h"
#include "read/source.h"

#define LOAD_OPTIONS (OPTIONS_READ | OPTIONS_TYPED | OPTIONS_LOAD)

typedef struct LoadRequest
{
	Relation target;	  /* locked for inserting */
	Relation reported_as; /* in progress reports and in the reject table */
	List *attnums;		  /* the columns that the source may fill, or NIL for all */
	const Settings *settings;
} LoadRequest;

typedef struct LoadCounts
{
	uint64 loaded;
	uint64 rejected;
} LoadCounts;

extern LoadCounts load_source(const LoadRequest *request, Source *source);

extern void copy_hook_install(void);

#endif
