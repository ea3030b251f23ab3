/*
 * index_build.h
 *	  Building a new table's B-trees once its rows are in, instead of entry by entry.
 */
#ifndef CSVPARSE_INDEX_BUILD_H
#define CSVPARSE_INDEX_BUILD_H

#include "nodes/execnodes.h"

typedef struct IndexBuild IndexBuild;

/* Whether an index may get its entries later than the table gets its rows. */
extern bool index_may_lag(Relation table, Relation index, const IndexInfo *info);

/* Returns NULL if the table has no index that could be built. */
extern IndexBuild *index_build_create(ResultRelInfo *table);

extern bool index_build_covers(const IndexBuild *build, Relation index);

/* Returns true once it is cheaper to postpone the indexes than to go on adding to them. */
extern bool index_build_add_row(IndexBuild *build, TupleTableSlot *row);

/* From here on ExecInsertIndexTuples passes over them. */
extern void index_build_postpone(IndexBuild *build);

/* Is due before anything may look for the rows. Entries are then added one by one again. */
extern void index_build_finish(IndexBuild *build);

#endif
