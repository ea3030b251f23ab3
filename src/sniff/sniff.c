/*
 * sniff.c
 *	  sniff_csv, and the names that it gives to columns.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "sniff/sniff.h"

PG_FUNCTION_INFO_V1(csvparse_sniff_csv);

/* Leaves room for a suffix that makes a name unique. */
#define MAX_STEM_LENGTH (NAMEDATALEN - 8)

/* "Order Date" and "OrderDate" become order_date. */
static char *
snake_case(const char *heading)
{
	StringInfoData name;
	bool is_new_word = false;

	initStringInfo(&name);
	for (const unsigned char *c = (const unsigned char *) heading; *c && name.len < NAMEDATALEN;
		 c++)
	{
		if (!IS_HIGHBIT_SET(*c) && !isalnum(*c))
		{
			is_new_word = true;
			continue;
		}
		if (name.len > 0 &&
			(is_new_word || (*c >= 'A' && *c <= 'Z' && c[-1] >= 'a' && c[-1] <= 'z')))
			appendStringInfoChar(&name, '_');
		appendStringInfoChar(&name, pg_ascii_tolower(*c));
		is_new_word = false;
	}
	if (name.len >= NAMEDATALEN)
		name.data[pg_mbcliplen(name.data, name.len, MAX_STEM_LENGTH)] = '\0';
	return name.data;
}

static bool
is_taken(const char *name, char **names, int count)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < count; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return SystemAttributeByName(name) != NULL;
}

static char **
column_names(const Names *header, int width)
{
	char **names = palloc(width * sizeof(char *));

	for (int i = 0; i < width; i++)
	{
		char *stem = snake_case(header && i < header->count ? names_get(header, i) : "");

		if (stem[0] == '\0')
			stem = psprintf("column%d", i + 1);
		names[i] = stem;
		for (int suffix = 2; is_taken(names[i], names, i); suffix++)
			names[i] = psprintf("%.*s_%d", pg_mbcliplen(stem, strlen(stem), MAX_STEM_LENGTH), stem,
								suffix);
	}
	return names;
}

/* Where the header would not lead a reader to these names, the options must list them. */
static void
propose_columns(const Names *header, char **names, int width, Options *options)
{
	int *claims = palloc(header->count * sizeof(int));
	bool is_clear = width <= header->count;
	List *list = NIL;

	names_match(header, names_create(names, width), TIE_TAKES_FIRST, claims);
	for (int i = 0; i < width; i++)
	{
		is_clear =
			is_clear && claims[i] == i && strcmp(snake_case(names_get(header, i)), names[i]) == 0;
		list = lappend(list, names[i]);
	}
	if (is_clear)
		return;
	option_set_string(options, OPT_HEADER, "skip");
	option_set_strings(options, OPT_COLUMNS, list);
}

static void
return_proposal(ReturnSetInfo *result, const Options *options, char **names, const Oid *types,
				int width)
{
	Datum *name_texts = palloc(width * sizeof(Datum));
	Datum *type_texts = palloc(width * sizeof(Datum));
	StringInfoData definitions;

	initStringInfo(&definitions);
	for (int i = 0; i < width; i++)
	{
		const char *type = format_type_be(OidIsValid(types[i]) ? types[i] : TEXTOID);

		name_texts[i] = CStringGetTextDatum(names[i]);
		type_texts[i] = CStringGetTextDatum(type);
		appendStringInfo(&definitions, "%s%s %s", i > 0 ? ", " : "", quote_identifier(names[i]),
						 type);
	}

	tuplestore_putvalues(
		result->setResult, result->setDesc,
		(Datum[]){
			JsonbPGetDatum(options_to_jsonb(options)),
			PointerGetDatum(construct_array(name_texts, width, TEXTOID, -1, false, TYPALIGN_INT)),
			PointerGetDatum(construct_array(type_texts, width, TEXTOID, -1, false, TYPALIGN_INT)),
			CStringGetTextDatum(definitions.data)},
		(bool[4]){false});
}

static Records *
open_records(FunctionCallInfo fcinfo, const Options *options)
{
	return records_open(source_from_argument(fcinfo, 0), settings_create(options, true));
}

Datum
csvparse_sniff_csv(PG_FUNCTION_ARGS)
{
	Options *options =
		options_parse(PG_ARGISNULL(1) ? NULL : PG_GETARG_JSONB_P(1), OPTIONS_READ | OPTIONS_TYPED);
	Records *records;
	Names *header;
	char **names;
	Oid *types;
	int width;

	InitMaterializedSRF(fcinfo, MAT_SRF_BLESS);
	if (PG_ARGISNULL(0))
		return (Datum) 0;
	if (option_given(options, OPT_COLUMNS))
		option_reject(OPT_COLUMNS,
					  "The columns are what sniff_csv proposes. Leave the option out.");

	records = open_records(fcinfo, options);
	if (!option_given(options, OPT_DIALECT) && records->source->size != UNKNOWN_SIZE &&
		sniff_is_sqlcmd(records))
	{
		option_set_string(options, OPT_DIALECT, "sqlcmd");
		records = open_records(fcinfo, options);
	}

	width = sniff_layout(records, options, &header);
	if (width > MaxHeapAttributeNumber)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("the file has %d columns, and a table at most %d", width,
					   MaxHeapAttributeNumber),
				errhint("Read it with parse_csv_fields."));
	types = sniff_types(records, width, options);

	/* A delimiter at the end of every line makes no column. */
	while (width > 1 && !OidIsValid(types[width - 1]) && header != NULL &&
		   (width > header->count || names_get(header, width - 1)[0] == '\0'))
		width--;

	names = column_names(header, width);
	if (header != NULL)
		propose_columns(header, names, width, options);
	return_proposal((ReturnSetInfo *) fcinfo->resultinfo, options, names, types, width);
	return (Datum) 0;
}
