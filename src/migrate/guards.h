/*
 * guards.h
 *	  The conditions under which a pre-copy script empties or drops a table.
 */
#ifndef CSVPARSE_GUARDS_H
#define CSVPARSE_GUARDS_H

#include "migrate/template.h"

/* Reads what follows IF. Unless it is active, the condition is only parsed. */
extern bool condition_holds(const Template *template, Lexer *lexer, bool is_active);

#endif
