/* catalog/settings.c: the table of settings, and reading their values from text. */
#include "catalog/settings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/machine_memory.h"
#include "base/worker.h"
#include "function/cast.h"
#include "function/name.h"
#include "types/value_text.h"
#include "types/zone_names.h"

#define MAX_THREADS 1024u
#define MAX_TIMEOUT_DAYS 365
#define DEFAULT_TRIM_SIZE 5000u

typedef enum SettingKind {
    SETTING_COUNT, /* a uint32_t from 1 to `max` */
    SETTING_SIZE,  /* the same, or 0 */
    SETTING_SWITCH,
    SETTING_BYTES,    /* a size_t */
    SETTING_FLAG,     /* a bool */
    SETTING_ZONE,     /* a pointer to one */
    SETTING_DURATION, /* a uint64_t of microseconds */
    SETTING_PATH,
} SettingKind;

struct Setting {
    const char *name;
    SettingKind kind;
    size_t offset; /* in Settings */
    uint32_t max;
};

static const Setting table[] = {
    {"threads", SETTING_COUNT, offsetof(Settings, threads), MAX_THREADS},
    {"batch_size", SETTING_COUNT, offsetof(Settings, batch_size), BATCH_MAX_ROWS},
    {"memory_limit", SETTING_BYTES, offsetof(Settings, memory_limit_bytes), 0},
    {"temp_directory", SETTING_PATH, offsetof(Settings, temp_directory), 0},
    {"force_spill", SETTING_FLAG, offsetof(Settings, force_spill), 0},
    {"statement_timeout", SETTING_DURATION, offsetof(Settings, statement_timeout_micros), 0},
    {"timezone", SETTING_ZONE, offsetof(Settings, zone), 0},
    {"enable_optimizer", SETTING_FLAG, offsetof(Settings, enable_optimizer), 0},
    {"merge_distinct_aggregates", SETTING_FLAG, offsetof(Settings, merge_distinct_aggregates), 0},
    {"enable_local_exchange_before_agg", SETTING_FLAG, offsetof(Settings, enable_local_exchange_before_agg), 0},
    {"enable_local_exchange_before_streaming_agg", SETTING_FLAG,
     offsetof(Settings, enable_local_exchange_before_streaming_agg), 0},
    {"enable_broadcast_join_force_passthrough", SETTING_FLAG,
     offsetof(Settings, enable_broadcast_join_force_passthrough), 0},
    {"use_mv_aggregate", SETTING_SWITCH, offsetof(Settings, use_mv_aggregate), 0},
    {"variant_leaf_projection", SETTING_FLAG, offsetof(Settings, variant_leaf_projection), 0},
    {"is_enable_group_trim", SETTING_FLAG, offsetof(Settings, trim.is_enable_group_trim), 0},
    {"mse_min_group_trim_size", SETTING_SIZE, offsetof(Settings, trim.mse_min_group_trim_size), INT32_MAX},
    {"num_groups_limit", SETTING_SIZE, offsetof(Settings, trim.num_groups_limit), INT32_MAX},
    {"error_on_num_groups_limit", SETTING_FLAG, offsetof(Settings, trim.error_on_num_groups_limit), 0},
};

static const size_t kind_bytes[] = {
    [SETTING_COUNT] = sizeof(uint32_t),    [SETTING_SIZE] = sizeof(uint32_t),  [SETTING_SWITCH] = sizeof(Switch),
    [SETTING_BYTES] = sizeof(size_t),      [SETTING_FLAG] = sizeof(bool),      [SETTING_ZONE] = sizeof(const Zone *),
    [SETTING_DURATION] = sizeof(uint64_t), [SETTING_PATH] = SETTING_PATH_BYTES};

typedef struct Unit {
    const char *name;
    uint64_t size;
} Unit;

/* Largest first. */
static const Unit byte_units[] = {
    {"TiB", 1ull << 40}, {"TB", 1000000000000}, {"T", 1000000000000}, {"GiB", 1u << 30}, {"GB", 1000000000},
    {"G", 1000000000},   {"MiB", 1u << 20},     {"MB", 1000000},      {"M", 1000000},    {"KiB", 1u << 10},
    {"KB", 1000},        {"K", 1000},           {"bytes", 1},         {"B", 1},
};

static const Unit time_units[] = {{"h", 3600000000}, {"min", 60000000}, {"s", 1000000}, {"ms", 1000}, {"us", 1}};

void settings_init(Settings *settings) {
    *settings = (Settings){.threads = MIN(cpu_core_count(), MAX_THREADS),
                           .batch_size = BATCH_MAX_ROWS,
                           .memory_limit_bytes = machine_memory_bytes("") / 5 * 4,
                           .enable_optimizer = true,
                           .variant_leaf_projection = true,
                           .merge_distinct_aggregates = true,
                           .enable_local_exchange_before_agg = true,
                           .trim = {.mse_min_group_trim_size = DEFAULT_TRIM_SIZE}};
    const char *directory = getenv("TMPDIR");
    if (!directory || !*directory || strlen(directory) >= SETTING_PATH_BYTES) directory = "/tmp";
    memcpy(settings->temp_directory, directory, strlen(directory) + 1);
}

Status setting_find(Str name, Error *error, const Setting **out) {
    if (str_equal_nocase(name, STR("time_zone"))) name = STR("timezone"); /* as Doris spells it */
    for (*out = table; *out < table + COUNT_OF(table); ++*out)
        if (function_name_matches(name, (*out)->name, NULL)) return STATUS_OK;
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(table); i++) suggestion_offer(&suggestion, str_from_c(table[i].name));
    suggestion_hint(&suggestion, error);
    return error_set(error, STATUS_BIND, "no setting named \"%.*s\"", STR_ARG(name));
}

/* NULL in `*out` if the text is not of that type. */
static Status read_as(Arena *arena, Error *error, Str text, TypeId id, Value *out) {
    Value spelling = value_varchar(text);
    return cast_value(arena, error, &spelling, type_of(id), CAST_OR_NULL, out);
}

static Status read_count(const Setting *setting, Str text, Arena *arena, Error *error, uint32_t *out) {
    uint32_t min = setting->kind == SETTING_COUNT;
    Value number;
    TRY(read_as(arena, error, text, TYPE_DOUBLE, &number));
    if (number.is_null || !(number.real >= min && number.real <= setting->max) || number.real != (uint32_t)number.real)
        return error_set(error, STATUS_VALUE, "%s must be a whole number from %u to %u, not \"%.*s\"", setting->name,
                         min, setting->max, STR_ARG(text));
    *out = (uint32_t)number.real;
    return STATUS_OK;
}

static Status read_bytes(const Setting *setting, Str text, Arena *arena, Error *error, size_t *out) {
    for (size_t i = 0; i < COUNT_OF(byte_units); i++) {
        Str unit = str_from_c(byte_units[i].name);
        if (text.len < unit.len || !str_equal_nocase((Str){text.ptr + text.len - unit.len, unit.len}, unit)) continue;
        Value number;
        TRY(read_as(arena, error, (Str){text.ptr, text.len - unit.len}, TYPE_DOUBLE, &number));
        double bytes = number.is_null ? 0 : number.real * (double)byte_units[i].size;
        if (!(bytes >= 1 && bytes < (double)(SIZE_MAX / 2))) break;
        *out = (size_t)bytes;
        return STATUS_OK;
    }
    return error_set(error, STATUS_VALUE, "%s must be a size with a unit, such as 2GB or 512MiB, not \"%.*s\"",
                     setting->name, STR_ARG(text));
}

/* As in PostgreSQL, a bare number is of milliseconds. */
static Status read_duration(const Setting *setting, Str text, Arena *arena, Error *error, uint64_t *out) {
    Value value;
    TRY(read_as(arena, error, text, TYPE_DOUBLE, &value));
    double micros = value.is_null ? -1 : value.real * 1000;
    if (value.is_null) TRY(read_as(arena, error, text, TYPE_INTERVAL, &value));
    if (!value.is_null && value.type->id == TYPE_INTERVAL && !value.interval.months)
        micros = (double)value.interval.micros + value.interval.days * (double)MICROS_PER_DAY;
    if (!(micros >= 0 && micros <= MAX_TIMEOUT_DAYS * (double)MICROS_PER_DAY))
        return error_set(error, STATUS_VALUE,
                         "%s must be a time of at most %d days, such as 500ms or 30s, or 0 for none, not \"%.*s\"",
                         setting->name, MAX_TIMEOUT_DAYS, STR_ARG(text));
    *out = (uint64_t)ceil(micros);
    return STATUS_OK;
}

static Status read_path(const Setting *setting, Str text, Error *error, char *out) {
    if (text.len >= SETTING_PATH_BYTES || (text.len && memchr(text.ptr, 0, text.len)))
        return error_set(error, STATUS_VALUE, "%s must be a path of fewer than %d bytes, none of them zero",
                         setting->name, SETTING_PATH_BYTES);
    if (text.len) memcpy(out, text.ptr, text.len);
    out[text.len] = 0;
    return STATUS_OK;
}

static Status read_flag(const Setting *setting, Str text, Arena *arena, Error *error, bool *out) {
    Value flag;
    TRY(read_as(arena, error, text, TYPE_BOOLEAN, &flag));
    if (flag.is_null)
        return error_set(error, STATUS_VALUE, "%s must be true or false, not \"%.*s\"", setting->name, STR_ARG(text));
    *out = flag.integer != 0;
    return STATUS_OK;
}

static const char *const switch_names[] = {[SWITCH_AUTO] = "auto", [SWITCH_OFF] = "false", [SWITCH_ON] = "true"};

static Status read_switch(const Setting *setting, Str text, Error *error, Switch *out) {
    for (Switch value = SWITCH_AUTO; value < COUNT_OF(switch_names); value++) {
        if (!str_equal_nocase(text, str_from_c(switch_names[value]))) continue;
        *out = value;
        return STATUS_OK;
    }
    return error_set(error, STATUS_VALUE, "%s must be true, false or auto, not \"%.*s\"", setting->name, STR_ARG(text));
}

static Status read_zone(Str text, Error *error, const Zone **out) {
    const Zone *zone;
    TRY(zone_find(text, error, &zone));
    *out = zone;
    return STATUS_OK;
}

Status setting_set(const Setting *setting, const Value *value, Arena *arena, Error *error, Settings *settings) {
    void *field = (char *)settings + setting->offset;
    if (!value) {
        Settings defaults;
        settings_init(&defaults);
        memcpy(field, (char *)&defaults + setting->offset, kind_bytes[setting->kind]);
        return STATUS_OK;
    }
    Text spelling = {.arena = arena};
    Str text;
    value_write_text(value, &spelling);
    TRY(text_finish(&spelling, &text));
    switch (setting->kind) {
    case SETTING_SWITCH: return read_switch(setting, text, error, field);
    case SETTING_SIZE:
    case SETTING_COUNT: return read_count(setting, text, arena, error, field);
    case SETTING_BYTES: return read_bytes(setting, text, arena, error, field);
    case SETTING_FLAG: return read_flag(setting, text, arena, error, field);
    case SETTING_ZONE: return read_zone(text, error, field);
    case SETTING_DURATION: return read_duration(setting, text, arena, error, field);
    case SETTING_PATH: return read_path(setting, text, error, field);
    }
    UNREACHABLE();
}

/* In the largest unit that keeps it exact. */
static Status write_amount(uint64_t amount, const Unit *unit, Arena *arena, Value *out) {
    while (amount % unit->size) unit++;
    Text text = {.arena = arena};
    text_printf(&text, "%" PRIu64, amount / unit->size);
    if (amount) text_printf(&text, " %s", unit->name);
    *out = value_varchar((Str){0});
    return text_finish(&text, &out->bytes);
}

Status setting_get(const Setting *setting, const Settings *settings, Arena *arena, Value *out) {
    const void *field = (const char *)settings + setting->offset;
    switch (setting->kind) {
    case SETTING_SWITCH: *out = value_varchar(str_from_c(switch_names[*(const Switch *)field])); return STATUS_OK;
    case SETTING_SIZE:
    case SETTING_COUNT: *out = value_integer(type_of(TYPE_BIGINT), *(const uint32_t *)field); return STATUS_OK;
    case SETTING_BYTES: return write_amount(*(const size_t *)field, byte_units, arena, out);
    case SETTING_DURATION: return write_amount(*(const uint64_t *)field, time_units, arena, out);
    case SETTING_PATH: *out = value_varchar((Str){0}); return str_copy(arena, str_from_c(field), &out->bytes);
    case SETTING_FLAG: *out = value_boolean(*(const bool *)field); return STATUS_OK;
    case SETTING_ZONE: *out = value_varchar(zone_name(*(const Zone *const *)field)); return STATUS_OK;
    }
    UNREACHABLE();
}
