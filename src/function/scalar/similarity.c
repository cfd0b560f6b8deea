/* function/scalar/similarity.c: how alike two texts are, character by character, and forms that make them more so. */
#include <stdlib.h>
#include <utf8proc.h>

#include "function/scalar/families.h"
#include "types/characters.h"

/* The measures that compare every character with every other take this many steps at most. */
#define MAX_CELLS (UINT64_C(1) << 28)

typedef struct Letters {
    int32_t *codes;
    size_t count;
} Letters;

typedef Status Measure(const Row *row, Letters a, Letters b);

static Status decode_letters(Arena *arena, Str text, Letters *out) {
    TRY(ARENA_ARRAY(arena, text.len, &out->codes));
    size_t count = 0;
    for (size_t at = 0; at < text.len; count++) {
        if (LIKELY((uint8_t)text.ptr[at] < 0x80)) {
            out->codes[count] = (uint8_t)text.ptr[at++];
            continue;
        }
        Str character = character_at(text, at);
        out->codes[count] = character_code(character);
        at += character.len;
    }
    out->count = count;
    return STATUS_OK;
}

/* The overload's data. */
typedef struct Comparison {
    Measure *measure;
    bool is_quadratic;
} Comparison;

static Status measure_row(const Row *row) {
    const Comparison *comparison = call_overload(row->call)->data;
    Arena *arena = row->call->arena;
    ArenaMark mark = arena_mark(arena);
    Letters a, b;
    TRY(decode_letters(arena, row_text(row, 0), &a));
    TRY(decode_letters(arena, row_text(row, 1), &b));
    if (comparison->is_quadratic && a.count * b.count > MAX_CELLS) return row_fail(row, "texts too long to compare");
    TRY(row_pace(row, a.count + b.count));
    TRY(comparison->measure(row, a, b));
    arena_rewind(arena, mark);
    return STATUS_OK;
}

/* Myers's method: a column of the table is two words, the places where it rises and those where it falls. `a` has 1 to
 * 64 letters. */
static size_t short_edit_distance(Letters a, Letters b) {
    uint64_t ascii_places[128], rises = UINT64_MAX, falls = 0;
    for (size_t j = 0; j < b.count; j++) ascii_places[b.codes[j] & 127] = 0;
    for (size_t i = 0; i < a.count; i++) ascii_places[a.codes[i] & 127] = 0;
    for (size_t i = 0; i < a.count; i++) ascii_places[a.codes[i] & 127] |= (uint64_t)(a.codes[i] < 128) << i;
    size_t distance = a.count, top = a.count - 1;
    for (size_t j = 0; j < b.count; j++) {
        uint64_t equal = b.codes[j] < 128 ? ascii_places[b.codes[j]] : 0;
        for (size_t i = 0; b.codes[j] >= 128 && i < a.count; i++) equal |= (uint64_t)(a.codes[i] == b.codes[j]) << i;
        uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
        uint64_t grows = falls | ~(level | rises), shrinks = rises & level;
        distance += (grows >> top & 1) - (shrinks >> top & 1);
        grows = grows << 1 | 1;
        rises = shrinks << 1 | ~(level | grows);
        falls = grows & level;
    }
    return distance;
}

static Status levenshtein(const Row *row, Letters a, Letters b) {
    if (a.count > b.count) return levenshtein(row, b, a);
    if (a.count <= 64) return row_give_integer(row, a.count ? short_edit_distance(a, b) : b.count);
    size_t *costs;
    TRY(ARENA_ARRAY(row->call->arena, a.count + 1, &costs));
    for (size_t i = 0; i <= a.count; i++) costs[i] = i;
    for (size_t j = 0; j < b.count; j++) {
        size_t diagonal = costs[0]++;
        TRY(row_pace(row, a.count));
        for (size_t i = 0; i < a.count; i++) {
            size_t changed = diagonal + (a.codes[i] != b.codes[j]), moved = MIN(costs[i], costs[i + 1]) + 1;
            diagonal = costs[i + 1];
            costs[i + 1] = MIN(changed, moved);
        }
    }
    return row_give_integer(row, costs[a.count]);
}

/* Lowrance and Wagner's: two letters may swap, with others inserted or deleted between them. */
static Status damerau_levenshtein(const Row *row, Letters a, Letters b) {
    size_t width = b.count + 1;
    uint32_t *costs, *last_rows; /* for each letter of b, the last row whose letter was the same */
    TRY(ARENA_ARRAY(row->call->arena, (a.count + 1) * width, &costs));
    TRY(ARENA_ZEROS(row->call->arena, width, &last_rows));
    for (size_t j = 0; j < width; j++) costs[j] = (uint32_t)j;
    for (size_t i = 1; i <= a.count; i++) {
        uint32_t *current = costs + i * width, *above = current - width;
        current[0] = (uint32_t)i;
        TRY(row_pace(row, width));
        for (size_t j = 1, last_column = 0; j < width; j++) {
            bool same = a.codes[i - 1] == b.codes[j - 1];
            size_t cost = MIN(above[j - 1] + !same, MIN(above[j], current[j - 1]) + 1), k = last_rows[j];
            if (k && last_column)
                cost = MIN(cost, costs[(k - 1) * width + last_column - 1] + (i - k) + (j - last_column) - 1);
            current[j] = (uint32_t)cost;
            last_column = same ? j : last_column;
            last_rows[j] = (uint32_t)(same ? i : k);
        }
    }
    return row_give_integer(row, costs[a.count * width + b.count]);
}

static Status hamming(const Row *row, Letters a, Letters b) {
    if (a.count != b.count) return row_fail(row, "texts of different lengths");
    size_t count = 0;
    for (size_t i = 0; i < a.count; i++) count += a.codes[i] != b.codes[i];
    return row_give_integer(row, count);
}

static int compare_codes(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

/* Takes out the ASCII letters, as a bit each, and sorts the rest. */
static UInt128 take_ascii(Letters *letters) {
    UInt128 set = 0;
    size_t kept = 0;
    for (size_t i = 0; i < letters->count; i++) {
        if (letters->codes[i] < 128)
            set |= (UInt128)1 << letters->codes[i];
        else
            letters->codes[kept++] = letters->codes[i];
    }
    letters->count = kept;
    if (kept > 1) qsort(letters->codes, kept, sizeof *letters->codes, compare_codes);
    return set;
}

static int count_bits(UInt128 set) {
    return __builtin_popcountll((uint64_t)set) + __builtin_popcountll((uint64_t)(set >> 64));
}

static Status jaccard(const Row *row, Letters a, Letters b) {
    if (!a.count || !b.count) return row_fail(row, "empty text");
    UInt128 in_a = take_ascii(&a), in_b = take_ascii(&b);
    int both = count_bits(in_a & in_b), either = count_bits(in_a | in_b);
    for (size_t i = 0, j = 0; i < a.count || j < b.count; either++) {
        int32_t left = i < a.count ? a.codes[i] : INT32_MAX, right = j < b.count ? b.codes[j] : INT32_MAX;
        both += left == right;
        while (i < a.count && a.codes[i] == MIN(left, right)) i++;
        while (j < b.count && b.codes[j] == MIN(left, right)) j++;
    }
    return row_give_real(row, (double)both / either);
}

/* The option asks for Winkler's bonus for a common prefix. A third argument is the least score that counts. */
static Status jaro(const Row *row, Letters a, Letters b) {
    size_t reach = MAX(MAX(a.count, b.count) / 2, 1) - 1, matches = 0, swaps = 0, prefix = 0;
    while (prefix < MIN(MIN(a.count, b.count), 4) && a.codes[prefix] == b.codes[prefix]) prefix++;
    for (size_t i = 0; i < a.count; i++) {
        size_t j = i > reach ? i - reach : 0, end = MIN(i + reach + 1, b.count);
        TRY(row_pace(row, MIN(2 * reach, b.count)));
        while (j < end && b.codes[j] != a.codes[i]) j++;
        if (j >= end) continue;
        b.codes[j] = ~b.codes[j]; /* taken */
        a.codes[matches++] = a.codes[i];
    }
    for (size_t j = 0, i = 0; j < b.count; j++)
        if (b.codes[j] < 0) swaps += ~b.codes[j] != a.codes[i++];
    size_t in_place = matches - swaps / 2;
    double m = (double)matches,
           score = matches ? (m / (double)a.count + m / (double)b.count + (double)in_place / m) / 3 : 0;
    if (row_option(row) && score > 0.7) score += (double)prefix * 0.1 * (1 - score);
    return row_give_real(row, row_has(row, 2) && score < row_double(row, 2) ? 0 : score);
}

/* The option is utf8proc's. */
static Status normalize_row(const Row *row) {
    Str text = row_text(row, 0);
    if (str_is_ascii(text)) return row_give_text(row, text);
    utf8proc_option_t options = (utf8proc_option_t)row_option(row) | UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    utf8proc_ssize_t count = utf8proc_decompose(bytes, (utf8proc_ssize_t)text.len, NULL, 0, options);
    if (count < 0) return row_fail(row, "invalid text");
    int32_t *codes;
    TRY(ARENA_ARRAY(row->call->arena, (size_t)count + 1, &codes));
    count = utf8proc_decompose(bytes, (utf8proc_ssize_t)text.len, codes, count, options);
    utf8proc_ssize_t len = count < 0 ? count : utf8proc_reencode(codes, count, options);
    return len < 0 ? row_fail(row, "invalid text") : row_give_text(row, (Str){(char *)codes, (size_t)len});
}

#define COMPARES(function, quadratic)                                                                                  \
    .row = measure_row, .data = &(const Comparison) { (function), (quadratic) }
#define MEASURE(result, function, quadratic)                                                                           \
    OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, (result), COMPARES(function, quadratic)})
#define JARO(bonus)                                                                                                    \
    OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_DOUBLE, COMPARES(jaro, true), .option = (bonus)},                    \
              {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_DOUBLE}, TYPE_DOUBLE, COMPARES(jaro, true), .option = (bonus)})

static const ScalarFunction functions[] = {
    {"levenshtein", "editdist3", "levenshtein(a, b)",
     "The fewest insertions, deletions and changes of a character that turn one text into the other.",
     MEASURE(TYPE_BIGINT, levenshtein, true)},
    {"damerau_levenshtein", NULL, "damerau_levenshtein(a, b)", "The same, counting a swap of neighbours as one.",
     MEASURE(TYPE_BIGINT, damerau_levenshtein, true)},
    {"hamming", "mismatches", "hamming(a, b)", "The places at which two texts of one length differ.",
     MEASURE(TYPE_BIGINT, hamming, false)},
    {"jaccard", NULL, "jaccard(a, b)", "The share of their distinct characters that both have.",
     MEASURE(TYPE_DOUBLE, jaccard, false)},
    {"jaro_similarity", NULL, "jaro_similarity(a, b[, least])",
     "Jaro's measure, from 0 to 1; 0 if it is below `least`.", JARO(false)},
    {"jaro_winkler_similarity", NULL, "jaro_winkler_similarity(a, b[, least])", "The same, favouring a common start.",
     JARO(true)},
    {"nfc_normalize", NULL, "nfc_normalize(text)", "In Unicode's composed normal form.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = normalize_row})},
    {"strip_accents", NULL, "strip_accents(text)", "Without accents and other marks.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = normalize_row, .option = UTF8PROC_STRIPMARK})},
};

const ScalarFamily similarity_functions = {"Similar text", functions, COUNT_OF(functions)};
