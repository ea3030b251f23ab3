/*
 * sifter.h
 *	  Making the writes that a table accepts, and finding those that it refuses.
 */
#ifndef CSVPARSE_SIFT_SIFTER_H
#define CSVPARSE_SIFT_SIFTER_H

#include "sift/refusals.h"
#include "write/spool.h"

typedef struct Sifter Sifter;

/*
 * Between two flushes, add the writes in the order of their WriteKind. No statement trigger fires.
 */
extern Sifter *sifter_begin(const WritePlan *plan, Refusals *refusals);
extern WriteHandler sifter_add;
extern void sifter_flush(Sifter *sifter);

/* Makes or refuses the writes that were held back in case a later write would let them succeed. */
extern void sifter_settle(Sifter *sifter);
extern int64 sifter_inserted(const Sifter *sifter);

#endif
