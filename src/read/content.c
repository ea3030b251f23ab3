/*
 * content.c
 *	  The bytes of a source after decompression, and their digest.
 */
#include "postgres.h"

#include "common/cryptohash.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "read/content.h"
#include "read/unpack.h"

#define DRAIN_SIZE (64 * 1024)

/* Passes the content on, and hashes it on the way. */
typedef struct Digester
{
	Source base;
	Source *content;
	pg_cryptohash_ctx *hash;
	ResourceOwner owner;
	MemoryContextCallback closer;
} Digester;

static void
check_hash(const Digester *digester, int result)
{
	if (result < 0)
		elog(ERROR, "could not compute SHA-256: %s", pg_cryptohash_error(digester->hash));
}

static size_t
read_digested(Source *source, char *buffer, size_t size)
{
	Digester *digester = (Digester *) source;

	size = source_read(digester->content, buffer, size);
	check_hash(digester, pg_cryptohash_update(digester->hash, (uint8 *) buffer, size));
	return size;
}

static void
close_digester(void *argument)
{
	Digester *digester = argument;

	pg_cryptohash_free(digester->hash);
	ResourceOwnerDelete(digester->owner);
}

/* Asks for a digest of the whole content. Nothing may have been read yet. */
void
content_start_digest(Source *source)
{
	Digester *digester = MemoryContextAllocZero(GetMemoryChunkContext(source), sizeof(Digester));
	ResourceOwner caller = CurrentResourceOwner;

	Assert(source->content == NULL && source->digester == NULL);

	/* The hash has an owner of its own, because a reader may outlast a commit. */
	digester->owner = ResourceOwnerCreate(NULL, "csvparse digest");
	digester->closer = (MemoryContextCallback){close_digester, digester};
	MemoryContextRegisterResetCallback(GetMemoryChunkContext(source), &digester->closer);
	CurrentResourceOwner = digester->owner;
	PG_TRY();
	{
		digester->hash = pg_cryptohash_create(PG_SHA256);
	}
	PG_FINALLY();
	{
		CurrentResourceOwner = caller;
	}
	PG_END_TRY();
	check_hash(digester, pg_cryptohash_init(digester->hash));
	source->digester = digester;
}

/* The content lasts as long as the source. A second call returns the same one. */
Source *
content_open(Source *source, const Options *options)
{
	Digester *digester = source->digester;
	MemoryContext caller;

	if (source->content != NULL)
		return source->content;

	caller = MemoryContextSwitchTo(GetMemoryChunkContext(source));
	source->content = unpack_source(source, options);
	MemoryContextSwitchTo(caller);
	if (digester != NULL)
	{
		digester->content = source->content;
		digester->base = (Source){read_digested, source->kind, source->name, source->content->size};
		source->content = &digester->base;
	}
	return source->content;
}

/* Reads whatever is left of the content, which may be all of it. */
ContentDigest
content_finish_digest(Source *source, const Options *options)
{
	Source *content = content_open(source, options);
	char *buffer = palloc(DRAIN_SIZE);
	ContentDigest digest;

	Assert(source->digester != NULL);
	while (source_read(content, buffer, DRAIN_SIZE) == DRAIN_SIZE)
		;
	pfree(buffer);

	digest.bytes = content->consumed;
	check_hash(source->digester,
			   pg_cryptohash_final(source->digester->hash, digest.sha256, sizeof(digest.sha256)));
	return digest;
}
