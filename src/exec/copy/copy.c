/* exec/copy/copy.c: each file gathers rows until it has a group. When all the files together hold too much, the fuller
 * ones give up a short group. */
#include "exec/copy/copy.h"

#include <inttypes.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "exec/copy/encoder.h"
#include "exec/copy/partitioner.h"

#define GATHERED_MAX_BYTES ((size_t)128 << 20)
#define SHARES_OF_MEMORY 8 /* one for the rows being gathered, and one for those being encoded */

typedef struct File {
    Group *gathering;     /* or NULL */
    WrittenFile *written; /* NULL until its first group */
    uint64_t size;
} File;

struct Copy {
    Arena *arena, *scratch;
    Error *error;
    const CopyTarget *target;
    Output *output;
    Encoder *encoder;
    Partitioner partitioner;
    Str file_name;
    LIST_OF(File) files;
    size_t gathered_bytes, gathered_max_bytes, encoding_max_bytes;
};

static Status named(const Copy *copy, Status status) {
    if (status != STATUS_OK) error_prefix(copy->error, "cannot write '%s'", copy->target->path.ptr);
    return status;
}

static Status write_parts(Copy *copy, uint32_t file, const Str *parts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) copy->files.items[file].size += parts[i].len;
    return output_write(copy->output, file, parts, count);
}

/* A head or a tail. */
static Status write_edge(Copy *copy, uint32_t file, Str bytes) {
    TRY(compress_parts(copy->target, copy->scratch, &bytes, 1));
    return write_parts(copy, file, &bytes, 1);
}

static Status write_group(Copy *copy, const Group *group) {
    const WriterOps *ops = copy->target->writer->ops;
    const File *file = &copy->files.items[group->file];
    uint64_t offset = file->size;
    if (group->status != STATUS_OK && group->error) *copy->error = *group->error;
    TRY(named(copy, group->status));
    TRY(write_parts(copy, group->file, group->encoded.parts.items, group->encoded.parts.count));
    return ops->append ? ops->append(file->written, &group->encoded, offset) : STATUS_OK;
}

static Status write_encoded(Copy *copy, size_t max_bytes) {
    for (Group *group; (group = encoder_take(copy->encoder, max_bytes));) {
        Status status = budget_check_time(copy->arena->budget);
        if (status == STATUS_OK) status = write_group(copy, group);
        group_free(group);
        TRY(status);
    }
    return STATUS_OK;
}

static Status begin_file(Copy *copy, uint32_t index, const RowGroupRows *first) {
    const Writer *writer = copy->target->writer;
    Str head = {0};
    TRY(named(copy,
              writer->ops->begin(writer, copy->arena, copy->error, first, &copy->files.items[index].written, &head)));
    return write_edge(copy, index, head);
}

static Status give_up_group(Copy *copy, uint32_t index) {
    File *file = &copy->files.items[index];
    Group *group = file->gathering;
    group->file = index;
    group->is_first = !file->written;
    RowGroupRows rows = group_rows(group);
    if (group->is_first) TRY(begin_file(copy, index, &rows));
    group->written = file->written;
    file->gathering = NULL;
    copy->gathered_bytes -= group->rows_arena.held_bytes;
    encoder_submit(copy->encoder, group);
    return write_encoded(copy, copy->encoding_max_bytes);
}

static Status give_up_groups(Copy *copy, size_t min_bytes) {
    for (uint32_t i = 0; i < copy->files.count; i++) {
        const Group *group = copy->files.items[i].gathering;
        if (group && group->rows_arena.held_bytes >= min_bytes) TRY(give_up_group(copy, i));
    }
    return STATUS_OK;
}

static Status relieve_memory(Copy *copy) {
    if (copy->gathered_bytes <= copy->gathered_max_bytes) return STATUS_OK;
    size_t count = 0;
    for (uint32_t i = 0; i < copy->files.count; i++) count += copy->files.items[i].gathering != NULL;
    return give_up_groups(copy, copy->gathered_bytes / MAX(count, 1));
}

static Status gather(Copy *copy, uint32_t index, const Batch *batch) {
    uint32_t group_rows = copy->target->writer->group_rows;
    File *file = &copy->files.items[index];
    for (uint32_t first = 0; first < batch->row_count;) {
        if (!file->gathering) TRY(group_new(copy->arena->budget, &file->gathering));
        Group *group = file->gathering;
        size_t before = group->rows_arena.held_bytes;
        Batch part;
        TRY(batch_slice(copy->scratch, batch, first, MIN(batch->row_count - first, group_rows - group->row_count),
                        &part));
        TRY(batch_copy(&group->rows_arena, &part, &part));
        TRY(LIST_PUSH(&group->rows_arena, &group->batches, part));
        copy->gathered_bytes += group->rows_arena.held_bytes - before;
        group->row_count += part.row_count;
        first += part.row_count;
        if (group->row_count == group_rows) TRY(give_up_group(copy, index));
    }
    return STATUS_OK;
}

static Status add_file(Copy *copy, Str directory) {
    Text text = {.arena = copy->arena};
    Str name;
    uint32_t number;
    text_add(&text, directory);
    text_add(&text, copy->file_name);
    TRY(text_finish(&text, &name));
    TRY(output_add_file(copy->output, name, &number));
    return LIST_PUSH(copy->arena, &copy->files, (File){0});
}

static Status gather_partitions(Copy *copy, const Batch *batch, const Batch *written) {
    ShareList shares;
    TRY(partitioner_divide(&copy->partitioner, copy->scratch, batch, &shares));
    while (copy->files.count < copy->partitioner.partitions.count)
        TRY(add_file(copy, copy->partitioner.partitions.items[copy->files.count].directory));
    for (const Share *share = shares.items; share < shares.items + shares.count; share++) {
        Batch own = *written;
        if (shares.count > 1) TRY(batch_take(copy->scratch, written, share->rows, share->count, &own));
        TRY(gather(copy, share->partition, &own));
    }
    return STATUS_OK;
}

Status copy_add(Copy *copy, const Batch *batch) {
    const CopyTarget *target = copy->target;
    Batch written = {.column_count = target->written.count, .row_count = batch->row_count};
    arena_reset(copy->scratch);
    TRY(ARENA_ARRAY(copy->scratch, written.column_count, &written.columns));
    for (uint32_t i = 0; i < written.column_count; i++) written.columns[i] = batch->columns[target->written.items[i]];
    TRY(target->partitioned.count ? gather_partitions(copy, batch, &written) : gather(copy, 0, &written));
    return relieve_memory(copy);
}

Status copy_finish(Copy *copy) {
    const WriterOps *ops = copy->target->writer->ops;
    TRY(give_up_groups(copy, 0));
    TRY(write_encoded(copy, 0));
    for (uint32_t i = 0; i < copy->files.count; i++) {
        const File *file = &copy->files.items[i];
        Str tail = {0};
        arena_reset(copy->scratch);
        if (!file->written) TRY(begin_file(copy, i, &(RowGroupRows){.is_first = true}));
        if (ops->end) TRY(named(copy, ops->end(file->written, copy->error, file->size, &tail)));
        if (tail.len) TRY(write_edge(copy, i, tail));
    }
    TRY(budget_check_time(copy->arena->budget));
    return output_commit(copy->output);
}

bool copy_has_delivered(const Copy *copy) { return output_has_escaped(copy->output); }

/* Appended files sort by the time of their writing. */
static Status name_files(Copy *copy) {
    const CopyTarget *target = copy->target;
    Text text = {.arena = copy->arena};
    uint64_t noise;
    struct timespec now;
    if (target->mode != OUTPUT_APPENDS) {
        text_add_c(&text, "data_0");
    } else {
        if (getentropy(&noise, sizeof noise) != 0 || clock_gettime(CLOCK_REALTIME, &now) != 0)
            return error_set(copy->error, STATUS_IO, "the system gave no random bytes for a file's name");
        text_printf(&text, "data_%014" PRIx64 "_%016" PRIx64,
                    (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000, noise);
    }
    text_add_c(&text, target->writer->extension);
    text_add_c(&text, target->codec == CODEC_GZIP ? ".gz" : target->codec == CODEC_ZSTD ? ".zst" : "");
    return text_finish(&text, &copy->file_name);
}

static void free_gathered(void *resource) {
    const Copy *copy = resource;
    for (uint32_t i = 0; i < copy->files.count; i++) group_free(copy->files.items[i].gathering);
}

Status copy_start(Arena *arena, Error *error, const CopyTarget *target, const Settings *settings, Copy **out) {
    size_t share = settings->memory_limit_bytes / SHARES_OF_MEMORY;
    TRY(ARENA_NEW(arena, out));
    Copy *copy = *out;
    *copy = (Copy){.error = error,
                   .target = target,
                   .gathered_max_bytes = MIN(share, GATHERED_MAX_BYTES),
                   .encoding_max_bytes = share};
    /* The encoder is made last, and so stopped first: its threads read the files' states. */
    TRY(arena_new_child(arena, &copy->arena));
    TRY(arena_new_child(arena, &copy->scratch));
    TRY(arena_defer(arena, free_gathered, copy));
    TRY(encoder_new(arena, target, settings->threads, &copy->encoder));
    copy->partitioner = (Partitioner){.arena = copy->arena, .target = target};
    TRY(name_files(copy));
    TRY(target->is_directory ? output_open_directory(copy->arena, error, target->path, target->mode, &copy->output)
                             : output_open_file(copy->arena, error, target->path, &copy->output));
    return target->partitioned.count ? STATUS_OK : add_file(copy, STR(""));
}
