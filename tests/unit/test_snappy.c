/* Snappy blocks built element by element, in buffers of exact size so that a sanitizer sees any overrun. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/hash.h"
#include "io/snappy.h"

#include <cmocka.h>

#define MAX_BYTES 40000
#define HEADER_BYTES 3

typedef struct Sample {
    uint8_t packed[4 * MAX_BYTES], plain[MAX_BYTES];
    size_t packed_bytes, plain_bytes;
    uint64_t random;
} Sample;

static size_t below(Sample *sample, size_t limit) {
    return (size_t)((UInt128)hash_word(++sample->random) * limit >> 64);
}

static void put(Sample *sample, size_t number, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) sample->packed[sample->packed_bytes++] = (uint8_t)(number >> 8 * i);
}

static void add_literal(Sample *sample) {
    size_t len = 1 + below(sample, below(sample, 50) ? 70 : 900);
    size_t length_bytes = len > 60 ? (len > 256 ? 2 : 1) + below(sample, 3) : 0;
    put(sample, (length_bytes ? 59 + length_bytes : len - 1) << 2, 1);
    put(sample, len - 1, length_bytes);
    for (; len; len--) put(sample, sample->plain[sample->plain_bytes++] = (uint8_t)below(sample, 256), 1);
}

static void add_copy(Sample *sample) {
    size_t kind = 1 + below(sample, 3), reach = below(sample, 2) ? 70 : kind == 1 ? 2047 : MAX_BYTES;
    size_t offset = 1 + below(sample, MIN(reach, sample->plain_bytes));
    size_t len = kind == 1 ? 4 + below(sample, 8) : 1 + below(sample, 64);
    put(sample, (kind == 1 ? offset >> 8 << 5 | (len - 4) << 2 : (len - 1) << 2) | kind, 1);
    put(sample, offset, kind == 3 ? 4 : kind);
    for (; len; len--, sample->plain_bytes++)
        sample->plain[sample->plain_bytes] = sample->plain[sample->plain_bytes - offset];
}

static void make_sample(uint64_t seed, Sample *sample) {
    sample->random = seed << 32;
    sample->packed_bytes = HEADER_BYTES;
    sample->plain_bytes = 0;
    size_t wanted = below(sample, seed % 2 ? 1500 : MAX_BYTES - 1000);
    for (add_literal(sample); sample->plain_bytes < wanted;) (below(sample, 3) ? add_copy : add_literal)(sample);
    for (size_t i = 0; i < HEADER_BYTES; i++)
        sample->packed[i] = (uint8_t)((sample->plain_bytes >> 7 * i & 0x7F) | (i + 1 < HEADER_BYTES ? 0x80 : 0));
}

static bool expands_rightly(const Sample *sample, size_t packed_bytes) {
    if (!packed_bytes || !sample->plain_bytes) return false;
    uint8_t *in = malloc(packed_bytes), *out = malloc(sample->plain_bytes);
    bool right = in && out &&
                 snappy_expand(memcpy(in, sample->packed, packed_bytes), packed_bytes, out, sample->plain_bytes) &&
                 memcmp(out, sample->plain, sample->plain_bytes) == 0;
    free(in);
    free(out);
    return right;
}

static void every_kind_of_element_expands(void **state) {
    (void)state;
    static Sample sample;
    for (uint64_t seed = 0; seed < 400; seed++) {
        make_sample(seed, &sample);
        assert_true(expands_rightly(&sample, sample.packed_bytes));
    }
}

static void damage_stays_within_the_buffers(void **state) {
    (void)state;
    static Sample sample;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        make_sample(seed, &sample);
        assert_false(expands_rightly(&sample, 1 + below(&sample, sample.packed_bytes - 1)));
        for (int i = 0; i < 20; i++) sample.packed[below(&sample, sample.packed_bytes)] ^= 1 + below(&sample, 255);
        assert_false(expands_rightly(&sample, sample.packed_bytes));
    }
}

static void a_copy_needs_earlier_output(void **state) {
    (void)state;
    uint8_t out[5], block[] = {5, 0, 'a', 1, 1}; /* one literal, then four bytes from an offset of 1 */
    assert_true(snappy_expand(block, sizeof block, out, sizeof out));
    assert_memory_equal(out, "aaaaa", sizeof out);
    for (block[4] = 0; block[4] <= 2; block[4] += 2) assert_false(snappy_expand(block, sizeof block, out, sizeof out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_element_expands),
        cmocka_unit_test(damage_stays_within_the_buffers),
        cmocka_unit_test(a_copy_needs_earlier_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
