/*
 * fingerprint.c
 *	  A short stand-in for the stored bytes of a row.
 *
 * Each word of it is the upper half of a 64-bit sum: a random term, plus every 32-bit word of the
 * row times a random factor. Such a sum is strongly universal, and the random numbers are new in
 * every call. So two different rows agree with a probability of 2^-96, whatever they hold.
 * PostgreSQL's own hash functions promise nothing of the kind, and SHA-2 is slower than sorting.
 */
#include "postgres.h"

#include "compat.h"
#include "upsert/fingerprint.h"

/* Longer rows are toasted, and get no fingerprint. */
#define MAX_ROW_WORDS 1024

struct Fingerprinter
{
	const UpsertPlan *plan;
	uint64 terms[FINGERPRINT_WORDS];
	uint64 factors[MAX_ROW_WORDS][FINGERPRINT_WORDS];
};

typedef struct Sums
{
	const uint64 (*factors)[FINGERPRINT_WORDS]; /* for the next word */
	uint64 values[FINGERPRINT_WORDS];
} Sums;

Fingerprinter *
fingerprinter_create(const UpsertPlan *plan)
{
	Fingerprinter *fingerprinter = palloc(sizeof(Fingerprinter));

	if (!pg_strong_random(fingerprinter, sizeof(Fingerprinter)))
		elog(ERROR, "could not generate random values");
	fingerprinter->plan = plan;
	return fingerprinter;
}

static inline void
add_word(Sums *sums, uint32 word)
{
	sums->values[0] += (*sums->factors)[0] * word;
	sums->values[1] += (*sums->factors)[1] * word;
	sums->values[2] += (*sums->factors)[2] * word;
	sums->factors++;
}

static inline void
add_bytes(Sums *sums, const char *bytes, uint32 length)
{
	uint32 word;

	for (; length >= sizeof(word); length -= sizeof(word), bytes += sizeof(word))
	{
		memcpy(&word, bytes, sizeof(word));
		add_word(sums, word);
	}
	for (word = 0; length > 0; length--)
		word = word << 8 | (uint8) *bytes++;
	add_word(sums, word);
}

/* Each value starts with its length, and a NULL with 0, so no two rows give the same words. */
bool
fingerprint_row(const Fingerprinter *fingerprinter, TupleTableSlot *row, Fingerprint *result)
{
	Sums sums = {fingerprinter->factors};

	memcpy(sums.values, fingerprinter->terms, sizeof(sums.values));
	for (int i = 0; i < fingerprinter->plan->ncolumns; i++)
	{
		const UpsertColumn *column = &fingerprinter->plan->columns[i];
		const char *bytes = DatumGetPointer(row->tts_values[i]);
		uint32 length = column->length;

		if (row->tts_isnull[i] || column->by_value)
			length = sizeof(Datum);
		else if (column->length == -1)
		{
			if (VARATT_IS_EXTERNAL(bytes) || VARATT_IS_COMPRESSED(bytes))
				return false;
			length = VARSIZE_ANY_EXHDR(bytes);
			bytes = VARDATA_ANY(bytes);
		}
		if (length / sizeof(uint32) + 2 > fingerprinter->factors + MAX_ROW_WORDS - sums.factors)
			return false;

		add_word(&sums, row->tts_isnull[i] ? 0 : length + 1);
		if (row->tts_isnull[i])
			continue;
		if (column->by_value)
			add_bytes(&sums, (const char *) &row->tts_values[i], sizeof(Datum));
		else
			add_bytes(&sums, bytes, length);
	}

	for (int i = 0; i < FINGERPRINT_WORDS; i++)
		result->words[i] = sums.values[i] >> 32;
	return true;
}
