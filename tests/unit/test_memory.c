/* Blocks, arenas and the budget. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/machine_memory.h"

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

static void blocks_never_overlap(void **unused) {
    (void)unused;
    Budget budget;
    budget_init(&budget, SIZE_MAX);
    Block blocks[64] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        size_t index = next_random(&seed) % COUNT_OF(blocks);
        Block *block = &blocks[index];
        for (size_t at = 0; at < block->bytes; at += 4096) assert_int_equal(block->data[at], index);
        block_free(block);
        size_t bytes = next_random(&seed) % ((size_t)4 << 20) >> next_random(&seed) % 10;
        assert_int_equal(block_alloc(&budget, bytes, block), STATUS_OK);
        assert_true(block->bytes >= bytes);
        for (size_t at = 0; at < block->bytes; at += 4096) block->data[at] = (uint8_t)index;
        if (round % 500 == 0) memory_trim();
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++) block_free(&blocks[i]);
    assert_int_equal(budget.used_bytes, 0);
}

static void a_refusal_changes_nothing(void **unused) {
    (void)unused;
    Budget budget;
    budget_init(&budget, 1000);
    Block block;
    assert_int_equal(block_alloc(&budget, 600, &block), STATUS_OK);
    block.data[0] = 7;
    assert_int_equal(block_reserve(&budget, &block, 700, 1), STATUS_MEMORY);
    assert_int_equal(block.data[0], 7);
    assert_int_equal(budget.used_bytes, 600);
    block_free(&block);
}

static void note(void *counter) { ++*(int *)counter; }

static void cleanups_run_once_even_when_deferring_fails(void **unused) {
    (void)unused;
    Budget budget;
    Arena arena;
    int calls = 0;
    budget_init(&budget, 0);
    arena_init(&arena, &budget);
    assert_int_equal(arena_defer(&arena, note, &calls), STATUS_MEMORY);
    assert_int_equal(calls, 1);
    budget.limit_bytes = SIZE_MAX;
    assert_int_equal(arena_defer(&arena, note, &calls), STATUS_OK);
    arena_reset(&arena);
    arena_destroy(&arena);
    assert_int_equal(calls, 2);
    assert_int_equal(budget.used_bytes, 0);
}

static void rewinding_bounds_a_loop(void **unused) {
    (void)unused;
    Budget budget;
    Arena arena;
    budget_init(&budget, (size_t)8 << 20);
    arena_init(&arena, &budget);
    int *kept = arena_take_copy(&arena, &(int){42}, 1, sizeof(int));
    for (int round = 0; round < 1000; round++) {
        ArenaMark mark = arena_mark(&arena);
        for (int i = 0; i < 3; i++) assert_non_null(arena_take_zeroed(&arena, 100000, 1));
        arena_rewind(&arena, mark);
    }
    assert_int_equal(*kept, 42);
    arena_destroy(&arena);
}

static void parts_share_the_limit_and_the_largest_is_blamed(void **unused) {
    (void)unused;
    Budget root, statement, large, small;
    Block held, refused;
    budget_init(&root, 1000);
    budget_init_child(&statement, &root, NULL);
    budget_init_part(&large, &statement, "large");
    budget_init_part(&small, &statement, "small");
    assert_int_equal(block_alloc(&large, 900, &held), STATUS_OK);
    assert_int_equal(block_alloc(&small, 200, &refused), STATUS_MEMORY);
    assert_string_equal(statement.culprit, "large");
    assert_int_equal(block_alloc(&small, 2000, &refused), STATUS_MEMORY);
    assert_string_equal(statement.culprit, "small");
    block_free(&held);
    assert_int_equal(statement.peak_bytes, 900);
    assert_int_equal(root.used_bytes, 0);
}

/* Without text, the path is a directory's. */
typedef struct Entry {
    const char *path, *text;
} Entry;

static size_t memory_with(const Entry *entries, size_t count) {
    char root[] = "/tmp/tally-test-XXXXXX", paths[16][128];
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < count; i++) {
        (void)snprintf(paths[i], sizeof *paths, "%s/%s", root, entries[i].path);
        FILE *file = entries[i].text ? fopen(paths[i], "w") : NULL;
        assert_true(file ? fputs(entries[i].text, file) >= 0 && fclose(file) == 0 : mkdir(paths[i], 0700) == 0);
    }
    size_t bytes = machine_memory_bytes(root);
    while (count) assert_int_equal(remove(paths[--count]), 0);
    assert_int_equal(rmdir(root), 0);
    return bytes;
}

static void the_lowest_cgroup_limit_counts(void **unused) {
    (void)unused;
    Entry entries[] = {{"proc", NULL},
                       {"proc/self", NULL},
                       {"proc/self/cgroup", "0::/a/b\n"},
                       {"sys", NULL},
                       {"sys/fs", NULL},
                       {"sys/fs/cgroup", NULL},
                       {"sys/fs/cgroup/a", NULL},
                       {"sys/fs/cgroup/a/memory.max", "5000\n"},
                       {"sys/fs/cgroup/a/b", NULL},
                       {"sys/fs/cgroup/a/b/memory.max", "max\n"},
                       {"sys/fs/cgroup/memory", NULL},
                       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"}};
    assert_int_equal(memory_with(entries, COUNT_OF(entries)), 5000);
    entries[2].text = "5:cpu:/a\n4:memory:/not/mounted/here\n";
    assert_int_equal(memory_with(entries, COUNT_OF(entries)), 7000);
    assert_int_equal(memory_with(entries, 0), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap),
        cmocka_unit_test(a_refusal_changes_nothing),
        cmocka_unit_test(cleanups_run_once_even_when_deferring_fails),
        cmocka_unit_test(rewinding_bounds_a_loop),
        cmocka_unit_test(parts_share_the_limit_and_the_largest_is_blamed),
        cmocka_unit_test(the_lowest_cgroup_limit_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
