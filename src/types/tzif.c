/* types/tzif.c: a file lists transitions up to some year, and ends with a POSIX rule for the years after it. The rule
 * is written out as transitions for one 400-year cycle of the calendar, which then repeats. */
#include "types/tzif.h"

#include "types/scanner.h"

#define HEADER_BYTES 44
#define TYPE_BYTES 6
#define CYCLE_YEARS 400
#define MAX_SECONDS (INT64_C(1) << 44) /* beyond any timestamp */

typedef LIST_OF(ZonePeriod) Periods;

/* The header's counts, in their order there. */
enum { UT_COUNT, STANDARD_COUNT, LEAP_COUNT, TIME_COUNT, TYPE_COUNT, CHAR_COUNT, COUNTS };

typedef struct DataBlock {
    size_t counts[COUNTS], time_bytes;
    const char *times;
} DataBlock;

static int32_t load_big_32(const char *at) { return (int32_t)__builtin_bswap32(load_u32(at)); }

static bool take_block(Scanner *s, size_t time_bytes, DataBlock *out) {
    if (scanner_rest(s).len < HEADER_BYTES || memcmp(s->at, "TZif", 4) != 0) return false;
    size_t *counts = out->counts;
    for (size_t i = 0; i < COUNTS; i++) counts[i] = (uint32_t)load_big_32(s->at + 20 + 4 * i);
    out->times = s->at += HEADER_BYTES;
    out->time_bytes = time_bytes;
    size_t bytes = counts[TIME_COUNT] * (time_bytes + 1) + counts[TYPE_COUNT] * TYPE_BYTES + counts[CHAR_COUNT] +
                   counts[LEAP_COUNT] * (time_bytes + 4) + counts[STANDARD_COUNT] + counts[UT_COUNT];
    if (!counts[TYPE_COUNT] || bytes > scanner_rest(s).len) return false;
    s->at += bytes;
    return true;
}

/* Leaves out what changes only the zone's abbreviation. Of two that start together, the second holds. */
static Status add_period(Arena *arena, Periods *periods, int64_t start, int64_t offset) {
    if (offset <= -ZONE_MAX_OFFSET || offset >= ZONE_MAX_OFFSET || start > MAX_SECONDS) return STATUS_CORRUPT;
    if (start < -MAX_SECONDS) start = INT64_MIN;
    if (periods->count && periods->items[periods->count - 1].start > start) return STATUS_CORRUPT;
    if (periods->count && periods->items[periods->count - 1].start == start) periods->count--;
    if (periods->count && periods->items[periods->count - 1].offset == offset) return STATUS_OK;
    return LIST_PUSH(arena, periods, (ZonePeriod){start, (int32_t)offset});
}

/* `*last` is the time of the last transition, if there is one. */
static Status add_listed(Arena *arena, const DataBlock *block, Periods *periods, int64_t *last) {
    size_t count = block->counts[TIME_COUNT];
    const char *kinds = block->times + count * block->time_bytes, *types = kinds + count;
    TRY(add_period(arena, periods, INT64_MIN, load_big_32(types)));
    for (size_t i = 0; i < count; i++) {
        const char *at = block->times + i * block->time_bytes;
        size_t kind = (uint8_t)kinds[i];
        if (kind >= block->counts[TYPE_COUNT]) return STATUS_CORRUPT;
        *last = block->time_bytes == 4 ? load_big_32(at) : (int64_t)__builtin_bswap64(load_u64(at));
        TRY(add_period(arena, periods, *last, load_big_32(types + kind * TYPE_BYTES)));
    }
    return STATUS_OK;
}

/* When in each year the clock changes. */
typedef struct Change {
    char form; /* 'M': a weekday of a month; 'J': a day from 1, never counting 29 February; else a day from 0 */
    int64_t month, week, day, seconds;
} Change;

static bool take_abbreviation(Scanner *s) {
    if (!scanner_take(s, '<')) return scanner_take_letters(s).len > 0;
    while (!scanner_done(s) && *s->at != '>') s->at++;
    return scanner_take(s, '>');
}

static bool take_duration(Scanner *s, int64_t *out) {
    bool negative = scanner_take_sign(s);
    int64_t hours, minutes = 0, seconds = 0;
    if (!scanner_take_digits(s, 3, &hours) || (scanner_take(s, ':') && !scanner_take_digits(s, 2, &minutes)) ||
        (scanner_take(s, ':') && !scanner_take_digits(s, 2, &seconds)))
        return false;
    *out = ((hours * 60 + minutes) * 60 + seconds) * (negative ? -1 : 1);
    return true;
}

static bool take_change(Scanner *s, Change *out) {
    if (!scanner_take(s, ',')) return false;
    *out = (Change){.form = scanner_peek(s), .seconds = 7200};
    if (scanner_take(s, 'M')) {
        if (!scanner_take_digits(s, 2, &out->month) || !scanner_take(s, '.') ||
            !scanner_take_digits(s, 1, &out->week) || !scanner_take(s, '.') || out->month < 1 || out->month > 12)
            return false;
    } else {
        scanner_take(s, 'J');
    }
    return scanner_take_digits(s, 3, &out->day) && (!scanner_take(s, '/') || take_duration(s, &out->seconds));
}

/* On the clock that runs before the change. */
static int64_t change_seconds(const Change *change, int32_t year) {
    int64_t days = first_day_of_year(year) + change->day;
    if (change->form == 'J') days += (change->day >= 60 && days_in_month(year, 2) == 29) - 1;
    if (change->form == 'M') {
        int64_t first = civil_to_days((Civil){year, (int32_t)change->month, 1});
        days = first + floor_modulo(change->day - iso_weekday(first), 7) + (change->week - 1) * 7;
        if (days >= first + days_in_month(year, (int32_t)change->month)) days -= 7; /* week 5 is the last */
    }
    return days * SECONDS_PER_DAY + change->seconds;
}

/* A rule such as EST5EDT,M3.2.0,M11.1.0, whose offsets count westwards. One without daylight saving only repeats the
 * last listed offset. */
static Status add_ruled(Arena *arena, Scanner *s, int64_t after, Periods *periods, int64_t *cycle_end) {
    if (!scanner_take(s, '\n')) return STATUS_CORRUPT;
    if (scanner_take(s, '\n')) return STATUS_OK;
    int64_t west[2];
    Change changes[2];
    if (!take_abbreviation(s) || !take_duration(s, &west[0])) return STATUS_CORRUPT;
    if (scanner_take(s, '\n')) return STATUS_OK;
    west[1] = west[0] - 3600;
    if (!take_abbreviation(s) || (scanner_peek(s) != ',' && !take_duration(s, &west[1])) ||
        !take_change(s, &changes[0]) || !take_change(s, &changes[1]))
        return STATUS_CORRUPT;
    int32_t first_year = civil_from_days(floor_divide(MAX(after, ZONE_INDEX_START), SECONDS_PER_DAY)).year;
    /* The cycle has spare years on either side, so that its first and last periods have their true ends. */
    *cycle_end = first_day_of_year(first_year + CYCLE_YEARS + 2) * SECONDS_PER_DAY;
    for (int32_t year = first_year; year <= first_year + CYCLE_YEARS + 2; year++) {
        int64_t starts[] = {change_seconds(&changes[0], year) + west[0], change_seconds(&changes[1], year) + west[1]};
        for (int turn = 0, i = starts[1] < starts[0]; turn < 2; turn++, i = !i)
            if (starts[i] > after) TRY(add_period(arena, periods, starts[i], -west[!i]));
    }
    return STATUS_OK;
}

static Status describe_periods(Arena *arena, Zone *zone) {
    const ZonePeriod *periods = zone->periods;
    zone->dates_ascend = true;
    for (uint32_t i = 1; i < zone->period_count; i++)
        zone->dates_ascend &= floor_divide(periods[i].start + periods[i].offset, SECONDS_PER_DAY) >=
                              floor_divide(periods[i].start - 1 + periods[i - 1].offset, SECONDS_PER_DAY);
    if (zone->period_count == 1) return STATUS_OK;
    uint16_t *index, period = 0;
    TRY(ARENA_ARRAY(arena, ZONE_INDEX_LENGTH, &index));
    for (int64_t i = 0; i < ZONE_INDEX_LENGTH; i++) {
        while (periods[period + 1].start <= ZONE_INDEX_START + (i << ZONE_INDEX_SHIFT)) period++;
        index[i] = period;
    }
    zone->index = index;
    return STATUS_OK;
}

Status tzif_read(Arena *arena, Str bytes, Zone *out) {
    Scanner s = scanner_of(bytes);
    DataBlock block;
    if (!take_block(&s, 4, &block)) return STATUS_CORRUPT;
    bool has_second_block = bytes.ptr[4] != 0;
    if (has_second_block && !take_block(&s, 8, &block)) return STATUS_CORRUPT;
    *out = (Zone){.cycle_end = INT64_MAX};
    Periods periods = {0};
    int64_t last = INT64_MIN;
    TRY(add_listed(arena, &block, &periods, &last));
    if (has_second_block) TRY(add_ruled(arena, &s, last, &periods, &out->cycle_end));
    if (periods.count > UINT16_MAX) return STATUS_CORRUPT;
    out->period_count = periods.count;
    TRY(LIST_PUSH(arena, &periods, (ZonePeriod){INT64_MAX, 0}));
    out->periods = periods.items;
    return describe_periods(arena, out);
}
