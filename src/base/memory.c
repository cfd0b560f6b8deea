/* base/memory.c: blocks from a process-wide pool of huge pages.
 *
 * First touch of ordinary pages costs more than most of the work done on them, so blocks come in three sizes:
 *   - below one unit, from malloc;
 *   - up to a slab, as a run of units in a 2 MB slab that the kernel is advised to back with one huge page;
 *   - larger, as a mapping of their own, a few of which are kept for reuse.
 * Under AddressSanitizer everything comes from malloc, so that it sees each block's bounds and lifetime. */
#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define SLAB_BYTES ((size_t)2 << 20)
#define UNIT_BYTES (SLAB_BYTES / 64)
#define SLABS_SEARCHED 32 /* for a run of units, before a new slab is mapped */
#define SLABS_KEPT 8      /* idle, between queries */
#define SPARE_COUNT 8
#define SPARE_MAX_BYTES ((size_t)16 << 20)

struct Slab {
    uint8_t *base;
    uint64_t free_units; /* one bit a unit; a slab with none is in no list */
    Slab *next;
};

static struct {
    pthread_mutex_t lock;
    Slab *open;
    Block spares[SPARE_COUNT];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void budget_init(Budget *budget, size_t limit_bytes) {
    atomic_init(&budget->limit_bytes, limit_bytes);
    atomic_init(&budget->used_bytes, 0);
    atomic_init(&budget->peak_bytes, 0);
}

static size_t read_limit(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) return SIZE_MAX;
    char line[32];
    size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    (void)fclose(file);
    return limit ? limit : SIZE_MAX; /* "max" reads as 0 */
}

size_t budget_default_limit(void) {
    static const char *const cgroup_files[] = {"/sys/fs/cgroup/memory.max",
                                               "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    long pages = sysconf(_SC_PHYS_PAGES);
    size_t bytes = pages > 0 ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(cgroup_files); i++) {
        size_t limit = read_limit(cgroup_files[i]);
        bytes = MIN(bytes, limit);
    }
    return bytes / 5 * 4;
}

static bool budget_charge(Budget *budget, size_t bytes) {
    size_t used = atomic_fetch_add(&budget->used_bytes, bytes) + bytes;
    if (used > budget->limit_bytes) {
        budget->used_bytes -= bytes;
        return false;
    }
    size_t peak = budget->peak_bytes;
    while (used > peak && !atomic_compare_exchange_weak(&budget->peak_bytes, &peak, used)) continue;
    return true;
}

static bool is_pooled(size_t bytes) {
#ifdef WITH_ASAN
    (void)bytes;
    return false;
#else
    return bytes >= UNIT_BYTES;
#endif
}

/* `bytes` is a multiple of SLAB_BYTES. A huge page needs that alignment, so map more and cut the ends off. */
static uint8_t *map_huge(size_t bytes) {
    uint8_t *raw = mmap(NULL, bytes + SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (raw == MAP_FAILED) return NULL;
    size_t lead = round_up((uintptr_t)raw, SLAB_BYTES) - (uintptr_t)raw;
    if (lead) munmap(raw, lead);
    munmap(raw + lead + bytes, SLAB_BYTES - lead);
#ifdef MADV_HUGEPAGE
    madvise(raw + lead, bytes, MADV_HUGEPAGE);
#endif
    return raw + lead;
}

static uint64_t unit_mask(size_t first, size_t count) { return (UINT64_MAX >> (64 - count)) << first; }

/* The bits at which a run of `count` set bits starts. */
static uint64_t run_starts(uint64_t bits, size_t count) {
    for (size_t covered = 1; covered < count;) {
        size_t step = MIN(covered, count - covered);
        bits &= bits >> step;
        covered += step;
    }
    return bits;
}

static void take_units(Block *block) {
    size_t count = block->bytes / UNIT_BYTES;
    Slab **link = &pool.open;
    for (int searched = 0; *link && searched < SLABS_SEARCHED && !run_starts((*link)->free_units, count); searched++)
        link = &(*link)->next;
    if (!*link || !run_starts((*link)->free_units, count)) {
        Slab *fresh = malloc(sizeof *fresh);
        uint8_t *base = fresh ? map_huge(SLAB_BYTES) : NULL;
        if (!base) {
            free(fresh);
            return;
        }
        *fresh = (Slab){.base = base, .free_units = UINT64_MAX, .next = pool.open};
        pool.open = fresh;
        link = &pool.open;
    }
    Slab *slab = *link;
    size_t first = (size_t)__builtin_ctzll(run_starts(slab->free_units, count));
    slab->free_units &= ~unit_mask(first, count);
    if (!slab->free_units) *link = slab->next;
    block->data = slab->base + first * UNIT_BYTES;
    block->slab = slab;
}

static void return_units(const Block *block) {
    Slab *slab = block->slab;
    if (!slab->free_units) {
        slab->next = pool.open;
        pool.open = slab;
    }
    slab->free_units |= unit_mask((size_t)(block->data - slab->base) / UNIT_BYTES, block->bytes / UNIT_BYTES);
}

static void take_spare(Block *block) {
    for (size_t i = 0; i < SPARE_COUNT; i++) {
        if (pool.spares[i].bytes != block->bytes) continue;
        *block = pool.spares[i];
        pool.spares[i] = (Block){0};
        return;
    }
}

static bool keep_spare(const Block *block) {
    size_t held_bytes = block->bytes;
    Block *vacant = NULL;
    for (size_t i = 0; i < SPARE_COUNT; i++) {
        held_bytes += pool.spares[i].bytes;
        if (!pool.spares[i].data) vacant = &pool.spares[i];
    }
    if (!vacant || held_bytes > SPARE_MAX_BYTES) return false;
    *vacant = *block;
    return true;
}

Status block_alloc(Budget *budget, size_t bytes, Block *out) {
    if (bytes > SIZE_MAX / 4) return STATUS_MEMORY;
    Block block = {.bytes = MAX(bytes, 16)};
    if (is_pooled(bytes)) block.bytes = round_up(bytes, bytes > SLAB_BYTES ? SLAB_BYTES : UNIT_BYTES);
    if (!budget_charge(budget, block.bytes)) return STATUS_MEMORY;
    if (is_pooled(bytes)) {
        pthread_mutex_lock(&pool.lock);
        (bytes > SLAB_BYTES ? take_spare : take_units)(&block);
        pthread_mutex_unlock(&pool.lock);
        if (!block.data && bytes > SLAB_BYTES) block.data = map_huge(block.bytes);
    } else {
        block.data = malloc(block.bytes);
    }
    if (!block.data) {
        budget->used_bytes -= block.bytes;
        return STATUS_MEMORY;
    }
    *out = block;
    return STATUS_OK;
}

void block_free(Budget *budget, Block *block) {
    Block dying = *block; /* The handle may lie inside the memory that it describes. */
    if (!dying.data) return;
    *block = (Block){0};
    budget->used_bytes -= dying.bytes;
    if (!is_pooled(dying.bytes)) {
        free(dying.data);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    if (dying.slab) return_units(&dying);
    bool kept = dying.slab || keep_spare(&dying);
    pthread_mutex_unlock(&pool.lock);
    if (!kept) munmap(dying.data, dying.bytes);
}

Status block_reserve(Budget *budget, Block *block, size_t bytes, size_t keep_bytes) {
    if (block->data && bytes <= block->bytes) return STATUS_OK;
    Block larger;
    TRY(block_alloc(budget, bytes, &larger));
    if (block->data) memcpy(larger.data, block->data, keep_bytes);
    block_free(budget, block);
    *block = larger;
    return STATUS_OK;
}

void memory_trim(void) {
    pthread_mutex_lock(&pool.lock);
    size_t idle_count = 0;
    for (Slab **link = &pool.open; *link;) {
        Slab *slab = *link;
        if (slab->free_units != UINT64_MAX || ++idle_count <= SLABS_KEPT) {
            link = &slab->next;
            continue;
        }
        *link = slab->next;
        munmap(slab->base, SLAB_BYTES);
        free(slab);
    }
    for (size_t i = 0; i < SPARE_COUNT; i++) {
        if (pool.spares[i].data) munmap(pool.spares[i].data, pool.spares[i].bytes);
        pool.spares[i] = (Block){0};
    }
    pthread_mutex_unlock(&pool.lock);
}
