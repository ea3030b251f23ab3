/*
 * sifter.h
 *	  Making the writes that a table accepts, and finding those that it refuses.
 */
#ifndef CSVPARSE_SIFT_SIFTER_H
#define CSVPARSE_SIFT_SIFTER_H

#include "sift/refusals.h"
#include "write/spool.h"

typedef struct Sifter Sifter;

/* Writes come kind by kind between two flushes. No statement trigger fires for them. */
extern Sifter *sifter_begin(const WritePlan *plan, Refusals *refusals);
extern WriteHandler sifter_add;
extern void sifter_flush(Sifter *sifter);

/* Decides on the writes that were held back, because later ones might have made them right. */
extern void sifter_settle(Sifter *sifter);
extern int64 sifter_inserted(const Sifter *sifter);

#endif
