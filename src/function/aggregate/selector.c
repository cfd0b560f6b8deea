#include "function/aggregate/selector.h"

#include "base/hash.h"

#define INSERTION_MAX 12
#define SAMPLE_SIZE 255
#define SAMPLED_MIN 8192

/* Without a branch on the numbers. Returns how many are less than the pivot, which then come first. */
static size_t partition(uint64_t *numbers, size_t count, uint64_t pivot) {
    size_t less = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        numbers[i] = numbers[less];
        numbers[less] = number;
        less += number < pivot;
    }
    return less;
}

static void insertion_sort(uint64_t *numbers, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t number = numbers[i];
        size_t at = i;
        for (; at && numbers[at - 1] > number; at--) numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
}

static uint64_t draw(const uint64_t *numbers, size_t count, size_t turn) {
    return numbers[(UInt128)hash_pair(count, turn) * count >> 64];
}

/* From scattered places, so that no pattern in the input is slow. Among many numbers it aims just beyond the wanted
 * one, towards the middle, which leaves that one in the smaller part. */
static uint64_t choose_pivot(const uint64_t *numbers, size_t count, size_t position) {
    if (count < SAMPLED_MIN) {
        uint64_t a = draw(numbers, count, 0), b = draw(numbers, count, 1), c = draw(numbers, count, 2);
        return MAX(MIN(a, b), MIN(MAX(a, b), c));
    }
    uint64_t sample[SAMPLE_SIZE];
    for (size_t i = 0; i < SAMPLE_SIZE; i++) sample[i] = draw(numbers, count, i);
    size_t aim = position * SAMPLE_SIZE / count, margin = SAMPLE_SIZE / 24;
    Selector selector = {.numbers = sample, .count = SAMPLE_SIZE};
    return selector_find(&selector, position < count / 2 ? aim + margin : aim - margin);
}

static void add_cut(Selector *selector, size_t cut) { selector->cuts[selector->cut_count++ % SELECTOR_MAX_CUTS] = cut; }

uint64_t selector_find(Selector *selector, size_t position) {
    uint64_t *numbers = selector->numbers;
    size_t low = 0, high = selector->count;
    for (size_t i = 0; i < MIN(selector->cut_count, SELECTOR_MAX_CUTS); i++) {
        size_t cut = selector->cuts[i];
        if (cut <= position)
            low = MAX(low, cut);
        else
            high = MIN(high, cut);
    }
    while (high - low > INSERTION_MAX) {
        uint64_t pivot = choose_pivot(numbers + low, high - low, position - low);
        size_t cut = low + partition(numbers + low, high - low, pivot);
        if (cut == low) { /* The pivot is the least: set apart all that equal it. */
            cut = pivot == UINT64_MAX ? high : low + partition(numbers + low, high - low, pivot + 1);
            if (position < cut) return pivot;
        }
        add_cut(selector, cut);
        *(position < cut ? &high : &low) = cut;
    }
    insertion_sort(numbers + low, high - low);
    return numbers[position];
}
