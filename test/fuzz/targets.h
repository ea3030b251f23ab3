/*
 * targets.h
 *	  What is fuzzed. A target raises an error, or aborts, at an input that is handled wrongly.
 */
#ifndef CSVPARSE_TARGETS_H
#define CSVPARSE_TARGETS_H

typedef void FuzzTarget(const uint8_t *input, size_t size);

extern FuzzTarget fuzz_direct, fuzz_respell, fuzz_format_files;

#endif
