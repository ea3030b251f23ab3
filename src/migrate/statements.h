/*
 * statements.h
 *	  The T-SQL statements that load scripts and pre-copy scripts have in common.
 */
#ifndef CSVPARSE_STATEMENTS_H
#define CSVPARSE_STATEMENTS_H

#include "tsql/lexer.h"

extern bool take_idle_statement(Lexer *lexer);
extern char *read_printed_text(Lexer *lexer);
extern void truncate_as_tsql(const char *tables);
extern uint64 run_sql(const char *sql);

#endif
