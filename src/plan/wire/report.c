/* plan/wire/report.c: counters are only for EXPLAIN ANALYZE, so whatever cannot be read of them is passed over. A task
 * that has failed sends empty buffers, which nobody accepts, so not even a lost failure can give a wrong answer. */
#include "plan/wire/fragment.h"
#include "plan/wire/message.h"
#include "plan/wire/names.h"

typedef struct CounterField {
    const char *name;
    size_t offset; /* in PlanProfile, of 64 bits */
    bool is_peak;  /* the greatest among the tasks, rather than their sum */
} CounterField;

#define FIELD(member) .offset = offsetof(PlanProfile, member)

static const CounterField fields[] = {
    {"rows", FIELD(rows)},
    {"nanos", FIELD(nanos)},
    {"rows_passed", FIELD(rows_passed)},
    {"bytes_sent", FIELD(bytes_sent)},
    {"peak_bytes", FIELD(memory.peak_bytes), .is_peak = true},
    {"spilled_bytes", FIELD(memory.spilled_bytes)},
    {"bytes_read", FIELD(scan.bytes_read)},
    {"decompress_nanos", FIELD(scan.decompress_nanos)},
    {"row_groups_read", FIELD(scan.row_groups_read)},
    {"row_groups_pruned", FIELD(scan.row_groups_pruned)},
    {"pages_pruned", FIELD(scan.pages_pruned)},
    {"variant_leaf_row_groups", FIELD(scan.variant_row_groups[ACCESS_LEAF])},
    {"variant_residual_row_groups", FIELD(scan.variant_row_groups[ACCESS_RESIDUAL])},
    {"variant_full_row_groups", FIELD(scan.variant_row_groups[ACCESS_FULL])},
    {"variant_rows_rebuilt", FIELD(scan.variant_rows_rebuilt)},
};

static_assert(sizeof(size_t) == sizeof(uint64_t), "a budget's peak is read as the other counters are");

static _Atomic uint64_t *counter_of(Plan *node, const CounterField *field) {
    return (_Atomic uint64_t *)((char *)&node->profile + field->offset);
}

static Status encode_counters(Arena *arena, const PlanList *nodes, Wire__Report *out) {
    LIST_OF(Wire__Counter *) counters = {0};
    for (uint32_t i = 0; i < nodes->count; i++) {
        for (const CounterField *field = fields; field < fields + COUNT_OF(fields); field++) {
            Wire__Counter *counter;
            if (!*counter_of(nodes->items[i], field)) continue;
            TRY(MESSAGE_NEW(arena, counter, &counter));
            counter->node = i;
            counter->name = (char *)field->name;
            counter->value = *counter_of(nodes->items[i], field);
            TRY(LIST_PUSH(arena, &counters, counter));
        }
    }
    out->counters = counters.items;
    out->n_counters = counters.count;
    return STATUS_OK;
}

Status report_encode(Arena *arena, const DecodedTask *task, const Error *failure, Str *out) {
    Wire__Report report = WIRE__REPORT__INIT;
    if (failure) {
        TRY(MESSAGE_NEW(arena, failure, &report.failure));
        report.failure->kind = name_of(&failure_names, failure->status);
        report.failure->message = binary_of(str_from_c(failure->message));
        report.failure->hint = binary_of(str_from_c(failure->hint));
        report.failure->lacks_capability = task->lacks_capability;
        TRY(span_message_new(arena, failure->span, &report.failure->span));
    } else if (task->timed) {
        TRY(encode_counters(arena, &task->nodes, &report));
    }
    return message_pack(arena, &report.base, 0, out);
}

/* A worker's time or memory is not the statement's, and a misfit cannot be mended from here. */
static Status raise_failure(Error *error, const Wire__Failure *failure) {
    Status status = name_position(&failure_names, failure->kind);
    if (status == failure_names.count || status == STATUS_CANCELLED || status == STATUS_MISFIT) status = STATUS_IO;
    if (failure->hint.len) error_hint(error, "%.*s", STR_ARG(str_of(failure->hint)));
    return error_at(error, status, span_of(failure->span), "%s%.*s", status == STATUS_MEMORY ? "on a worker: " : "",
                    STR_ARG(str_of(failure->message)));
}

static void add_counter(const Wire__Counter *counter, Plan *node) {
    for (const CounterField *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (strcmp(field->name, counter->name) != 0) continue;
        uint64_t before = *counter_of(node, field);
        *counter_of(node, field) =
            field->is_peak ? MAX(before, counter->value) : add_saturating(before, counter->value);
    }
}

Status report_apply(Arena *scratch, Error *error, Str bytes, const PlanList *nodes, bool *lacks_capability) {
    Wire__Report *report;
    Status status = message_unpack(scratch, &wire__report__descriptor, bytes, (void **)&report);
    if (status != STATUS_OK) return status == STATUS_CORRUPT ? STATUS_OK : status;
    if (report->failure) {
        *lacks_capability = report->failure->lacks_capability;
        return raise_failure(error, report->failure);
    }
    for (size_t i = 0; i < report->n_counters; i++) {
        uint32_t node = report->counters[i]->node;
        if (node < nodes->count && nodes->items[node]) add_counter(report->counters[i], nodes->items[node]);
    }
    return STATUS_OK;
}
