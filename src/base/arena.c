#include "base/arena.h"

#ifdef WITH_ASAN
#include <sanitizer/asan_interface.h>
#define GAP_BYTES 16 /* poisoned, between allocations */
#else
#define ASAN_POISON_MEMORY_REGION(at, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, bytes) ((void)0)
#define GAP_BYTES 0
#endif

#define ALIGNMENT 16
#define CHUNK_MIN_BYTES ((size_t)2 << 10)
#define CHUNK_MAX_BYTES ((size_t)1 << 20)
#define KEPT_MAX_BYTES ((size_t)16 << 20)

/* Lies at the start of its own block. */
struct ArenaChunk {
    _Alignas(ALIGNMENT) Block block;
    ArenaChunk *next;
};

struct ArenaCleanup {
    void (*run)(void *);
    void *resource;
    ArenaCleanup *next;
};

void arena_init(Arena *arena, Budget *budget) {
    *arena = (Arena){.budget = budget, .chunk_max_bytes = CHUNK_MAX_BYTES};
}

static void run_cleanups(Arena *arena) {
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next) cleanup->run(cleanup->resource);
    arena->cleanups = NULL;
}

static void rewind_to(Arena *arena, ArenaChunk *chunk) {
    arena->cursor = (uint8_t *)(chunk + 1);
    arena->end = chunk->block.data + chunk->block.bytes;
    ASAN_POISON_MEMORY_REGION(arena->cursor, (size_t)(arena->end - arena->cursor));
}

void arena_destroy(Arena *arena) {
    run_cleanups(arena);
    for (ArenaChunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        block_free(&chunk->block);
    }
    *arena = (Arena){.budget = arena->budget, .chunk_max_bytes = arena->chunk_max_bytes};
}

void arena_reset(Arena *arena) {
    if (!arena->chunks) return;
    run_cleanups(arena);
    if (!arena->chunks->next && arena->held_bytes <= KEPT_MAX_BYTES) {
        rewind_to(arena, arena->chunks);
        return;
    }
    size_t needed_bytes = arena->held_bytes;
    arena_destroy(arena);
    arena->first_bytes = MIN(needed_bytes, KEPT_MAX_BYTES);
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    ArenaChunk *newest = arena->chunks;
    if (newest == mark.chunk) {
        ASAN_POISON_MEMORY_REGION(mark.cursor, (size_t)(arena->cursor - mark.cursor));
        arena->cursor = mark.cursor;
        return;
    }
    while (newest->next != mark.chunk) { /* The newest chunk stays, since the next round will want as much. */
        ArenaChunk *dying = newest->next;
        newest->next = dying->next;
        arena->held_bytes -= dying->block.bytes;
        block_free(&dying->block);
    }
    rewind_to(arena, newest);
}

NO_INLINE static bool add_chunk(Arena *arena, size_t bytes) {
    size_t usual_bytes = arena->chunks ? MIN(arena->held_bytes, arena->chunk_max_bytes) : arena->first_bytes;
    usual_bytes = MAX(usual_bytes, CHUNK_MIN_BYTES);
    Block block;
    if (block_alloc(arena->budget, MAX(usual_bytes, bytes + sizeof(ArenaChunk)), &block) != STATUS_OK) return false;
    ArenaChunk *chunk = (ArenaChunk *)block.data;
    *chunk = (ArenaChunk){.block = block, .next = arena->chunks};
    arena->chunks = chunk;
    arena->held_bytes += block.bytes;
    rewind_to(arena, chunk);
    return true;
}

void *arena_take(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) return NULL;
    size_t padded = round_up(bytes + GAP_BYTES, ALIGNMENT);
    if (UNLIKELY(!arena->cursor || padded > (size_t)(arena->end - arena->cursor)) && !add_chunk(arena, padded))
        return NULL;
    void *taken = arena->cursor;
    arena->cursor += padded;
    ASAN_UNPOISON_MEMORY_REGION(taken, bytes);
    return taken;
}

void *arena_take_zeroed(Arena *arena, size_t count, size_t size) {
    void *taken = arena_take(arena, count, size);
    return taken ? memset(taken, 0, count * size) : NULL;
}

void *arena_take_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *taken = arena_take(arena, count, size);
    return taken && count ? memcpy(taken, items, count * size) : taken;
}

bool arena_make_room(Arena *arena, void **items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count < *capacity) return true;
    if (count > UINT32_MAX / 2) return false;
    uint32_t larger = MAX(count * 2, 4);
    void *moved = arena_take(arena, larger, size);
    if (!moved) return false;
    if (count) memcpy(moved, *items, count * size);
    *items = moved;
    *capacity = larger;
    return true;
}

Status arena_defer(Arena *arena, void (*cleanup)(void *), void *resource) {
    ArenaCleanup *entry = arena_take(arena, 1, sizeof *entry);
    if (!entry) {
        cleanup(resource);
        return STATUS_MEMORY;
    }
    *entry = (ArenaCleanup){.run = cleanup, .resource = resource, .next = arena->cleanups};
    arena->cleanups = entry;
    return STATUS_OK;
}

static void destroy_child(void *child) { arena_destroy(child); }

Status arena_new_child_of(Arena *parent, Budget *budget, Arena **out) {
    TRY(ARENA_NEW(parent, out));
    arena_init(*out, budget);
    return arena_defer(parent, destroy_child, *out);
}

Status arena_new_child(Arena *parent, Arena **out) { return arena_new_child_of(parent, parent->budget, out); }

static void free_block(void *block) { block_free(block); }

Status arena_new_block(Arena *arena, Block **out) {
    TRY(ARENA_NEW(arena, out));
    return arena_defer(arena, free_block, *out);
}
