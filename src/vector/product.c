#include "vector/product.h"

#include "vector/padding.h"
#include "vector/selection.h"

/* Lists are mostly short and of unpredictable length, so each is written this many places at a time, whatever it has,
 * and the next one overwrites the excess. */
#define STRIDE 8
typedef uint32_t Quad __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct Stage {
    bool pads;
    Padder padder;
    /* Of the batch: */
    const ListEntry *entries; /* by row; a NULL list has its length settled */
    const uint8_t *valid;     /* if some list is padded */
    const Vector *child;
    /* Of what the stage before gave: */
    Combinations sources;
    uint32_t next_source, next_element;
    /* Of what it gave last: */
    Arena *arena;
    uint32_t *parents; /* among the sources */
    uint32_t *slots;   /* in the child */
} Stage;

struct Product {
    Stage *stages;
    uint32_t stage_count;
    uint32_t depth; /* the stages that have sources */
    uint32_t batch_rows;
};

Status product_new(Arena *arena, const bool *pads, uint32_t list_count, uint32_t batch_rows, Product **out) {
    Product product = {.stage_count = list_count, .batch_rows = batch_rows};
    TRY(ARENA_ZEROS(arena, list_count, &product.stages));
    for (uint32_t i = 0; i < list_count; i++) {
        Stage *stage = &product.stages[i];
        stage->pads = pads[i];
        TRY(arena_new_child(arena, &stage->arena));
        TRY(arena_new_child(arena, &stage->padder.arena));
        TRY(ARENA_ARRAY(arena, batch_rows + STRIDE, &stage->parents));
        TRY(ARENA_ARRAY(arena, batch_rows + STRIDE, &stage->slots));
    }
    return ARENA_COPY(arena, &product, 1, out);
}

static Status take_list(Stage *stage, Arena *scratch, const Vector *list) {
    Vector flat;
    TRY(vector_flatten(scratch, list, &flat));
    stage->entries = flat.data;
    stage->child = flat.children;
    stage->valid = NULL;
    if (!flat.valid || !memchr(flat.valid, 0, flat.count)) return STATUS_OK;
    uint64_t *restrict settled, padding = load_u64(&(ListEntry){0, stage->pads});
    TRY(ARENA_ARRAY(scratch, flat.count, &settled));
    for (size_t i = 0; i < flat.count; i++) {
        uint64_t is_valid = -(uint64_t)flat.valid[i];
        settled[i] = (load_u64(&stage->entries[i]) & is_valid) | (padding & ~is_valid);
    }
    stage->entries = (const ListEntry *)settled;
    if (stage->pads) stage->valid = flat.valid;
    return STATUS_OK;
}

static void give_sources(Stage *stage, Combinations sources) {
    stage->sources = sources;
    stage->next_source = stage->next_element = 0;
}

Status product_start(Product *product, Arena *scratch, const Vector *lists) {
    for (uint32_t i = 0; i < product->stage_count; i++) TRY(take_list(&product->stages[i], scratch, &lists[i]));
    give_sources(product->stages, (Combinations){.count = lists->count});
    product->depth = 1;
    return STATUS_OK;
}

ALWAYS_INLINE void write_run(uint32_t parent, ListEntry run, uint32_t *parents, uint32_t *slots) {
    Quad same = (Quad){0} + parent, rising = (Quad){0, 1, 2, 3} + run.offset;
    size_t written = 0;
    do {
        *(Quad *)(parents + written) = *(Quad *)(parents + written + 4) = same;
        *(Quad *)(slots + written) = rising;
        *(Quad *)(slots + written + 4) = rising + 4;
        rising += STRIDE;
        written += STRIDE;
    } while (written < run.length);
}

/* Fill the parents and slots, and return how many there are. */
ALWAYS_INLINE uint32_t pair_loop(const uint32_t *rows, Stage *stage, uint32_t room) {
    const ListEntry *entries = stage->entries;
    uint32_t *parents = stage->parents, *slots = stage->slots;
    uint32_t source = stage->next_source, skipped = stage->next_element, count = 0;
    for (uint32_t end = stage->sources.count; source < end; source++, skipped = 0) {
        ListEntry run = entries[rows ? rows[source] : source];
        run = (ListEntry){run.offset + skipped, run.length - skipped};
        if (UNLIKELY(run.length > room - count)) {
            write_run(source, (ListEntry){run.offset, room - count}, parents + count, slots + count);
            skipped += room - count;
            count = room;
            break;
        }
        write_run(source, run, parents + count, slots + count);
        count += run.length;
    }
    stage->next_source = source;
    stage->next_element = skipped;
    return count;
}

static uint32_t pair_up(Stage *stage, uint32_t room) {
    return stage->sources.rows ? pair_loop(stage->sources.rows, stage, room) : pair_loop(NULL, stage, room);
}

/* If there are NULL lists, `*elements` has codes of its own. */
static Status pad_codes(Stage *stage, const uint32_t *rows, Vector *elements) {
    if (!stage->valid) {
        padder_keep(&stage->padder, &elements->dictionary);
        return STATUS_OK;
    }
    TRY(padder_pad(&stage->padder, &elements->dictionary));
    uint32_t *codes = (uint32_t *)elements->codes, null_code = elements->dictionary->values.count - 1;
    for (size_t i = 0, count = elements->count; i < count; i++) codes[i] = stage->valid[rows[i]] ? codes[i] : null_code;
    return STATUS_OK;
}

static bool are_consecutive(const uint32_t *slots, uint32_t count) {
    if (slots[count - 1] - slots[0] != count - 1) return false;
    uint32_t strays = 0;
    for (uint32_t i = 0; i < count; i++) strays |= slots[i] ^ (slots[0] + i);
    return !strays;
}

static Status take_elements(Stage *stage, const uint32_t *rows, uint32_t count, Vector *out) {
    Arena *arena = stage->arena;
    const Vector *child = stage->child;
    if (!child->count) return vector_nulls(arena, child->type, count, out);
    if (!stage->valid || child->kind == VECTOR_DICTIONARY) {
        bool is_stretch = !stage->valid && are_consecutive(stage->slots, count);
        TRY(is_stretch ? vector_slice(arena, child, stage->slots[0], count, out)
                       : vector_take(arena, child, stage->slots, count, out));
        return child->kind == VECTOR_DICTIONARY ? pad_codes(stage, rows, out) : STATUS_OK;
    }
    uint32_t *places, real_count = 0;
    TRY(ARENA_ARRAY(arena, count, &places));
    for (uint32_t i = 0; i < count; i++) {
        places[real_count] = i;
        stage->slots[real_count] = stage->slots[i];
        real_count += stage->valid[rows[i]];
    }
    TRY(vector_take(arena, child, stage->slots, real_count, out));
    return real_count < count ? vector_spread(arena, out, places, count, out) : STATUS_OK;
}

static Status advance(Stage *stage, uint32_t index, uint32_t room, Combinations *out) {
    *out = (Combinations){stage->parents, .count = pair_up(stage, room)};
    if (!out->count) return STATUS_OK;
    Vector *elements;
    arena_reset(stage->arena);
    TRY(ARENA_ARRAY(stage->arena, index + 1, &elements));
    out->elements = elements;
    if (index) {
        uint32_t *rows;
        TRY(ARENA_ARRAY(stage->arena, out->count, &rows));
        selection_gather(stage->sources.rows, sizeof *rows, stage->parents, out->count, rows);
        out->rows = rows;
    }
    for (uint32_t i = 0; i < index; i++)
        TRY(vector_take(stage->arena, &stage->sources.elements[i], stage->parents, out->count, &elements[i]));
    return take_elements(stage, out->rows, out->count, &elements[index]);
}

Status product_next(Product *product, Combinations *out) {
    Stage *stage = &product->stages[product->depth - 1];
    for (; stage->next_source == stage->sources.count; stage--)
        if (!--product->depth) return STATUS_DONE;
    TRY(advance(stage, product->depth - 1, product->batch_rows, out));
    if (product->depth == product->stage_count) return STATUS_OK;
    give_sources(&product->stages[product->depth++], *out);
    out->count = 0;
    return STATUS_OK;
}
