/*
 * doubts.h
 *	  Refusing the best candidate where it is not good enough to be believed.
 */
#ifndef CSVPARSE_DOUBTS_H
#define CSVPARSE_DOUBTS_H

#include "sniff/candidate.h"

extern void doubts_raise(const DialectCandidate *best, Sample *sample, const Options *given);

#endif
