/*
 * sink_file.c
 *	  Writing an export to a file on the server, which appears whole or not at all.
 *
 * The bytes go to a hidden file in the same directory, which is synced and then renamed.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/pg_authid.h"
#include "commands/progress.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "export/sink.h"

/* As COPY creates its files. */
#define NEW_FILE_MODE 0644

/* Start writeback after this many bytes, so that little is left for the final fsync. */
#define WRITEBACK_SIZE (4 * 1024 * 1024)

typedef struct FileSink
{
	Sink base;
	const char *target;	   /* the path, with a symbolic link resolved */
	const char *temporary; /* NULL unless it exists */
	int descriptor;		   /* -1 unless it is open */
	off_t size;
	off_t written_back;
} FileSink;

static void
report_failure(const FileSink *file, const char *action)
{
	bool is_misplaced = errno == ENOENT || errno == EACCES;

	ereport(ERROR, errcode_for_file_access(),
			errmsg("could not %s file \"%s\": %m", action, file->base.path),
			is_misplaced ? errhint("The server must be able to create files in that directory. For "
								   "a file on the client, use \\copy ... to ... (format csvparse).")
						 : 0);
}

static void
create_temporary(FileSink *file, mode_t mode)
{
	char *directory = pstrdup(file->target);
	char *name;

	get_parent_directory(directory);
	name = psprintf("%s/.csvparse.%d.%llx", directory, MyProcPid,
					(unsigned long long) GetCurrentTimestamp());
	file->descriptor = OpenTransientFile(name, O_WRONLY | O_CREAT | O_EXCL | PG_BINARY);
	if (file->descriptor < 0)
		report_failure(file, "create");
	file->temporary = name;

	/* Ignore a failure: a network share may not support modes, and then applies its own. */
	(void) fchmod(file->descriptor, mode);
}

static void
start_file(Sink *sink)
{
	FileSink *file = (FileSink *) sink;
	char resolved[PATH_MAX];
	struct stat existing;

	if (stat(file->base.path, &existing) != 0)
		create_temporary(file, NEW_FILE_MODE);
	else if (!S_ISREG(existing.st_mode))
	{
		/* A named pipe or a device has to be written in place. */
		if ((file->descriptor = OpenTransientFile(file->base.path, O_WRONLY | PG_BINARY)) < 0)
			report_failure(file, "open");
	}
	else if (realpath(file->base.path, resolved) == NULL || access(resolved, W_OK) != 0)
		report_failure(file, "replace");
	else
	{
		file->target = pstrdup(resolved);
		create_temporary(file, existing.st_mode & ACCESSPERMS);
	}
}

static void
write_file(Sink *sink, const char *bytes, size_t length)
{
	FileSink *file = (FileSink *) sink;

	Assert(file->descriptor >= 0);
	for (const char *end = bytes + length; bytes < end;)
	{
		ssize_t written = write(file->descriptor, bytes, end - bytes);

		if (written < 0 && errno != EINTR)
			report_failure(file, "write");
		bytes += Max(written, 0);
		CHECK_FOR_INTERRUPTS();
	}

	file->size += length;
	if (file->temporary != NULL && file->size - file->written_back >= WRITEBACK_SIZE)
	{
		pg_flush_data(file->descriptor, file->written_back, file->size - file->written_back);
		file->written_back = file->size;
	}
}

static void
finish_file(Sink *sink)
{
	FileSink *file = (FileSink *) sink;
	int descriptor = file->descriptor;

	if (file->temporary != NULL && pg_fsync(descriptor) != 0)
		report_failure(file, "sync");
	file->descriptor = -1;
	if (CloseTransientFile(descriptor) != 0)
		report_failure(file, "close");
	if (file->temporary != NULL && rename(file->temporary, file->target) != 0)
		report_failure(file, "replace");
	file->temporary = NULL;
}

static void
release_file(Sink *sink)
{
	FileSink *file = (FileSink *) sink;

	if (file->descriptor >= 0)
		CloseTransientFile(file->descriptor);
	if (file->temporary != NULL)
		unlink(file->temporary);
}

/* Opens nothing yet. */
Sink *
sink_to_file(const char *path)
{
	FileSink *file = palloc(sizeof(FileSink));

	if (!has_privs_of_role(GetUserId(), ROLE_PG_WRITE_SERVER_FILES))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to write files on the server"),
				errhint("Write the file on the client with \\copy ... to ... (format csvparse), or "
						"run GRANT pg_write_server_files TO %s.",
						quote_identifier(GetUserNameFromId(GetUserId(), false))));

	/* A relative path would start in the data directory. */
	if (!is_absolute_path(path))
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME), errmsg("path \"%s\" is relative", path),
				errhint("Give the file's absolute path on the server."));

	*file = (FileSink){{start_file, write_file, finish_file, release_file, .path = path,
						.progress_type = PROGRESS_COPY_TYPE_FILE},
					   path,
					   .descriptor = -1};
	return &file->base;
}
