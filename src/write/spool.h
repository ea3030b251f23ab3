/*
 * spool.h
 *	  Writes that wait for their turn, in memory or in a temporary file.
 */
#ifndef CSVPARSE_WRITE_SPOOL_H
#define CSVPARSE_WRITE_SPOOL_H

#include "utils/queryenvironment.h"

#include "write/plan.h"

typedef struct WriteSpool WriteSpool;

extern WriteSpool *spool_create(const WritePlan *plan);
extern void spool_add(WriteSpool *spool, const RowWrite *write);
extern int64 spool_count(const WriteSpool *spool, WriteKind kind);

/* Gives each write, kind by kind, in a memory context that lasts for that write. */
typedef void WriteHandler(const RowWrite *write, void *argument);
extern void spool_read(WriteSpool *spool, WriteHandler *handler, void *argument);

/*
 * One kind's writes as a relation that a statement can name. Attribute n is its column cn, and
 * guard n is oldn. It also has "position" and "keeps_on_null".
 */
extern EphemeralNamedRelation spool_relation(WriteSpool *spool, WriteKind kind);
extern void spool_end(WriteSpool *spool);

#endif
