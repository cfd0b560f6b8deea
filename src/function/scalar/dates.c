#include "function/scalar/dates.h"

#include "types/value_text.h"
#include "types/zone_names.h"

#define KNOWN_DAYS 512

static Status find_part(Arena *arena, Error *error, Str name, DatePart *out) {
    if (date_part_find(name, out)) return STATUS_OK;
    Suggestion suggestion = {.wanted = name};
    Value shown = value_varchar(name);
    date_part_suggest(&suggestion);
    suggestion_hint(&suggestion, error);
    return error_set(error, STATUS_VALUE, "no date part named %s", value_describe(arena, &shown));
}

Status date_part_prepare(ScalarBinding *binding, Overload *chosen) {
    Value name;
    DatePart part;
    TRY(binding_constant(binding, 0, &name));
    chosen->option = PART_VARIES;
    if (name.is_null) return STATUS_OK;
    TRY(find_part(binding->arena, binding->error, name.bytes, &part));
    chosen->option = (int)part;
    return STATUS_OK;
}

Status row_part(const Row *row, DatePart *out) {
    if (row_option(row) == PART_VARIES) return find_part(row->call->arena, row->call->error, row_text(row, 0), out);
    *out = (DatePart)row_option(row);
    return STATUS_OK;
}

Status call_micros(const ScalarCall *call, uint32_t arg, const Zone *zone, const int64_t **out) {
    const int64_t *ticks = *out = call->args[arg].data;
    bool has_nanos = type_has_nanos(call->args[arg].type);
    if (!has_nanos && !zone) return STATUS_OK;
    int64_t *micros;
    TRY(ARENA_ARRAY(call->arena, call->row_count, &micros));
    for (uint32_t i = 0; has_nanos && i < call->row_count; i++) micros[i] = nanos_dropped(ticks[i]);
    if (zone) zone_to_clocks(zone, has_nanos ? micros : ticks, call->row_count, MICROS_PER_DAY, micros);
    *out = micros;
    return STATUS_OK;
}

uint32_t clock_order_flag(const ScalarBinding *binding, uint32_t arg, bool by_time) {
    const Zone *zone = zone_for_type(binding->zone, binding->args[arg].type);
    return (by_time ? zone_is_fixed(zone) : zone_dates_ascend(zone)) ? FUNCTION_KEEPS_ORDER : 0;
}

Status zone_prepare(ScalarBinding *binding, uint32_t arg, bool *is_constant, const Zone **out) {
    Value name;
    TRY(binding_constant(binding, arg, &name));
    *is_constant = !name.is_null;
    return name.is_null ? STATUS_OK : zone_find(name.bytes, binding->error, out);
}

/* Events cluster in time, so a small table indexed by the day's low bits holds nearly all of a batch's days. */
void map_days(DayFunction *function, DatePart part, int64_t *days, size_t count) {
    struct {
        int64_t day, result;
    } known[KNOWN_DAYS];
    size_t mask = MIN((size_t)1 << bit_width(count), KNOWN_DAYS) - 1;
    for (size_t i = 0; i <= mask; i++) known[i].day = known[i].result = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        size_t slot = (size_t)days[i] & mask;
        if (UNLIKELY(known[slot].day != days[i])) {
            known[slot].day = days[i];
            known[slot].result = function(part, days[i]);
        }
        days[i] = known[slot].result;
    }
}

DatePart date_part_unit(DatePart part) {
    switch (part) {
    case PART_DAY_OF_WEEK:
    case PART_ISO_DAY_OF_WEEK:
    case PART_DAY_OF_YEAR:
    case PART_JULIAN: return PART_DAY;
    case PART_YEAR_WEEK: return PART_WEEK;
    case PART_EPOCH: return PART_SECOND;
    default: return part;
    }
}
