/*
 * date_input.h
 *	  Keeping the session and the clock out of what an input function makes of a date.
 */
#ifndef CSVPARSE_DATE_INPUT_H
#define CSVPARSE_DATE_INPUT_H

#include "convert/convert.h"

#define HINT_DATE_ORDER "Set the option \"date_order\" to \"dmy\", \"mdy\" or \"ymd\"."
#define HINT_FORMAT                                                                                \
	"Correct the value, or describe the file's spelling with the option \"date_order\", "          \
	"\"date_format\" or \"timestamp_format\"."

extern bool depends_on_clock(const char *text);
extern bool refuse_clock(const char *text, Fault *fault);
extern bool convert_in_order(Converter *converter, InputFunction *input, int order,
							 const char *text, Datum *value, Fault *fault);

#endif
