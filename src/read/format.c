/*
 * format.c
 *	  The table of formats, and which options choose each.
 */
#include "postgres.h"

#include "read/format.h"

static const struct
{
	const char *name;
	const Format *format;
} dialects[] = {
	{"csv", &csv_format},
	{"excel", &excel_format},
	{"bcp", &bcp_format},
	{"sqlcmd", &sqlcmd_format},
};

/* Each of these options lays out the fields itself, in place of a delimiter. */
static const struct
{
	OptionId option;
	const Format *format;
} layouts[] = {
	{OPT_WIDTHS, &widths_format},
	{OPT_FORMAT_FILE, &host_format},
};

const Format *
format_of_dialect(const Options *options)
{
	for (int i = 0; i < lengthof(dialects); i++)
		if (option_is(options, OPT_DIALECT, dialects[i].name))
			return dialects[i].format;
	return &csv_format;
}

const Format *
format_choose(const Options *options)
{
	const Format *dialect = format_of_dialect(options);
	const Format *format = dialect;

	for (int i = 0; i < lengthof(layouts); i++)
	{
		if (!option_given(options, layouts[i].option))
			continue;
		if (format != dialect || option_given(options, OPT_DELIMITER) ||
			(dialect != &csv_format && dialect != &bcp_format))
			option_reject(layouts[i].option,
						  "Give only one of \"delimiter\", \"widths\", \"format_file\" and the "
						  "dialects \"sqlcmd\" and \"excel\", as each divides the fields itself.");
		format = layouts[i].format;
	}
	return format;
}
