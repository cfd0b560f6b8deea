/* base/arena.h: memory that is freed by lifetime: query, operator or batch. One thread uses an arena at a time. */
#pragma once

#include "base/memory.h"

typedef struct ArenaChunk ArenaChunk;
typedef struct ArenaCleanup ArenaCleanup;

typedef struct Arena {
    Budget *budget;
    uint8_t *cursor, *end;
    ArenaChunk *chunks;
    ArenaCleanup *cleanups;
    size_t held_bytes;      /* charged to the budget */
    size_t first_bytes;     /* what the last cycle needed, so that the next one fits in one chunk */
    size_t chunk_max_bytes; /* chunks double up to this, unless one allocation needs more */
} Arena;

/* Allocates nothing. */
void arena_init(Arena *arena, Budget *budget);

/* Run the cleanups and forget every allocation, keeping memory for the next cycle. */
void arena_reset(Arena *arena);

/* Run the cleanups and free everything. The arena can be used again. */
void arena_destroy(Arena *arena);

static inline size_t arena_used_bytes(const Arena *arena) {
    return arena->held_bytes - (size_t)(arena->end - arena->cursor);
}

typedef struct ArenaMark {
    ArenaChunk *chunk;
    uint8_t *cursor;
} ArenaMark;

static inline ArenaMark arena_mark(const Arena *arena) { return (ArenaMark){arena->chunks, arena->cursor}; }

/* Forget what was allocated since the mark, for loops whose scratch would add up. Nothing was deferred since. */
void arena_rewind(Arena *arena, ArenaMark mark);

/* Call `cleanup(resource)` at reset or destroy, newest first. On failure it is called at once, so nothing leaks. */
MUST_USE Status arena_defer(Arena *arena, void (*cleanup)(void *), void *resource);

/* An arena with a shorter cycle, destroyed with its parent. */
MUST_USE Status arena_new_child(Arena *parent, Arena **out);

/* The same, charged to another budget. */
MUST_USE Status arena_new_child_of(Arena *parent, Budget *budget, Arena **out);

/* An empty block for block_reserve, freed with the arena. */
MUST_USE Status arena_new_block(Arena *arena, Block **out);

/* `count` items of `size` bytes, aligned to 16; NULL when memory is refused, and only then. Use the macros. */
void *arena_take(Arena *arena, size_t count, size_t size);
void *arena_take_zeroed(Arena *arena, size_t count, size_t size);
void *arena_take_copy(Arena *arena, const void *items, size_t count, size_t size);

/* Each sets the pointer `*out`, takes the item size from its type, and yields a Status. */
#define ARENA_RESULT(out, pointer) ((*(out) = (pointer)) ? STATUS_OK : STATUS_MEMORY)
#define ARENA_NEW(arena, out) ARENA_ZEROS(arena, 1, out)
#define ARENA_ZEROS(arena, count, out) ARENA_RESULT(out, arena_take_zeroed(arena, count, sizeof **(out)))
#define ARENA_ARRAY(arena, count, out) ARENA_RESULT(out, arena_take(arena, count, sizeof **(out)))
#define ARENA_COPY(arena, items, count, out) ARENA_RESULT(out, arena_take_copy(arena, items, count, sizeof **(out)))
#define ARENA_BYTES(arena, bytes, out) ARENA_RESULT(out, arena_take(arena, bytes, 1))

/* A growing array in an arena; zeroed, it is empty. `typedef LIST_OF(Expr *) ExprList;` */
#define LIST_OF(Item)                                                                                                  \
    struct {                                                                                                           \
        Item *items; /* NOLINT(bugprone-macro-parentheses): a type */                                                  \
        uint32_t count, capacity;                                                                                      \
    }

/* Append, yielding a Status. `list` is evaluated several times; items may move. */
#define LIST_PUSH(arena, list, ...)                                                                                    \
    (arena_make_room(arena, (void **)&(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items)          \
         ? ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, STATUS_OK)                                  \
         : STATUS_MEMORY)

bool arena_make_room(Arena *arena, void **items, uint32_t count, uint32_t *capacity, size_t size);
