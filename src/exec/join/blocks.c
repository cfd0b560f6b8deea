/* exec/join/blocks.c: each block of right rows becomes a table, and all the left rows pass by it.
 *
 * Usually there is one block. With more, what a left row gives may depend on how it fared in the others, so each pass
 * reads the last one's notes on the left rows, batch for batch, and writes its own. The last pass gives the rows that
 * depend on them. A join that only asks whether a key is there keeps one row of each, so one hot key is one block.
 *
 * ASOF cannot give a match before it has seen all the others, so it first surveys the blocks, noting for each left row
 * the nearest value and its block. It then goes through them again, and a left row takes part only in that one. */
#include "exec/join/blocks.h"

#include "base/byte_set.h"
#include "exec/join/probe.h"
#include "expr/compare.h"
#include "vector/row_codec.h"

/* A table holds rows as they came, and again as columns. */
#define TABLE_COPIES 2

typedef enum Phase { PHASE_BEGIN, PHASE_FILL, PHASE_INDEX, PHASE_PROBE, PHASE_FINISH, PHASE_DONE } Phase;

/* The columns of a survey's notes. Other notes have one, the outcomes. */
enum { NOTE_BLOCK, NOTE_VALUE, SURVEY_NOTE_COUNT };

struct BlockJoin {
    const JoinInputs *inputs;
    const JoinShape *shape;
    Worker worker;      /* with an arena for one block */
    Arena *scratch;     /* for one call */
    Arena *batch_arena; /* for one left batch */
    SpoolReader *left, *right, *noted;
    Spool *old_notes, *new_notes;

    const Spool *left_rows;
    size_t room_bytes;
    uint32_t block; /* counted from 1 */
    bool takes_turns, is_survey, drops_repeats;

    /* Of the block: */
    Phase phase;
    uint64_t bytes; /* that it is taken to need */
    ByteSet keys;   /* if repeats are dropped */
    JoinTable *table;
    TableStep step;
    uint64_t next_job, job_count;
    Prober *prober;
    uint64_t finished_rows;

    /* Of the left batch: */
    Batch probing, notes;
    Turn turn;
    Flow flow;
};

Status block_join_new(const JoinInputs *inputs, Worker *worker, BlockJoin **out) {
    Arena *arena = worker->arena;
    BlockJoin join = {.inputs = inputs, .shape = inputs->shape, .worker = *worker};
    size_t page_bytes = MIN(SPOOL_PAGE_BYTES, spill_working_bytes(inputs->context.spill));
    TRY(arena_new_child(arena, &join.worker.arena));
    TRY(arena_new_child(arena, &join.scratch));
    TRY(arena_new_child(arena, &join.batch_arena));
    TRY(spools_new(arena, inputs->context.spill, page_bytes, 1, &join.old_notes));
    TRY(spools_new(arena, inputs->context.spill, page_bytes, 1, &join.new_notes));
    TRY(spool_reader_new(arena, worker->error, &join.left));
    TRY(spool_reader_new(arena, worker->error, &join.right));
    TRY(spool_reader_new(arena, worker->error, &join.noted));
    return ARENA_COPY(arena, &join, 1, out);
}

static uint64_t table_bytes(const JoinShape *shape, uint64_t row_count, uint64_t vector_bytes) {
    return TABLE_COPIES * vector_bytes + join_index_bytes(shape, row_count);
}

uint64_t block_join_bytes(const JoinShape *shape, const Spool *right) {
    return table_bytes(shape, right->row_count, right->bytes);
}

void block_join_end(BlockJoin *join) {
    spool_close(join->left);
    spool_close(join->right);
    spool_close(join->noted);
    spool_clear(join->old_notes);
    spool_clear(join->new_notes);
    arena_reset(join->worker.arena);
}

static void rewind_right(BlockJoin *join, const Spool *right) {
    spool_open(join->right, right, join->shape->key_count && !join->is_survey);
    join->block = 0;
    join->phase = PHASE_BEGIN;
}

void block_join_begin(BlockJoin *join, const Spool *left, const Spool *right, size_t room_bytes) {
    const Join *plan = join->shape->join;
    bool has_blocks = block_join_bytes(join->shape, right) > room_bytes;
    join->left_rows = left;
    join->room_bytes = has_blocks ? room_bytes : SIZE_MAX;
    join->takes_turns = has_blocks && (join_keeps_left(plan->kind) || join_stops_at_match(plan));
    join->is_survey = has_blocks && plan->nearest;
    join->drops_repeats = has_blocks && plan->keys.count && !join_gives_right(plan->kind) && !plan->condition &&
                          !plan->test && !plan->nearest;
    rewind_right(join, right);
}

/* Making the table */

static uint64_t bytes_read(const BlockJoin *join) {
    return table_bytes(join->shape, join->right->row_count, join->right->bytes);
}

static bool is_last_block(const BlockJoin *join) { return join->right->row_count == join->right->spool->row_count; }

static Status begin_block(BlockJoin *join) {
    arena_reset(join->worker.arena);
    join->block++;
    join->phase = PHASE_FILL;
    join->bytes = 0;
    join->keys = (ByteSet){0};
    join->finished_rows = 0;
    TRY(join_table_new(join->worker.arena, join->shape, 1, &join->table));
    join->table->is_part = true;
    join->table->has_null_key = join->inputs->has_null_key;
    return STATUS_OK;
}

static Status begin_step(BlockJoin *join, TableStep step) {
    join->phase = step < TABLE_STEP_COUNT ? PHASE_INDEX : PHASE_PROBE;
    join->step = step;
    join->next_job = 0;
    if (join->phase == PHASE_INDEX) return join_table_begin(join->table, step, join->worker.error, &join->job_count);
    join->turn.is_last = is_last_block(join) && !join->is_survey;
    join->flow = FLOW_NEEDS_INPUT;
    spool_open(join->left, join->left_rows, join->turn.is_last);
    spool_open(join->noted, join->old_notes, !join->shape->join->nearest || join->is_survey);
    return prober_new(join->table, &join->worker, join->takes_turns ? &join->turn : NULL, &join->prober);
}

/* `bytes` is what the rows would take in the table, before and after. The set takes about as much again. */
static Status drop_repeats(BlockJoin *join, Batch *rows, uint64_t *bytes) {
    Str *keys;
    uint32_t *kept, kept_count = 0;
    TRY(ARENA_ARRAY(join->scratch, rows->row_count, &keys));
    TRY(ARENA_ARRAY(join->scratch, rows->row_count, &kept));
    TRY(rows_as_bytes(join->scratch, rows->columns, join->shape->key_count, ROW_CANONICAL, keys));
    for (uint32_t row = 0; row < rows->row_count; row++) {
        uint32_t known_count = join->keys.members.count, number;
        TRY(byte_set_add(join->worker.arena, &join->keys, keys[row], &number));
        if (number == known_count) kept[kept_count++] = row;
    }
    *bytes = 2 * *bytes * kept_count / rows->row_count;
    return batch_take(join->scratch, rows, kept, kept_count, rows);
}

/* Where a block ends depends only on the spool, so a survey's blocks are met again. */
static Status fill(BlockJoin *join) {
    bool is_full = join->bytes > join->room_bytes && join->keys.members.count != 1;
    if (is_last_block(join) || is_full) return begin_step(join, STEP_CLEAR);
    Batch rows;
    RowBytes added;
    uint64_t before = bytes_read(join);
    TRY(spool_read(join->right, &rows));
    uint64_t bytes = bytes_read(join) - before;
    if (join->drops_repeats && rows.row_count) TRY(drop_repeats(join, &rows, &bytes));
    join->bytes += bytes;
    return rows.row_count ? join_table_add(join->table, 0, join->scratch, &rows, &added) : STATUS_OK;
}

/* Notes */

static Status read_notes(BlockJoin *join) {
    uint32_t count = join->probing.row_count;
    Turn *turn = &join->turn;
    arena_reset(join->batch_arena);
    TRY(ARENA_ZEROS(join->batch_arena, count, &turn->outcomes));
    turn->matches = NULL;
    if (join->is_survey) TRY(ARENA_ZEROS(join->batch_arena, count, &turn->matches));
    join->notes = (Batch){0};
    if (!join->old_notes->row_count) return STATUS_OK;
    TRY(spool_read(join->noted, &join->notes));
    assert(join->notes.row_count == count);
    if (!join->shape->join->nearest) {
        memcpy(turn->outcomes, join->notes.columns->data, count);
    } else if (!join->is_survey) {
        const uint32_t *blocks = join->notes.columns[NOTE_BLOCK].data;
        for (size_t i = 0; i < count; i++)
            turn->outcomes[i] = blocks[i] && blocks[i] != join->block ? OUTCOME_MATCHED : 0;
    }
    return STATUS_OK;
}

/* Of two that are equally near, the earlier stays. */
static Status keep_nearer(BlockJoin *join, Vector *notes) {
    Arena *scratch = join->scratch;
    uint32_t count = join->probing.row_count, *blocks = notes[NOTE_BLOCK].data, *rows;
    const uint32_t *old_blocks = join->notes.columns[NOTE_BLOCK].data;
    CompareOp op = join->shape->inequalities->op;
    Vector values[] = {join->notes.columns[NOTE_VALUE], notes[NOTE_VALUE]}, is_nearer, both;
    op = op == COMPARE_LESS || op == COMPARE_LESS_EQUAL ? COMPARE_LESS : COMPARE_GREATER;
    TRY(compare_vectors(scratch, op, &values[1], &values[0], &is_nearer));
    TRY(ARENA_ARRAY(scratch, count, &rows));
    for (uint32_t i = 0; i < count; i++) {
        bool takes_new = blocks[i] && (!old_blocks[i] || ((const uint8_t *)is_nearer.data)[i]);
        rows[i] = takes_new ? count + i : i;
        blocks[i] = takes_new ? blocks[i] : old_blocks[i];
    }
    TRY(vector_concat(scratch, values, COUNT_OF(values), &both));
    return vector_take(scratch, &both, rows, count, &notes[NOTE_VALUE]);
}

static Status write_survey_notes(BlockJoin *join) {
    uint32_t count = join->probing.row_count;
    const uint32_t *matches = join->turn.matches;
    Vector notes[SURVEY_NOTE_COUNT];
    TRY(vector_new(join->scratch, type_of(TYPE_UINTEGER), count, &notes[NOTE_BLOCK]));
    for (size_t i = 0; i < count; i++) ((uint32_t *)notes[NOTE_BLOCK].data)[i] = matches[i] ? join->block : 0;
    TRY(vector_take(join->scratch, &join->table->rows.columns[join->shape->inequalities->right], matches, count,
                    &notes[NOTE_VALUE]));
    if (join->notes.row_count) TRY(keep_nearer(join, notes));
    return spool_append(join->new_notes, join->scratch, &(Batch){notes, SURVEY_NOTE_COUNT, count}, NULL);
}

static Status write_notes(BlockJoin *join) {
    if (join->is_survey) return write_survey_notes(join);
    if (join->shape->join->nearest || join->turn.is_last) return STATUS_OK;
    uint32_t count = join->probing.row_count;
    Vector outcomes = {.type = type_of(TYPE_UTINYINT), .count = count, .data = join->turn.outcomes};
    return spool_append(join->new_notes, join->scratch, &(Batch){&outcomes, 1, count}, NULL);
}

static Status pass_notes_on(BlockJoin *join) {
    spool_close(join->noted);
    if (!join->new_notes->row_count) return STATUS_OK;
    Spool *written = join->new_notes;
    spool_clear(join->old_notes);
    join->new_notes = join->old_notes;
    join->old_notes = written;
    return spool_seal(written);
}

/* Probing */

static void end_block(BlockJoin *join) {
    join->phase = is_last_block(join) ? PHASE_DONE : PHASE_BEGIN;
    if (join->phase != PHASE_DONE || !join->is_survey) return;
    join->is_survey = false;
    rewind_right(join, join->right->spool);
}

static Status probe(BlockJoin *join, Batch *out) {
    if (join->flow != FLOW_HAS_MORE) {
        Status status = spool_read(join->left, &join->probing);
        if (status == STATUS_DONE) {
            join->phase = PHASE_FINISH;
            return pass_notes_on(join);
        }
        TRY(status);
        if (join->takes_turns) TRY(read_notes(join));
    }
    join->flow = FLOW_NEEDS_INPUT;
    TRY(prober_apply(join->prober, &join->probing, out, &join->flow));
    return join->takes_turns && join->flow != FLOW_HAS_MORE ? write_notes(join) : STATUS_OK;
}

static Status finish(BlockJoin *join, Batch *out) {
    bool owes_rows = join->table->found && !join->is_survey;
    Status status = owes_rows ? prober_finish(join->prober, join->finished_rows, out) : STATUS_DONE;
    join->finished_rows += join->worker.batch_rows;
    if (status != STATUS_DONE) return status;
    end_block(join);
    return STATUS_OK;
}

Status block_join_next(BlockJoin *join, Batch *out) {
    arena_reset(join->scratch);
    *out = (Batch){0};
    switch (join->phase) {
    case PHASE_BEGIN: return begin_block(join);
    case PHASE_FILL: return fill(join);
    case PHASE_INDEX:
        if (join->next_job == join->job_count) return begin_step(join, join->step + 1);
        return join_table_run(join->table, join->step, join->scratch, join->next_job++);
    case PHASE_PROBE: return probe(join, out);
    case PHASE_FINISH: return finish(join, out);
    case PHASE_DONE: return STATUS_DONE;
    }
    UNREACHABLE();
}
