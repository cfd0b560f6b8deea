/* exec/join/partitioned.c: a worker divides a partition that is too large for it on further bits of the hash, and each
 * of the parts likewise, depth first. What dividing does not shrink is one key, or very few, and is left to blocks.c.
 */
#include "exec/join/partitioned.h"

#include "exec/join/blocks.h"
#include "exec/projection.h"

#define MIN_ROOM_SHARE 4 /* of the working bytes */
#define PARTS_PER_ROOM 4 /* so that nearly every part fits, however the keys fall */

typedef struct PartitionedJoin {
    Producer base;
    JoinInputs *inputs;
} PartitionedJoin;

/* Partitions that are waiting to be joined. */
typedef struct Level Level;
struct Level {
    Arena *arena;
    SpoolSet *sides[2];
    uint32_t next, end;
    uint64_t whole_rows; /* on both sides of the partition that they were made from */
    Level *outer, *inner;
};

typedef enum Phase { PHASE_CHOOSE, PHASE_DIVIDE, PHASE_JOIN } Phase;

typedef struct Cursor {
    const JoinInputs *inputs;
    Worker worker; /* with an arena for dividing one side */
    Arena *levels_arena, *scratch;
    Projection left_keys;
    SpoolReader *reader;
    BlockJoin *blocks;

    Phase phase;
    Level top, *level;
    Spool *spools[2]; /* of the partition in hand */
    Side side;        /* that is being divided */
    Scatter *scatter;
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    *morsel_count = ((PartitionedJoin *)producer)->inputs->sides[SIDE_LEFT]->count;
    return STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    const JoinInputs *inputs = ((PartitionedJoin *)producer)->inputs;
    const JoinShape *shape = inputs->shape;
    Cursor cursor = {.inputs = inputs, .worker = *worker, .top.sides = {inputs->sides[0], inputs->sides[1]}};
    TRY(arena_new_child(worker->arena, &cursor.levels_arena)); /* first, so that it outlives the readers */
    TRY(arena_new_child(worker->arena, &cursor.worker.arena));
    TRY(arena_new_child(worker->arena, &cursor.scratch));
    TRY(projection_init(worker, shape->left_exprs.items, shape->key_count, shape->node->inputs[0], &cursor.left_keys));
    TRY(spool_reader_new(worker->arena, worker->error, &cursor.reader));
    TRY(block_join_new(inputs, worker, &cursor.blocks));
    return ARENA_COPY(worker->arena, &cursor, 1, (Cursor **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    block_join_end(cursor->blocks);
    spool_close(cursor->reader);
    arena_reset(cursor->levels_arena);
    Level *top = cursor->level = &cursor->top;
    top->next = (uint32_t)morsel;
    top->end = top->next + 1;
    top->whole_rows = UINT64_MAX;
    top->inner = NULL;
    cursor->phase = PHASE_CHOOSE;
    return STATUS_OK;
}

static Status begin_side(Cursor *cursor, Side side) {
    cursor->phase = PHASE_DIVIDE;
    cursor->side = side;
    spool_open(cursor->reader, cursor->spools[side], true);
    return scatter_new(&cursor->worker, cursor->level->sides[side], &cursor->scatter);
}

static Status descend(Cursor *cursor, uint64_t part_count) {
    Level *outer = cursor->level;
    if (!outer->inner) {
        Level inner = {.outer = outer};
        TRY(arena_new_child(cursor->levels_arena, &inner.arena));
        TRY(ARENA_COPY(cursor->levels_arena, &inner, 1, &outer->inner));
    }
    Level *level = cursor->level = outer->inner;
    Partitioning how = partitioning_within(outer->sides[SIDE_RIGHT]->how, part_count);
    arena_reset(level->arena);
    for (size_t side = 0; side < 2; side++) TRY(spool_set_new(level->arena, how, &level->sides[side]));
    level->next = 0;
    level->end = level->sides[SIDE_LEFT]->count;
    level->whole_rows = cursor->spools[SIDE_LEFT]->row_count + cursor->spools[SIDE_RIGHT]->row_count;
    return begin_side(cursor, SIDE_RIGHT);
}

static Status divide(Cursor *cursor) {
    Batch rows;
    Status status = spool_read(cursor->reader, &rows);
    if (status == STATUS_OK) {
        Batch keys = rows;
        arena_reset(cursor->scratch);
        if (cursor->side == SIDE_LEFT) TRY(projection_run(&cursor->left_keys, cursor->scratch, &rows, &keys));
        return scatter_add(cursor->scatter, &rows, keys.columns, cursor->inputs->shape->key_count);
    }
    if (status != STATUS_DONE) return status;
    TRY(scatter_finish(cursor->scatter));
    arena_reset(cursor->worker.arena);
    cursor->phase = PHASE_CHOOSE;
    return cursor->side == SIDE_RIGHT ? begin_side(cursor, SIDE_LEFT) : STATUS_OK;
}

/* Tables that other joins hold may have left less than there was at the start. */
static size_t room_bytes(const JoinInputs *inputs) {
    size_t most = spill_working_bytes(inputs->context.spill),
           now = spill_shared_bytes(inputs->context.spill) / inputs->context.settings->threads;
    return MAX(MIN(now, most), most / MIN_ROOM_SHARE + 1);
}

/* Dividing writes and reads both sides once, while each block reads the left side. */
static bool pays_to_divide(const Cursor *cursor, uint64_t block_count) {
    uint64_t left_rows = cursor->spools[SIDE_LEFT]->row_count, right_rows = cursor->spools[SIDE_RIGHT]->row_count;
    if (!cursor->inputs->shape->key_count || left_rows + right_rows == cursor->level->whole_rows) return false;
    return (double)(block_count - 1) * (double)left_rows > (double)(left_rows + right_rows);
}

static Status choose(Cursor *cursor) {
    const JoinShape *shape = cursor->inputs->shape;
    Level *level = cursor->level;
    if (level->next == level->end) {
        if (!level->outer) return STATUS_DONE;
        cursor->level = level->outer;
        return STATUS_OK;
    }
    Spool *left = cursor->spools[SIDE_LEFT] = &level->sides[SIDE_LEFT]->spools[level->next];
    Spool *right = cursor->spools[SIDE_RIGHT] = &level->sides[SIDE_RIGHT]->spools[shape->key_count ? level->next : 0];
    level->next++;
    JoinKind kind = shape->join->kind;
    if ((!left->row_count && !join_keeps_right(kind)) || (!right->row_count && !join_keeps_left(kind))) {
        spool_clear(left);
        if (shape->key_count) spool_clear(right);
        return STATUS_OK;
    }
    size_t room = room_bytes(cursor->inputs);
    uint64_t block_count = block_join_bytes(shape, right) / room + 1;
    if (pays_to_divide(cursor, block_count)) return descend(cursor, block_count * PARTS_PER_ROOM);
    cursor->phase = PHASE_JOIN;
    block_join_begin(cursor->blocks, left, right, room);
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    *out = (Batch){0};
    if (cursor->phase != PHASE_JOIN) return cursor->phase == PHASE_CHOOSE ? choose(cursor) : divide(cursor);
    Status status = block_join_next(cursor->blocks, out);
    if (status != STATUS_DONE) return status;
    block_join_end(cursor->blocks);
    cursor->phase = PHASE_CHOOSE;
    return STATUS_OK;
}

Status partitioned_join_new(Arena *arena, JoinInputs *inputs, Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    PartitionedJoin *join;
    TRY(ARENA_COPY(arena, (&(PartitionedJoin){{&ops}, inputs}), 1, &join));
    *out = &join->base;
    return STATUS_OK;
}
