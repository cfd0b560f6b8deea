/* Pages, and their files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/spill.h"
#include "io/temp_file.h"

#define LIMIT_BYTES ((size_t)2 << 20)
#define PAGE_BYTES ((size_t)64 << 10)
#define PAGE_COUNT 100

typedef struct Bench {
    char directory[32];
    Budget root, budget;
    Arena arena;
    Spill *spill;
    SpillPage *pages[PAGE_COUNT];
    atomic_int wrong_count;
} Bench;

static int set_up(void **state) {
    Bench *bench = *state = calloc(1, sizeof *bench);
    memcpy(bench->directory, "/tmp/tally-test-XXXXXX", 23);
    assert_non_null(mkdtemp(bench->directory));
    budget_init(&bench->root, LIMIT_BYTES);
    budget_init_child(&bench->budget, &bench->root, NULL);
    arena_init(&bench->arena, &bench->budget);
    return spill_new(&bench->arena, (SpillOptions){bench->directory, 1, 2048, false}, &bench->spill);
}

static int tear_down(void **state) {
    Bench *bench = *state;
    arena_destroy(&bench->arena);
    assert_int_equal(bench->root.used_bytes, 0);
    assert_int_equal(bench->root.parked_bytes, 0);
    assert_int_equal(rmdir(bench->directory), 0);
    free(bench);
    return 0;
}

static Status park_all(Bench *bench) {
    for (int i = 0; i < PAGE_COUNT; i++) {
        Block block;
        TRY(block_alloc(&bench->budget, PAGE_BYTES, &block));
        memset(block.data, i, PAGE_BYTES);
        TRY(spill_park(bench->spill, &block, PAGE_BYTES - (size_t)i, &bench->pages[i]));
    }
    return STATUS_OK;
}

/* The descriptor of the one open file that has no name. */
static int find_spill_file(void) {
    for (int descriptor = 3; descriptor < 256; descriptor++) {
        struct stat facts;
        if (fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) && !facts.st_nlink &&
            (size_t)facts.st_size > LIMIT_BYTES)
            return descriptor;
    }
    return -1;
}

static void pages_come_back_from_a_private_file(void **state) {
    Bench *bench = *state;
    assert_int_equal(park_all(bench), STATUS_OK);
    assert_true(bench->root.peak_bytes <= LIMIT_BYTES);
    assert_true(bench->budget.spilled_bytes >= PAGE_COUNT * PAGE_BYTES - LIMIT_BYTES);
    struct stat facts;
    assert_int_equal(fstat(find_spill_file(), &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    for (int i = 0; i < PAGE_COUNT; i += 2) { /* The others are left to the spill's end. */
        Block block;
        assert_int_equal(spill_take(bench->pages[i], &(Error){0}, &block), STATUS_OK);
        assert_int_equal(block.data[PAGE_BYTES - 1 - (size_t)i], i);
        block_free(&block);
    }
}

static void damage_is_noticed(void **state) {
    Bench *bench = *state;
    Error error = {0};
    assert_int_equal(park_all(bench), STATUS_OK);
    assert_int_equal(pwrite(find_spill_file(), "x", 1, 1000), 1);
    assert_int_equal(spill_take(bench->pages[0], &error, &(Block){0}), STATUS_IO);
    assert_non_null(strstr(error.message, "checksum"));
}

static void a_pinned_page_stays(void **state) {
    Bench *bench = *state;
    const uint8_t *data;
    Block large;
    assert_int_equal(park_all(bench), STATUS_OK);
    for (int i = 0; i < 24; i++) assert_int_equal(spill_pin(bench->pages[i], &(Error){0}, &data), STATUS_OK);
    assert_int_equal(block_alloc(&bench->budget, LIMIT_BYTES / 2, &large), STATUS_MEMORY);
    assert_int_equal(data[0], 23);
    for (int i = 0; i < 24; i++) spill_unpin(bench->pages[i]);
    assert_int_equal(block_alloc(&bench->budget, LIMIT_BYTES / 2, &large), STATUS_OK);
    block_free(&large);
}

static void *read_all(void *context) {
    Bench *bench = context;
    for (int i = 0; i < 3 * PAGE_COUNT; i++) {
        const uint8_t *data;
        SpillPage *page = bench->pages[i * 7 % PAGE_COUNT];
        Status status = spill_pin(page, &(Error){0}, &data);
        bench->wrong_count += status != STATUS_OK || data[spill_page_bytes(page) - 1] != i * 7 % PAGE_COUNT;
        if (status == STATUS_OK) spill_unpin(page);
    }
    return NULL;
}

static void threads_share_pages_that_are_written_once(void **state) {
    Bench *bench = *state;
    pthread_t threads[4];
    assert_int_equal(park_all(bench), STATUS_OK);
    for (size_t i = 0; i < 4; i++) assert_int_equal(pthread_create(&threads[i], NULL, read_all, bench), 0);
    for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    assert_int_equal(bench->wrong_count, 0);
    assert_true(bench->budget.spilled_bytes <= PAGE_COUNT * PAGE_BYTES);
}

static void a_missing_directory_is_the_reason_for_a_refusal(void **state) {
    Bench *bench = *state;
    char path[64];
    (void)snprintf(path, sizeof path, "%s/not/there", bench->directory);
    assert_int_equal(spill_new(&bench->arena, (SpillOptions){path, 1, 2048, false}, &bench->spill), STATUS_OK);
    assert_int_equal(park_all(bench), STATUS_MEMORY);
    assert_int_equal(bench->budget.spill_errno, ENOENT);
}

static void extents_never_overlap_and_are_reused(void **state) {
    (void)state;
    TempFile file = {0};
    for (size_t bytes = 0; bytes < (size_t)1 << 34; bytes += bytes / 50 + 1) {
        uint64_t offset = temp_file_take_extent(&file, bytes);
        assert_true(offset + bytes <= file.size);
        temp_file_free_extent(&file, offset, bytes);
        assert_int_equal(temp_file_take_extent(&file, bytes), offset);
        assert_true(file.size - offset <= bytes + bytes / 4 + 4096);
    }
    temp_file_close(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pages_come_back_from_a_private_file, set_up, tear_down),
        cmocka_unit_test_setup_teardown(damage_is_noticed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_pinned_page_stays, set_up, tear_down),
        cmocka_unit_test_setup_teardown(threads_share_pages_that_are_written_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_missing_directory_is_the_reason_for_a_refusal, set_up, tear_down),
        cmocka_unit_test(extents_never_overlap_and_are_reused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
