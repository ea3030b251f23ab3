/*
 * charset.h
 *	  From scanned UTF-8 to the database's encoding.
 */
#ifndef CSVPARSE_CHARSET_H
#define CSVPARSE_CHARSET_H

#include "lib/stringinfo.h"

extern bool charset_needs_conversion(void);
extern char *charset_to_utf8(const char *text);
extern size_t charset_usable_prefix(const char *text, size_t length);
extern size_t charset_append(StringInfo result, const char *text, size_t length);

#endif
