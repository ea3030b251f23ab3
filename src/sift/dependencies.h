/*
 * dependencies.h
 *	  Ordering writes to one table by what they need of each other.
 */
#ifndef CSVPARSE_SIFT_DEPENDENCIES_H
#define CSVPARSE_SIFT_DEPENDENCIES_H

#include "write/plan.h"

/*
 * Sorts the writes so that each follows those that it needs. Writes that need each other come
 * together, and starts_group[i] tells whether write i begins another such group.
 */
extern void order_by_dependencies(const WritePlan *plan, RowWrite **writes, int count,
								  bool *starts_group);

#endif
