/*
 * statements.c
 *	  The T-SQL statements that load scripts and pre-copy scripts have in common.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "migrate/statements.h"
#include "statement.h"

bool
take_idle_statement(Lexer *lexer)
{
	return lexer_take(lexer, ";") || lexer_take(lexer, "SET NOCOUNT ON") ||
		   lexer_take(lexer, "SET NOCOUNT OFF");
}

/* Reads the argument of PRINT. */
char *
read_printed_text(Lexer *lexer)
{
	static const char hint[] = "PRINT takes strings, which + may join.";
	bool is_enclosed = lexer_take(lexer, "(");
	StringInfoData text;

	initStringInfo(&text);
	do
	{
		if (lexer->kind != LEXEME_STRING)
			lexer_fail(lexer, hint);
		appendStringInfoString(&text, lexer_take_value(lexer, LEXEME_STRING));
	} while (lexer_take(lexer, "+"));

	if (is_enclosed && !lexer_take(lexer, ")"))
		lexer_fail(lexer, hint);
	return text.data;
}

/* Returns the number of rows that the statement returned or changed. */
uint64
run_sql(const char *sql)
{
	return run_script(sql, "Remove that statement. The whole call is one transaction.");
}

/* TRUNCATE on SQL Server reseeds the identity, and other files may refer to the new numbers. */
void
truncate_as_tsql(const char *tables)
{
	run_sql(psprintf("TRUNCATE %s RESTART IDENTITY", tables));
}
