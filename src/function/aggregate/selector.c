#include "function/aggregate/selector.h"

#include "base/hash.h"

#define INSERTION_MAX 12
#define SAMPLE_SIZE 255
#define SAMPLED_MIN 8192

/* Without a branch on the numbers. Those from `low` that are less than the pivot come first, and end at `*cut`. */
static Status partition(Selector *selector, size_t low, size_t high, uint64_t pivot, size_t *cut) {
    uint64_t *numbers = selector->numbers;
    size_t less = low;
    for (size_t i = low; i < high;) {
        size_t end = MIN(i + PACE_ITEMS, high);
        TRY(pace(&selector->pacer, (end - i) * sizeof *numbers));
        for (; i < end; i++) {
            uint64_t number = numbers[i];
            numbers[i] = numbers[less];
            numbers[less] = number;
            less += number < pivot;
        }
    }
    *cut = less;
    return STATUS_OK;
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
static Status choose_pivot(const Budget *budget, const uint64_t *numbers, size_t count, size_t position,
                           uint64_t *out) {
    if (count < SAMPLED_MIN) {
        uint64_t a = draw(numbers, count, 0), b = draw(numbers, count, 1), c = draw(numbers, count, 2);
        *out = MAX(MIN(a, b), MIN(MAX(a, b), c));
        return STATUS_OK;
    }
    uint64_t sample[SAMPLE_SIZE];
    for (size_t i = 0; i < SAMPLE_SIZE; i++) sample[i] = draw(numbers, count, i);
    size_t aim = position * SAMPLE_SIZE / count, margin = SAMPLE_SIZE / 24;
    Selector selector = {{budget, 0}, .numbers = sample, .count = SAMPLE_SIZE};
    return selector_find(&selector, position < count / 2 ? aim + margin : aim - margin, out);
}

static void add_cut(Selector *selector, size_t cut) { selector->cuts[selector->cut_count++ % SELECTOR_MAX_CUTS] = cut; }

Status selector_find(Selector *selector, size_t position, uint64_t *out) {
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
        size_t cut;
        TRY(choose_pivot(selector->pacer.budget, numbers + low, high - low, position - low, out));
        TRY(partition(selector, low, high, *out, &cut));
        if (cut == low) { /* The pivot is the least: set apart all that equal it. */
            cut = high;
            if (*out != UINT64_MAX) TRY(partition(selector, low, high, *out + 1, &cut));
            if (position < cut) return STATUS_OK;
        }
        add_cut(selector, cut);
        *(position < cut ? &high : &low) = cut;
    }
    insertion_sort(numbers + low, high - low);
    *out = numbers[position];
    return STATUS_OK;
}
