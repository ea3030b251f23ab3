/*
 * refusals.h
 *	  The rows of a stream that the target has refused.
 */
#ifndef CSVPARSE_SIFT_REFUSALS_H
#define CSVPARSE_SIFT_REFUSALS_H

#include "write/plan.h"

/* It outlasts the subtransactions that add to it. */
typedef struct Refusals Refusals;

extern Refusals *refusals_create(void);
extern void refusals_add(Refusals *refusals, const RowWrite *write, const Fault *fault);
extern int64 refusals_count(const Refusals *refusals);

/* The count as it was just after that row was refused, or 0 if it was not. The set may be NULL. */
extern int64 refusal_number(const Refusals *refusals, int64 position);

/*
 * Of rows that are written as one, takes back the refusals that other rows may have caused. Returns
 * whether there were any.
 */
extern bool refusals_withdraw(Refusals *refusals, const int64 *positions, int count);

/* The count without those that were taken back. */
extern int64 refusals_standing(const Refusals *refusals);

/* Hands them to the stream as rejects, and forgets them. */
extern void refusals_report(Refusals *refusals, RowStream *stream);
extern void refusals_end(Refusals *refusals);

#endif
