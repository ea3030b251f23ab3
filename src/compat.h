/*
 * compat.h
 *	  Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef CSVPARSE_COMPAT_H
#define CSVPARSE_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "csvparse needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#endif
