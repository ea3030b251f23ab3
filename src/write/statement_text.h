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
	bool is_for_null_keys; /* for the rows with a NULL key, which equality can't find */
} WriteCommand;

extern char *insert_text(const WritePlan *plan, const WriteCommand *command);

/*
 * The statement returns the kind and position of each write and, if the plan has on_written, the
 * old and the new row.
 */
extern char *commands_text(const WritePlan *plan, List *commands);

#endif
