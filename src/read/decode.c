/*
 * decode.c
 *	  Reading a source in another encoding as UTF-8.
 */
#include "postgres.h"

#include <iconv.h>

#include "options.h"
#include "read/decode.h"

#define INPUT_SIZE (32 * 1024)

/* The most that one byte can decode to: four characters of three bytes, in TSCII. */
#define MAX_GROWTH 12

typedef struct Decoder
{
	Source base;
	Source *encoded;
	iconv_t converter;
	size_t unit_size;
	bool is_utf16;
	MemoryContextCallback closer;

	size_t carried; /* bytes of a split character at the start of input */
	char *output_next;
	char *output_end;
	char input[INPUT_SIZE];
	char output[INPUT_SIZE * MAX_GROWTH];
} Decoder;

/* The size of a line feed, by which decoding steps past a fault without losing alignment. */
static size_t
code_unit_size(const char *encoding)
{
	iconv_t encoder = iconv_open(encoding, "UTF-8");
	size_t size = 1;

	if (encoder == (iconv_t) -1)
		return size;

	/* The first may come with a byte-order mark. */
	for (int i = 0; i < 2; i++)
	{
		char output[16];
		char *in = "\n";
		char *out = output;
		size_t in_left = 1;
		size_t out_left = sizeof(output);

		iconv(encoder, &in, &in_left, &out, &out_left);
		size = Max(out - output, 1);
	}
	iconv_close(encoder);
	return size;
}

/* Windows writes little-endian, but some iconv libraries take unmarked UTF-16 for big-endian. */
static void
settle_byte_order(Decoder *decoder, size_t length)
{
	char *mark = "\xFF\xFE";
	size_t mark_left = strlen(mark);
	char *out = decoder->output;
	size_t out_left = sizeof(decoder->output);

	if (decoder->is_utf16 && length >= 2 && memcmp(decoder->input, mark, 2) != 0 &&
		memcmp(decoder->input, "\xFE\xFF", 2) != 0)
		iconv(decoder->converter, &mark, &mark_left, &out, &out_left);
}

/* Returns false when there is nothing more. */
static bool
decode_more(Decoder *decoder)
{
	bool is_first = decoder->encoded->consumed == 0;
	size_t added = source_read(decoder->encoded, decoder->input + decoder->carried,
							   INPUT_SIZE - decoder->carried);
	char *in = decoder->input;
	size_t in_left = decoder->carried + added;
	char *out = decoder->output;
	size_t out_left = sizeof(decoder->output);

	if (is_first && added >= strlen(UTF8_BOM) && memcmp(in, UTF8_BOM, strlen(UTF8_BOM)) == 0)
		option_reject(OPT_ENCODING, "The data starts with UTF-8's byte-order mark. Leave the "
									"option out.");
	if (is_first)
		settle_byte_order(decoder, added);

	while (iconv(decoder->converter, &in, &in_left, &out, &out_left) == (size_t) -1)
	{
		if (errno == EINVAL && added > 0)
			break;
		if (errno == E2BIG)
			elog(ERROR, "decoded text is too long for its buffer");
		for (size_t i = 0; i < decoder->unit_size && in_left > 0; i++, in_left--)
			out += sprintf(out, "%c%02x", UNDECODED_MARK, (unsigned char) *in++);
		out_left = decoder->output + sizeof(decoder->output) - out;
	}

	/* Some decoders hold a letter back in case an accent follows. */
	if (added == 0)
		iconv(decoder->converter, NULL, NULL, &out, &out_left);

	memmove(decoder->input, in, in_left);
	decoder->carried = in_left;
	decoder->output_next = decoder->output;
	decoder->output_end = out;
	return added > 0 || out > decoder->output;
}

static size_t
read_decoded(Source *source, char *buffer, size_t size)
{
	Decoder *decoder = (Decoder *) source;

	while (decoder->output_next == decoder->output_end)
		if (!decode_more(decoder))
			return 0;

	size = Min(size, decoder->output_end - decoder->output_next);
	memcpy(buffer, decoder->output_next, size);
	decoder->output_next += size;
	return size;
}

static void
close_converter(void *converter)
{
	iconv_close(converter);
}

bool
decode_is_needed(const char *encoding)
{
	return encoding != NULL && pg_strcasecmp(encoding, "UTF-8") != 0 &&
		   pg_strcasecmp(encoding, "UTF8") != 0;
}

Source *
decode_source(Source *encoded, const char *encoding)
{
	Decoder *decoder;

	if (encoded->kind == SOURCE_TEXT)
		option_reject(OPT_ENCODING, "Text is already decoded. Pass the file as bytea or csv_file, "
									"or leave the option out.");
	if (!decode_is_needed(encoding))
		return encoded;

	decoder = palloc(sizeof(Decoder));
	memset(decoder, 0, offsetof(Decoder, input));
	decoder->base = (Source){read_decoded, encoded->kind, encoded->name, UNKNOWN_SIZE};
	decoder->encoded = encoded;
	decoder->is_utf16 = pg_strcasecmp(encoding, "UTF-16") == 0;

	/* To iconv, "" is the server's locale and //IGNORE is leave to drop bytes. */
	if (encoding[0] == '\0' || strchr(encoding, '/') != NULL ||
		(decoder->converter = iconv_open("UTF-8", encoding)) == (iconv_t) -1)
		option_reject(OPT_ENCODING, "It takes a name that iconv knows, such as \"UTF-16\", "
									"\"windows-1252\" or \"CP932\".");
	decoder->closer = (MemoryContextCallback){close_converter, decoder->converter};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &decoder->closer);
	decoder->unit_size = code_unit_size(encoding);
	return &decoder->base;
}
