/* exec/copy/copy.c: each file gathers rows until it has a group.
 *
 * When all the files together hold too much, those with a fair group give it up. If that is not enough there are too
 * many files to gather for at once, and all rows are put off: they go to spools, by their file's number and in order.
 * Each spool is then a pass of its own, over fewer files, which may put its rows off again. */
#include "exec/copy/copy.h"

#include "exec/copy/files.h"
#include "exec/copy/partitioner.h"
#include "exec/exchange/scatter.h"
#include "exec/query.h"

#define GATHERED_MAX_BYTES ((size_t)128 << 20)
#define TEXT_GROUP_MAX_BYTES ((size_t)4 << 20) /* It is compressed at one go, unable to see cancellation. */

/* Of the room. Encoding a group may take several times its size. */
#define GATHERED_SHARE 8
#define GROUP_SHARE 16

#define FAIR_GROUP_SHARE 4 /* of a full one */

typedef struct File {
    Group *gathering; /* or NULL */
    bool is_in_pass;
} File;

/* The rows of some files, all of them and in order. */
typedef struct Pass Pass;
struct Pass {
    const Pass *outer;
    Arena *arena;
    LIST_OF(uint32_t) files; /* that have gathered rows in it */
    SpoolSet *spools;        /* NULL unless its rows are put off, with their file's number as a last column */
    Scatter *scatter;
};

struct Copy {
    ExecContext context;
    Settings settings;
    Arena *scratch;
    const CopyTarget *target;
    CopyFiles *output;
    Partitioner partitioner;
    LIST_OF(File) files;
    size_t gathered_bytes, gathered_max_bytes, group_max_bytes;
    Pass first_pass;
};

static Status give_up_group(Copy *copy, uint32_t index) {
    Group *group = copy->files.items[index].gathering;
    copy->files.items[index].gathering = NULL;
    copy->gathered_bytes -= group->rows_arena.held_bytes;
    return copy_files_write(copy->output, index, group);
}

static Status gather(Copy *copy, Pass *pass, uint32_t index, const Batch *batch) {
    uint32_t group_rows = copy->target->writer->group_rows;
    File *file = &copy->files.items[index];
    if (!file->is_in_pass) TRY(LIST_PUSH(pass->arena, &pass->files, index));
    file->is_in_pass = true;
    for (uint32_t first = 0; first < batch->row_count;) {
        if (!file->gathering) TRY(group_new(pass->arena->budget, &file->gathering));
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
        if (group->row_count == group_rows || group->rows_arena.held_bytes >= copy->group_max_bytes)
            TRY(give_up_group(copy, index));
    }
    return STATUS_OK;
}

/* Putting rows off */

static Status put_off(const Copy *copy, const Pass *pass, const Batch *batch, const Vector *numbers) {
    Batch numbered = {.column_count = batch->column_count + 1, .row_count = batch->row_count};
    TRY(ARENA_ARRAY(copy->scratch, numbered.column_count, &numbered.columns));
    memcpy(numbered.columns, batch->columns, batch->column_count * sizeof *batch->columns);
    numbered.columns[batch->column_count] = *numbers;
    return scatter_add(pass->scatter, &numbered, numbers, 1);
}

static Status put_off_gathered(Copy *copy, const Pass *pass, uint32_t index) {
    File *file = &copy->files.items[index];
    file->is_in_pass = false;
    for (uint32_t i = 0; file->gathering && i < file->gathering->batches.count; i++) {
        const Batch *batch = &file->gathering->batches.items[i];
        Vector numbers = {type_of(TYPE_UINTEGER), VECTOR_CONSTANT, batch->row_count, .data = &index};
        arena_reset(copy->scratch);
        TRY(budget_check_time(pass->arena->budget));
        TRY(put_off(copy, pass, batch, &numbers));
    }
    group_free(file->gathering);
    file->gathering = NULL;
    return STATUS_OK;
}

static Status begin_putting_off(Copy *copy, Pass *pass) {
    Partitioning how = pass->outer ? partitioning_within(pass->outer->spools->how, pass->files.count * 2ull)
                                   : partitioning_for(&copy->context, UINT64_MAX);
    Worker worker = {.arena = pass->arena, .error = copy->context.error, .batch_rows = BATCH_MAX_ROWS};
    TRY(spool_set_new(pass->arena, how, &pass->spools));
    TRY(scatter_new(&worker, pass->spools, &pass->scatter));
    for (uint32_t i = 0; i < pass->files.count; i++) TRY(put_off_gathered(copy, pass, pass->files.items[i]));
    pass->files.count = 0;
    copy->gathered_bytes = 0;
    return STATUS_OK;
}

static bool is_fair(const Copy *copy, const Group *group) {
    return group->row_count >= copy->target->writer->group_rows / FAIR_GROUP_SHARE ||
           group->rows_arena.held_bytes >= copy->group_max_bytes / FAIR_GROUP_SHARE;
}

static Status relieve_memory(Copy *copy, Pass *pass) {
    if (copy->gathered_bytes <= copy->gathered_max_bytes || pass->files.count < 2) return STATUS_OK;
    for (uint32_t i = 0; i < pass->files.count; i++) {
        const Group *group = copy->files.items[pass->files.items[i]].gathering;
        if (group && is_fair(copy, group)) TRY(give_up_group(copy, pass->files.items[i]));
    }
    return copy->gathered_bytes <= copy->gathered_max_bytes / 4 * 3 ? STATUS_OK : begin_putting_off(copy, pass);
}

/* Passes */

static Status add_to_pass(Copy *copy, Pass *pass, const Batch *batch, const Vector *numbers) {
    if (pass->spools) return put_off(copy, pass, batch, numbers);
    ShareList shares;
    TRY(partitioner_divide(&copy->partitioner, copy->scratch, numbers->data, batch->row_count, &shares));
    for (const Share *share = shares.items; share < shares.items + shares.count; share++) {
        Batch own = *batch;
        if (shares.count > 1) TRY(batch_take(copy->scratch, batch, share->rows, share->count, &own));
        TRY(gather(copy, pass, share->partition, &own));
    }
    return relieve_memory(copy, pass);
}

static Status read_pass(Copy *copy, Pass *pass, const Spool *spool) {
    SpoolReader *reader;
    Batch batch;
    Status status;
    TRY(spool_reader_new(pass->arena, copy->context.error, &reader));
    spool_open(reader, spool, true);
    while ((status = spool_read(reader, &batch)) == STATUS_OK) {
        arena_reset(copy->scratch);
        batch.column_count--;
        TRY(budget_check_time(pass->arena->budget));
        TRY(add_to_pass(copy, pass, &batch, &batch.columns[batch.column_count]));
    }
    return status == STATUS_DONE ? STATUS_OK : status;
}

static Status end_pass(Copy *copy, Pass *pass) {
    for (uint32_t i = 0; i < pass->files.count; i++) {
        uint32_t index = pass->files.items[i];
        if (copy->files.items[index].gathering) TRY(give_up_group(copy, index));
        TRY(copy_files_complete(copy->output, index));
    }
    if (!pass->spools) return STATUS_OK;
    Arena *arena;
    TRY(scatter_finish(pass->scatter));
    TRY(arena_new_child(pass->arena, &arena));
    for (uint32_t i = 0; i < pass->spools->count; i++) {
        Pass inner = {.outer = pass, .arena = arena};
        TRY(read_pass(copy, &inner, &pass->spools->spools[i]));
        TRY(end_pass(copy, &inner));
        arena_reset(arena);
    }
    return STATUS_OK;
}

static Status add_file(Copy *copy, Str directory) {
    TRY(copy_files_add(copy->output, directory));
    return LIST_PUSH(copy->context.arena, &copy->files, (File){0});
}

Status copy_add(Copy *copy, const Batch *batch) {
    const CopyTarget *target = copy->target;
    Batch written = {.column_count = target->written.count, .row_count = batch->row_count};
    Vector numbers;
    arena_reset(copy->scratch);
    TRY(ARENA_ARRAY(copy->scratch, written.column_count, &written.columns));
    for (uint32_t i = 0; i < written.column_count; i++) written.columns[i] = batch->columns[target->written.items[i]];
    if (!target->partitioned.count) return gather(copy, &copy->first_pass, 0, &written);
    TRY(vector_new(copy->scratch, type_of(TYPE_UINTEGER), batch->row_count, &numbers));
    TRY(partitioner_number(&copy->partitioner, copy->scratch, batch, numbers.data));
    while (copy->files.count < copy->partitioner.partitions.count)
        TRY(add_file(copy, copy->partitioner.partitions.items[copy->files.count].directory));
    return add_to_pass(copy, &copy->first_pass, &written, &numbers);
}

Status copy_finish(Copy *copy) {
    TRY(end_pass(copy, &copy->first_pass));
    return copy_files_commit(copy->output);
}

bool copy_has_delivered(const Copy *copy) { return copy_files_have_escaped(copy->output); }

static void free_gathered(void *resource) {
    const Copy *copy = resource;
    for (uint32_t i = 0; i < copy->files.count; i++) group_free(copy->files.items[i].gathering);
}

Status copy_start(Arena *arena, Error *error, const CopyTarget *target, const Settings *settings, Copy **out) {
    size_t room = budget_room(arena->budget);
    size_t group_bytes = MIN(room / GROUP_SHARE, target->writer->is_text ? TEXT_GROUP_MAX_BYTES : GATHERED_MAX_BYTES);
    TRY(ARENA_NEW(arena, out));
    Copy *copy = *out;
    *copy = (Copy){.context = {arena, error, &copy->settings, .timed = false},
                   .settings = *settings,
                   .target = target,
                   .partitioner = {.arena = arena, .target = target},
                   .gathered_max_bytes = settings->force_spill ? 0 : MIN(room / GATHERED_SHARE, GATHERED_MAX_BYTES),
                   .group_max_bytes = group_bytes};
    copy->settings.threads = 1; /* Only the caller puts rows off. */
    TRY(query_spill_new(arena, &copy->settings, &copy->context.spill));
    TRY(arena_new_child(arena, &copy->scratch));
    TRY(arena_new_child(arena, &copy->first_pass.arena));
    TRY(arena_defer(arena, free_gathered, copy));
    TRY(copy_files_new(arena, error, target, settings->threads, room / GROUP_SHARE, &copy->output));
    return target->partitioned.count ? STATUS_OK : add_file(copy, STR(""));
}
