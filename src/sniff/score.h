/*
 * score.h
 *	  How well a trial has read the sample.
 */
#ifndef CSVPARSE_SCORE_H
#define CSVPARSE_SCORE_H

#include "sniff/head.h"

/* A set of options, and what came of it. */
typedef struct Candidate
{
	Trial *trial;
	Profile *profile;
	Head head;
	double score;	   /* from 0 to 1 */
	double regularity; /* the share of the rows that have the usual width */
	int misfits;	   /* the rows that have another */
} Candidate;

extern void score_candidate(Candidate *candidate);

#endif
