/*
 * statement_text.h
 *	  The SQL that carries out spooled writes.
 */
#ifndef CSVPARSE_WRITE_STATEMENT_TEXT_H
#define CSVPARSE_WRITE_STATEMENT_TEXT_H

#include "write/plan.h"

/* One kind of write, as one command. */
typedef struct WriteCommand
{
	WriteKind kind;
	const char *writes;	   /* the FROM item that has them */
	const char *bounds;	   /* a condition on t that all their rows meet, or NULL */
	bool is_for_null_keys; /* only, which equality can't find */
} WriteCommand;

extern char *insert_text(const WritePlan *plan, const WriteCommand *command);

/* Returns for each row written its kind, its position and, if the plan wants them, its two states.
 */
extern char *commands_text(const WritePlan *plan, List *commands);

#endif
