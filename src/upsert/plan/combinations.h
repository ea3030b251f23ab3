/*
 * combinations.h
 *	  Refusing options that have no clear meaning together.
 */
#ifndef CSVPARSE_UPSERT_COMBINATIONS_H
#define CSVPARSE_UPSERT_COMBINATIONS_H

#include "upsert/plan/plan.h"

/* The first needs only the options, and the second the plan's columns. */
extern void check_option_combinations(const UpsertPlan *plan);
extern void check_role_combinations(const UpsertPlan *plan);

#endif
