/*
 * spools.h
 *	  The writes that a batch comes to, kept until the target has been read.
 */
#ifndef CSVPARSE_UPSERT_SPOOLS_H
#define CSVPARSE_UPSERT_SPOOLS_H

#include "upsert/changes.h"

typedef enum SpoolKind
{
	SPOOL_INSERTS,
	SPOOL_UPDATES,
	SPOOL_DELETES,
	SPOOL_TOMBSTONES,
	NUM_SPOOLS
} SpoolKind;

/*
 * An insert is spooled as the change that it is. The others are edits: the plan's columns, those
 * below, and then the version at which the target's row was judged, as old1, old2 and so on.
 */
#define EDIT_IS_MISSING(plan) ((plan)->ncolumns)
#define EDIT_NULL_MEANS_UNSENT(plan) ((plan)->ncolumns + 1)
#define EDIT_TABLE(plan) ((plan)->ncolumns + 2)
#define EDIT_ADDRESS(plan) ((plan)->ncolumns + 3)
#define EDIT_OLD_VERSION(plan) ((plan)->ncolumns + 4)

typedef struct Spool
{
	Tuplestorestate *rows;
	TupleDesc type;
} Spool;

typedef struct Spools
{
	const UpsertPlan *plan;
	TupleTableSlot *edit;
	Spool of[NUM_SPOOLS];
	List *tables;	 /* that hold the edited rows; InvalidOid for a row with no address */
	bool moves_rows; /* an update changes a partition key */
} Spools;

extern Spools *spools_begin(const Changes *changes);
extern void spool_add(Spools *spools, SpoolKind kind, TupleTableSlot *row);
extern TupleTableSlot *make_edit(Spools *spools, SpoolKind kind, TupleTableSlot *change,
								 TupleTableSlot *row, bool null_means_unsent);
extern void spools_show_to_sql(const Spools *spools, int64 max_estimate);
extern void spools_end(Spools *spools);

static inline int64
spool_count(const Spools *spools, SpoolKind kind)
{
	return tuplestore_tuple_count(spools->of[kind].rows);
}

#endif
