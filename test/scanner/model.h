/*
 * model.h
 *	  Holds the scanner, under every kernel, to a reader that goes byte by byte.
 */
#include <stddef.h>
#include <stdint.h>

/* The first three bytes choose the syntax and a place to cut. Aborts at any difference. */
#define SYNTAX_BYTES 3
extern void check_against_model(const uint8_t *input, size_t size);
