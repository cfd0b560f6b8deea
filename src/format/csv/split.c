/* format/csv/split.c: finding where fields and records end, 64 bytes at a time.
 *
 * A state machine defines the syntax. Most blocks never reach it: if every quote in a block stands where RFC 4180
 * allows one, a byte is within quotes just when an odd number of them precede it, which bit masks answer for the whole
 * block. Cutting and splitting both go through scan_block, so they cannot disagree. */
#include "format/csv/split.h"

#include "base/cpu.h"
#include "base/limits.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 64
#define BOUNDS_WANTED (1u << 16) /* a batch of wide records stops here, to stay in the cache */
#define BOUNDS_SLACK (BLOCK_BYTES + 8)

typedef enum State {
    AT_FIELD_START, /* or after spaces there */
    IN_PLAIN_FIELD,
    IN_QUOTES,
    AFTER_QUOTE, /* which has closed the field, unless another follows */
    /* Masks do not handle the rest. */
    AFTER_QUOTE_AND_SPACE,
    AFTER_ESCAPE,
    IN_DELIMITER,
    IN_COMMENT,
} State;

typedef struct Scan {
    CsvDialect dialect;
    Str text;
    bool has_rare_bytes; /* an escape or a comment, of which masks know nothing */
    State state;
    size_t delimiter_left;
    uint64_t after_return; /* 1 if the last block ended with CR */
} Scan;

/* A bit for each byte of a block. */
typedef struct Marks {
    uint64_t separators; /* what ends a field */
    uint64_t ends;       /* those of them that end a record */
    uint64_t voids;      /* those of them that end nothing real: a comment, or the gap in CR LF */
    uint64_t comments;   /* those of the ends that start a comment */
    uint64_t faults;
} Marks;

typedef uint64_t MatchFn(const char *block, char wanted);

ALWAYS_INLINE uint64_t match_portable(const char *block, char wanted) {
    const uint64_t ones = UINT64_MAX / 255, low = ones * 0x7F;
    uint64_t mask = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i += 8) {
        uint64_t difference = load_u64(block + i) ^ (ones * (uint8_t)wanted);
        uint64_t equal = ~(((difference & low) + low) | difference | low);
        mask |= (equal * UINT64_C(0x0002040810204081) >> 56) << i;
    }
    return mask;
}

#if HAVE_AVX2
TARGET_AVX2 ALWAYS_INLINE uint64_t match_avx2(const char *block, char wanted) {
    __m256i all = _mm256_set1_epi8(wanted);
    uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), all));
    uint64_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), all));
    return low | high << 32;
}
#else
#define match_avx2 match_portable
#endif

static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

static State step_outside_quotes(Scan *scan, size_t at, uint64_t bit, Marks *marks) {
    const CsvDialect *dialect = &scan->dialect;
    const char *text = scan->text.ptr;
    char c = text[at];
    State state = scan->state;
    if (is_line_end(c)) {
        marks->ends |= bit;
        if (state == IN_COMMENT) marks->voids |= bit;
        return AT_FIELD_START;
    }
    if (state == IN_COMMENT) return state;
    if (c == *dialect->delimiter.ptr && bytes_equal(text + at, dialect->delimiter.ptr, dialect->delimiter.len)) {
        marks->separators |= bit;
        scan->delimiter_left = dialect->delimiter.len - 1;
        return scan->delimiter_left ? IN_DELIMITER : AT_FIELD_START;
    }
    if (c && c == dialect->comment) {
        if (at && !is_line_end(text[at - 1])) marks->comments |= bit;
        return IN_COMMENT;
    }
    if (c && c == dialect->quote && (state == AT_FIELD_START || state == AFTER_QUOTE)) return IN_QUOTES;
    if (state == AT_FIELD_START || state == IN_PLAIN_FIELD) return c == ' ' ? state : IN_PLAIN_FIELD;
    if (c == ' ') return AFTER_QUOTE_AND_SPACE;
    marks->faults |= bit;
    return IN_PLAIN_FIELD;
}

static NO_INLINE Marks scan_bytes(Scan *scan, size_t from) {
    Marks marks = {0};
    uint64_t bit = 1;
    for (size_t at = from; bit && at < scan->text.len; at++, bit <<= 1) {
        char c = scan->text.ptr[at];
        switch (scan->state) {
        case IN_QUOTES:
            if (c == scan->dialect.quote)
                scan->state = AFTER_QUOTE;
            else if (c && c == scan->dialect.escape)
                scan->state = AFTER_ESCAPE;
            break;
        case AFTER_ESCAPE: scan->state = IN_QUOTES; break;
        case IN_DELIMITER: scan->state = --scan->delimiter_left ? IN_DELIMITER : AT_FIELD_START; break;
        default: scan->state = step_outside_quotes(scan, at, bit, &marks); break;
        }
    }
    marks.ends |= marks.comments;
    marks.separators |= marks.ends;
    return marks;
}

/* Bit i is the parity of bits 0 to i. */
ALWAYS_INLINE uint64_t running_parity(uint64_t bits) {
    for (uint32_t shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
}

/* False, with the state unchanged, if the block needs the state machine. */
ALWAYS_INLINE bool scan_masks(MatchFn *match, const Scan *scan, const char *block, uint64_t ends, State *state,
                              Marks *out) {
    const CsvDialect *dialect = &scan->dialect;
    if (UNLIKELY(scan->has_rare_bytes) && (dialect->delimiter.len > 1 || match(block, dialect->comment) ||
                                           (dialect->escape != dialect->quote && match(block, dialect->escape))))
        return false;
    uint64_t separators = match(block, *dialect->delimiter.ptr) | ends;
    uint64_t quotes = dialect->quote ? match(block, dialect->quote) : 0, inside = 0;
    if (quotes || *state >= IN_QUOTES) {
        inside = running_parity(quotes) ^ -(uint64_t)(*state == IN_QUOTES);
        uint64_t special = separators | quotes, may_open = special << 1 | (*state != IN_PLAIN_FIELD);
        uint64_t after_closing = (quotes & ~inside) << 1 | (*state == AFTER_QUOTE);
        if (*state > AFTER_QUOTE || (quotes & inside & ~may_open) || (after_closing & ~special)) return false;
    }
    *out = (Marks){.separators = separators & ~inside, .ends = ends & ~inside};
    State next = (State)((inside >> 63) * IN_QUOTES + ((quotes & ~inside) >> 63) * AFTER_QUOTE +
                         (~(inside | quotes | separators) >> 63) * IN_PLAIN_FIELD);
    if (UNLIKELY(block[BLOCK_BYTES - 1] == ' ') && next == IN_PLAIN_FIELD) {
        uint64_t others = ~match(block, ' ') | separators;
        if (others ? separators >> (bit_width(others) - 1) & 1 : *state == AT_FIELD_START) next = AT_FIELD_START;
    }
    *state = next;
    return true;
}

ALWAYS_INLINE Marks scan_block(MatchFn *match, Scan *scan, size_t at) {
    const char *block = scan->text.ptr + at;
    uint64_t returns = match(block, '\r'), feeds = match(block, '\n');
    Marks marks;
    if (scan->text.len - at < BLOCK_BYTES || !scan_masks(match, scan, block, returns | feeds, &scan->state, &marks)) {
        Scan copy = *scan; /* so that the original can stay in registers */
        marks = scan_bytes(&copy, at);
        scan->state = copy.state;
        scan->delimiter_left = copy.delimiter_left;
    }
    marks.voids |= (returns << 1 | scan->after_return) & feeds;
    scan->after_return = returns >> 63;
    return marks;
}

ALWAYS_INLINE Scan scan_of(const CsvDialect *dialect, Str text) {
    bool is_rare = dialect->comment || dialect->escape != dialect->quote || dialect->delimiter.len > 1;
    return (Scan){.dialect = *dialect, .text = text, .has_rare_bytes = is_rare};
}

ALWAYS_INLINE size_t last_end(MatchFn *match, const CsvDialect *dialect, Str text) {
    Scan scan = scan_of(dialect, text);
    size_t length = 0;
    for (size_t at = 0; at < text.len; at += BLOCK_BYTES) {
        Marks marks = scan_block(match, &scan, at);
        uint64_t ends = marks.ends & ~marks.comments;
        length = ends ? at + bit_width(ends) : length;
    }
    return length;
}

static size_t last_end_portable(const CsvDialect *dialect, Str text) { return last_end(match_portable, dialect, text); }
TARGET_AVX2 static size_t last_end_avx2(const CsvDialect *dialect, Str text) {
    return last_end(match_avx2, dialect, text);
}

size_t csv_whole_records(const CsvDialect *dialect, Str text) {
    if (text.len && text.ptr[text.len - 1] == '\r') text.len--; /* LF may follow */
    if (dialect->quote && text.len && memchr(text.ptr, dialect->quote, text.len))
        return cpu_has_avx2() ? last_end_avx2(dialect, text) : last_end_portable(dialect, text);
    while (text.len && !is_line_end(text.ptr[text.len - 1])) text.len--;
    return text.len;
}

Status csv_splitter_init(Arena *arena, CsvSplitter *out) {
    *out = (CsvSplitter){.budget = arena->budget};
    TRY(ARENA_ARRAY(arena, CSV_SPLIT_MAX_RECORDS + BLOCK_BYTES + 1, &out->records));
    return arena_new_block(arena, &out->bound_block);
}

/* Writes eight at a time, and so past the last: that is cheaper than a branch on their number. */
ALWAYS_INLINE void add_bounds(uint64_t separators, uint32_t offset, uint32_t *out) {
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++, separators &= separators - 1)
            out[i] = offset + (separators ? (uint32_t)__builtin_ctzll(separators) : 64);
        out += 8;
    } while (separators);
}

static Status reserve_bounds(CsvSplitter *splitter, size_t count) {
    TRY(block_reserve(splitter->budget, splitter->bound_block, count * sizeof(uint32_t), splitter->bound_block->bytes));
    splitter->bounds = (uint32_t *)splitter->bound_block->data;
    return STATUS_OK;
}

ALWAYS_INLINE Status split(MatchFn *match, CsvSplitter *splitter, Error *error, uint32_t max_records) {
    Str text = {splitter->base, splitter->text.len - splitter->at};
    Scan scan = scan_of(splitter->dialect, text);
    CsvRecord *records = splitter->records;
    uint32_t count = 0, first = 0, last = 0; /* the bounds that start the open record, and that was found last */
    size_t at = 0, room = BOUNDS_WANTED;
    bool is_malformed = false;
    TRY(reserve_bounds(splitter, room + BOUNDS_SLACK));
    uint32_t *bounds = splitter->bounds;
    bounds[0] = 0;
    for (; at < text.len && count < max_records; at += BLOCK_BYTES) {
        if (UNLIKELY(last >= room || at > LIMIT_VALUE_BYTES)) {
            if (first) break;
            if (at > LIMIT_VALUE_BYTES) return error_set(error, STATUS_LIMIT, "a row exceeds the limit of 2 GB");
            TRY(reserve_bounds(splitter, (room *= 2) + BOUNDS_SLACK));
            bounds = splitter->bounds;
        }
        Marks marks = scan_block(match, &scan, at);
        add_bounds(marks.separators, (uint32_t)at + 1, bounds + last + 1);
        for (uint64_t ends = marks.ends; ends; ends &= ends - 1) {
            uint64_t so_far = ends ^ (ends - 1);
            uint32_t end = last + (uint32_t)__builtin_popcountll(marks.separators & so_far);
            records[count] = (CsvRecord){first, end - first, is_malformed || (marks.faults & so_far)};
            count += !(marks.voids & ends & so_far);
            marks.faults &= ~so_far;
            is_malformed = false;
            first = end;
        }
        is_malformed |= marks.faults != 0;
        last += (uint32_t)__builtin_popcountll(marks.separators);
    }
    if (at >= text.len && bounds[first] < text.len) {
        bounds[++last] = (uint32_t)text.len + 1;
        is_malformed |= scan.state == IN_QUOTES || scan.state == AFTER_ESCAPE;
        if (scan.state != IN_COMMENT) records[count++] = (CsvRecord){first, last - first, is_malformed};
        first = last;
    }
    size_t used = bounds[count > max_records ? records[max_records].first : first];
    if (used < text.len && splitter->dialect->comment && text.ptr[used - 1] == splitter->dialect->comment)
        used--; /* the next call has to see where the comment starts */
    else if (used < text.len && text.ptr[used - 1] == '\r' && text.ptr[used] == '\n')
        used++;
    splitter->at += used;
    splitter->record_count = MIN(count, max_records);
    return STATUS_OK;
}

static Status split_portable(CsvSplitter *splitter, Error *error, uint32_t max_records) {
    return split(match_portable, splitter, error, max_records);
}

TARGET_AVX2 static Status split_avx2(CsvSplitter *splitter, Error *error, uint32_t max_records) {
    return split(match_avx2, splitter, error, max_records);
}

Status csv_split(CsvSplitter *splitter, Error *error, uint32_t max_records) {
    assert(max_records && max_records <= CSV_SPLIT_MAX_RECORDS);
    splitter->record_count = 0;
    if (splitter->at >= splitter->text.len) return STATUS_DONE;
    splitter->base = splitter->text.ptr + splitter->at;
    return cpu_has_avx2() ? split_avx2(splitter, error, max_records) : split_portable(splitter, error, max_records);
}
