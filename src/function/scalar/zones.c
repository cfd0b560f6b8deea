/* function/scalar/zones.c: moving timestamps between the clocks of zones.
 *
 * Each function here reads a timestamp on one clock and shows it on another, where either may be UTC. */
#include "function/scalar/dates.h"
#include "function/scalar/families.h"
#include "types/zone_names.h"

#define IN_UTC (-1)

/* The arguments that hold the timestamp and name the two zones. */
typedef struct Move {
    int moment, from, to;
} Move;

static Status find_zone(const ScalarCall *call, int arg, size_t row, const Zone **out) {
    *out = NULL;
    if (arg == IN_UTC) return STATUS_OK;
    return zone_find(((const Str *)call->args[arg].data)[row * vector_step(&call->args[arg])], call->error, out);
}

static bool varies(const ScalarCall *call, int arg) { return arg != IN_UTC && call->args[arg].kind == VECTOR_FLAT; }

static Status move_kernel(const ScalarCall *call, Vector *out) {
    const Move *move = call_overload(call)->data;
    Vector moments;
    TRY(vector_flatten(call->arena, &call->args[move->moment], &moments));
    size_t run = varies(call, move->from) || varies(call, move->to) ? 1 : out->count;
    int64_t ticks_per_day = type_ticks_per_day(out->type);
    for (size_t row = 0; row < out->count; row += run) {
        const Zone *from, *to;
        TRY(find_zone(call, move->from, row, &from));
        TRY(find_zone(call, move->to, row, &to));
        const int64_t *in = (const int64_t *)moments.data + row;
        int64_t *moved = (int64_t *)out->data + row;
        if (from) zone_to_instants(from, in, run, ticks_per_day, moved);
        if (to || !from) zone_to_clocks(to, from ? moved : in, run, ticks_per_day, moved);
    }
    return STATUS_OK;
}

static Status prepare_move(ScalarBinding *binding, Overload *chosen) {
    const Move *move = chosen->data;
    const int args[] = {move->from, move->to};
    chosen->flags = SAFE_AND_ORDERED;
    for (size_t i = 0; i < COUNT_OF(args); i++) {
        bool is_constant = true;
        const Zone *zone = NULL;
        if (args[i] != IN_UTC) TRY(zone_prepare(binding, (uint32_t)args[i], &is_constant, &zone));
        chosen->flags &= !is_constant ? 0 : zone_is_fixed(zone) ? SAFE_AND_ORDERED : SAFE;
    }
    return STATUS_OK;
}

static Status offset_row(const Row *row) {
    int64_t micros = row_micros(row, 0);
    if (!timestamp_is_finite(micros)) return row_give_null(row);
    return row_give_integer(row, zone_offset(call_zone(row->call, 0), micros, MICROS_PER_DAY));
}

static Status current_zone_row(const Row *row) { return row_give_text(row, zone_name(call_overload(row->call)->zone)); }

#define MOVE(moment, from, to) .kernel = move_kernel, .data = &(const Move){moment, from, to}, .prepare = prepare_move

static const ScalarFunction functions[] = {
    {"timezone", NULL, "timezone(zone, moment), moment AT TIME ZONE zone, timezone(moment)",
     "What the zone's clock shows at a TIMESTAMPTZ, or the TIMESTAMPTZ at which it shows a TIMESTAMP. With one "
     "argument, the offset from UTC in seconds.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_TIMESTAMP}, TYPE_TIMESTAMPTZ, MOVE(1, 0, IN_UTC)},
               {{TYPE_VARCHAR, TYPE_TIMESTAMP_NS}, TYPE_TIMESTAMPTZ_NS, MOVE(1, 0, IN_UTC)},
               {{TYPE_VARCHAR, TYPE_TIMESTAMPTZ}, TYPE_TIMESTAMP, MOVE(1, IN_UTC, 0)},
               {{TYPE_VARCHAR, TYPE_TIMESTAMPTZ_NS}, TYPE_TIMESTAMP_NS, MOVE(1, IN_UTC, 0)},
               {{EACH}, TYPE_BIGINT, .each = TIMESTAMP_TYPES, .row = offset_row, .flags = SAFE})},
    {"from_utc_timestamp", NULL, "from_utc_timestamp(moment, zone)",
     "What the zone's clock shows when the UTC clock shows the moment.",
     OVERLOADS({{EACH, TYPE_VARCHAR}, TYPE_TIMESTAMP, .each = MICRO_TIMESTAMP_TYPES, MOVE(0, IN_UTC, 1)},
               {{EACH, TYPE_VARCHAR}, TYPE_TIMESTAMP_NS, .each = NANO_TIMESTAMP_TYPES, MOVE(0, IN_UTC, 1)})},
    {"to_utc_timestamp", NULL, "to_utc_timestamp(moment, zone)", "The reverse.",
     OVERLOADS({{EACH, TYPE_VARCHAR}, TYPE_TIMESTAMP, .each = MICRO_TIMESTAMP_TYPES, MOVE(0, 1, IN_UTC)},
               {{EACH, TYPE_VARCHAR}, TYPE_TIMESTAMP_NS, .each = NANO_TIMESTAMP_TYPES, MOVE(0, 1, IN_UTC)})},
    {"convert_tz", NULL, "convert_tz(timestamp, from, to)",
     "What the clock of zone `to` shows when that of zone `from` shows the timestamp.",
     OVERLOADS({{EACH, TYPE_VARCHAR, TYPE_VARCHAR}, EACH, .each = TIMESTAMP_TYPES & ~ZONED_TYPES, MOVE(0, 1, 2)})},
    {"convert_timezone", NULL, "convert_timezone(from, to, timestamp)", "The same, in Spark's order.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR, EACH}, EACH, .each = TIMESTAMP_TYPES & ~ZONED_TYPES, MOVE(2, 0, 1)})},
    {"current_timezone", NULL, "current_timezone()", "The name of the connection's zone.",
     OVERLOADS({{0}, TYPE_VARCHAR, .row = current_zone_row, .flags = SAFE})},
};

const ScalarFamily zone_functions = {"Time zones", functions, COUNT_OF(functions)};
