#include "plan/explain.h"

#include "io/url.h"
#include "plan/cut.h"
#include "plan/trim.h"
#include "types/value_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* Above a cut, what is left for an exchange is to divide one task's rows among its threads. */
static bool is_local(const Plan *exchange) {
    ExchangeKind kind = exchange->exchange.kind;
    return kind == EXCHANGE_LOCAL_HASH || kind == EXCHANGE_LOCAL_PASSTHROUGH ||
           (!exchange->exchange.cut && plan_cut(exchange->inputs[0]));
}

const char *plan_operator_name(const Plan *node) {
    switch (node->kind) {
    case PLAN_READ:
    case PLAN_SCAN: return "Scan";
    case PLAN_VALUES: return "Values";
    case PLAN_FILTER: return "Filter";
    case PLAN_PROJECT: return "Project";
    case PLAN_MV_AGGREGATE: return "MvAggregate";
    case PLAN_AGGREGATE: return "Aggregate";
    case PLAN_SORT: return node->sort.keep_rows == NO_LIMIT ? "Sort" : "TopN";
    case PLAN_LIMIT: return "Limit";
    case PLAN_EXCHANGE: return is_local(node) ? "LocalExchange" : "Exchange";
    case PLAN_JOIN:
        return node->join.nearest ? "AsofJoin" : node->join.method == JOIN_NESTED_LOOP ? "NestedLoopJoin" : "HashJoin";
    case PLAN_UNION: return "Union";
    case PLAN_WINDOW: return "Window";
    case PLAN_UNNEST: return "Unnest";
    case PLAN_ONE_ROW: return "OneRow";
    case PLAN_WITH: return "With";
    case PLAN_RECURSE: return "Recurse";
    }
    UNREACHABLE();
}

static void write_exprs(const char *label, const Expr *const *exprs, uint32_t count, const char *separator,
                        Text *text) {
    for (uint32_t i = 0; i < count; i++) {
        text_add_c(text, i ? separator : label);
        expr_write(exprs[i], text);
    }
}

/* A key goes in brackets unless it is a plain word. */
static void write_step(VariantStep step, Text *name) {
    bool is_word = !step.is_index && step.key.len && !isdigit((unsigned char)step.key.ptr[0]);
    for (size_t i = 0; is_word && i < step.key.len; i++)
        is_word = isalnum((unsigned char)step.key.ptr[i]) || step.key.ptr[i] == '_';
    Value value = step.is_index ? value_integer(type_of(TYPE_BIGINT), step.index) : value_varchar(step.key);
    text_add_char(name, is_word ? '.' : '[');
    (is_word ? value_write_text : value_write_sql)(&value, name);
    if (!is_word) text_add_char(name, ']');
}

/* The parts of a column that are read: `s.a, s.items[].sku`. `name` holds the way to this part. */
static void write_path(const AccessPath *path, const Type *type, Text *name, bool *first, Text *text) {
    for (const VariantBranch *branch = path->whole ? NULL : path->branches; branch; branch = branch->next) {
        size_t parent_len = name->len;
        write_step(branch->step, name);
        write_path(&branch->path, type, name, first, text);
        name->len = parent_len;
    }
    if (path->whole || (!path->children && !path->branches)) {
        text_add_c(text, *first ? "; columns: " : ", ");
        text_add(text, (Str){name->ptr, name->len});
        if (!path->whole) text_add_c(text, " (shape)");
        *first = false;
        return;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!access_path_child(path, i)) continue;
        size_t parent_len = name->len;
        text_add_c(name, type->id == TYPE_STRUCT ? "." : "[]");
        text_add(name, type->fields[i].name);
        write_path(&path->children[i], type->fields[i].type, name, first, text);
        name->len = parent_len;
    }
}

static void write_scan(const Plan *node, Text *text) {
    const ScanRequest *request = &node->scan.request;
    text_add_char(text, ' ');
    url_add_public_within(text, node->scan.source->label);
    Text name = {.arena = text->arena};
    bool first = true;
    for (uint32_t i = 0; i < request->column_count; i++) {
        if (request->columns[i].reading) continue;
        name.len = 0;
        text_add(&name, request->columns[i].column.name);
        write_path(&request->columns[i].path, request->columns[i].column.type, &name, &first, text);
    }
    text->failed |= name.failed;
    write_exprs("; filter: ", request->filters.items, request->filters.count, " AND ", text);
    for (uint32_t i = 0; i < node->scan.join_filters.count; i++)
        write_exprs(i ? ", " : "; join filters: ", &node->scan.join_filters.items[i].left, 1, "", text);
    if (node->scan.partitions) text_printf(text, "; partitions: %u", node->scan.partitions->count);
    if (request->top) write_exprs("; top: ", &request->top->key, 1, "", text);
    if (request->top && request->top->descending) text_add_c(text, " DESC");
    if (request->row_limit != NO_LIMIT) text_printf(text, "; limit: %" PRIu64, request->row_limit);
}

static void write_aggregate(const Plan *node, Text *text) {
    static const char *const steps[] = {"direct", "partial", "final", "sorted", "merge"};
    if (node->kind == PLAN_AGGREGATE) text_printf(text, " %s", steps[node->aggregate.step]);
    write_exprs(" by ", node->aggregate.keys, node->aggregate.key_count, ", ", text);
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        text_add_c(text, i ? ", " : ": ");
        aggregate_call_write(&node->aggregate.calls[i], text);
    }
    if (!plan_reads_states(node))
        grouping_sets_write(&node->aggregate.sets, node->aggregate.keys, node->aggregate.key_count, text);
    const DistinctTableList *tables = &node->aggregate.tables;
    uint32_t bit_count = 0, bitmap_count = 0;
    for (uint32_t i = 0; i < tables->count; i++) {
        bit_count += tables->items[i].conditions.count;
        bitmap_count += tables->items[i].bitmap_values != 0;
    }
    if (tables->count) text_printf(text, "; distinct_tables=%u condition_bits=%u", tables->count, bit_count);
    if (bitmap_count) text_printf(text, " bitmaps=%u", bitmap_count);
    if (node->aggregate.hints.trim) group_trim_write(node->aggregate.hints.trim, node->aggregate.step, text);
}

static void write_sort(const Plan *node, Text *text) {
    static const char *const steps[] = {[SORT_WHOLE] = "", [SORT_PARTIAL] = " partial", [SORT_FINAL] = " final"};
    if (node->sort.keep_rows != NO_LIMIT)
        text_printf(text, " %" PRIu64 "%s", node->sort.keep_rows, steps[node->sort.step]);
    sort_keys_write(node->sort.keys, node->sort.key_count, text);
}

static void write_join(const Plan *node, Text *text) {
    static const char *const kinds[] = {[JOIN_INNER] = "inner",
                                        [JOIN_LEFT] = "left",
                                        [JOIN_RIGHT] = "right",
                                        [JOIN_FULL] = "full",
                                        [JOIN_SINGLE] = "single",
                                        [JOIN_SEMI] = "semi",
                                        [JOIN_ANTI] = "anti",
                                        [JOIN_MARK] = "mark",
                                        [JOIN_NULL_AWARE_ANTI] = "null-aware anti",
                                        [JOIN_RIGHT_SEMI] = "right semi",
                                        [JOIN_RIGHT_ANTI] = "right anti"};
    static const char *const methods[] = {
        [JOIN_NESTED_LOOP] = "", [JOIN_BROADCAST] = " broadcast", [JOIN_PARTITIONED] = " partitioned"};
    const Join *join = &node->join;
    bool is_shuffled = plan_cut(node->inputs[1]) && node->inputs[1]->exchange.kind == EXCHANGE_HASH;
    text_printf(text, " %s%s", kinds[join->kind], methods[is_shuffled ? JOIN_PARTITIONED : join->method]);
    for (uint32_t i = 0; i < join->keys.count; i++) {
        const JoinKey *key = &join->keys.items[i];
        write_exprs(i ? " AND " : " on ", &key->left, 1, "", text);
        write_exprs(key->nulls_match ? " IS NOT DISTINCT FROM " : " = ", &key->right, 1, "", text);
    }
    write_exprs("; nearest: ", &join->nearest, join->nearest != NULL, "", text);
    write_exprs("; condition: ", &join->condition, join->condition != NULL, "", text);
    write_exprs("; test: ", &join->test, join->test != NULL, "", text);
}

static void write_unnest(const Plan *node, Text *text) {
    static const char *const paddings[] = {
        [UNNEST_PADS_NONE] = "", [UNNEST_PADS_NULL] = "; keeps NULL lists", [UNNEST_PADS_ALL] = "; outer"};
    const Unnest *unnest = &node->unnest;
    for (uint32_t i = 0; i < unnest->lists.count; i++)
        write_exprs(i ? ", " : " ", &unnest->lists.items[i].list, 1, "", text);
    text_add_c(text, paddings[unnest->padding]);
    if (plan_has_column(node, unnest->position.id)) text_add_c(text, "; with position");
}

static void write_exchange(const Plan *node, Text *text) {
    static const char *const kinds[] = {[EXCHANGE_GATHER] = " gather",   [EXCHANGE_HASH] = " hash",
                                        [EXCHANGE_MERGE] = " merge",     [EXCHANGE_BROADCAST] = " broadcast",
                                        [EXCHANGE_LOCAL_HASH] = " hash", [EXCHANGE_LOCAL_PASSTHROUGH] = " passthrough"};
    text_add_c(text, kinds[node->exchange.kind]);
    write_exprs(" by ", node->exchange.keys, node->exchange.key_count, ", ", text);
    const Cut *cut = node->exchange.cut;
    if (!cut) return;
    if (cut->spreads_values)
        text_add_c(text, node->exchange.key_count ? " and distinct values" : " by distinct values");
    text_printf(text, "; stage=%u tasks=%u", cut->number, cut->task_count);
}

static void write_operator(const Plan *node, Text *text) {
    text_add_c(text, plan_operator_name(node));
    switch (node->kind) {
    case PLAN_SCAN: write_scan(node, text); break;
    case PLAN_VALUES:
        text_printf(text, " %u row%s", node->values.row_count, node->values.row_count == 1 ? "" : "s");
        break;
    case PLAN_FILTER: write_exprs(" ", &node->filter.condition, 1, "", text); break;
    case PLAN_PROJECT: write_exprs(" ", node->project.exprs, node->column_count, ", ", text); break;
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE: write_aggregate(node, text); break;
    case PLAN_SORT: write_sort(node, text); break;
    case PLAN_LIMIT:
        if (node->limit.count != NO_LIMIT) text_printf(text, " %" PRIu64, node->limit.count);
        if (node->limit.offset) text_printf(text, " offset %" PRIu64, node->limit.offset);
        break;
    case PLAN_EXCHANGE: write_exchange(node, text); break;
    case PLAN_JOIN: write_join(node, text); break;
    case PLAN_WINDOW: window_write(&node->window, text); break;
    case PLAN_UNNEST: write_unnest(node, text); break;
    case PLAN_UNION:
    case PLAN_ONE_ROW: break;
    case PLAN_WITH: text_printf(text, " %.*s", STR_ARG(node->with.name)); break;
    case PLAN_READ: text_printf(text, " %.*s; shared", STR_ARG(node->read.with->with.name)); break;
    case PLAN_RECURSE: text_add_c(text, node->recurse.distinct ? " distinct" : ""); break;
    }
}

static void write_counter(const char *name, uint64_t value, Text *text) {
    text_printf(text, " %s=%" PRIu64, name, value);
}

/* Of the paths that end within a Variant. */
static uint64_t count_variant_paths(const AccessPath *path, const Type *type) {
    uint64_t count = 0;
    if (path->whole) return 0;
    for (uint32_t i = 0; path->children && i < type->field_count; i++)
        count += count_variant_paths(&path->children[i], type->fields[i].type);
    for (const VariantBranch *branch = path->branches; branch; branch = branch->next)
        count += branch->path.whole + count_variant_paths(&branch->path, type);
    return count;
}

static void write_variant_counters(const ScanRequest *request, const ScanCounters *counters, Text *text) {
    uint64_t path_count = 0;
    for (uint32_t i = 0; i < request->column_count; i++)
        path_count += count_variant_paths(&request->columns[i].path, request->columns[i].column.type);
    write_counter("variant_leaf_projections", path_count, text);
    write_counter("variant_leaf_row_groups", counters->variant_row_groups[ACCESS_LEAF], text);
    write_counter("variant_residual_row_groups", counters->variant_row_groups[ACCESS_RESIDUAL], text);
    write_counter("variant_full_row_groups", counters->variant_row_groups[ACCESS_FULL], text);
    write_counter("variant_rows_rebuilt", counters->variant_rows_rebuilt, text);
}

static bool may_spill(const Plan *node) {
    PlanKind kind = node->kind;
    return kind == PLAN_AGGREGATE || kind == PLAN_MV_AGGREGATE || kind == PLAN_JOIN || kind == PLAN_SORT ||
           kind == PLAN_WINDOW;
}

/* A node's time leaves out that of its inputs, so the shares of a plan add up to the whole. */
static uint64_t sum_nanos(const Plan *node) {
    uint64_t nanos = node->profile.nanos;
    for (uint32_t i = 0; i < node->input_count; i++) nanos += sum_nanos(node->inputs[i]);
    return nanos;
}

static void write_profile(const Plan *node, bool is_root, uint64_t total_nanos, Text *text) {
    const PlanProfile *profile = &node->profile;
    uint64_t micros = profile->nanos / 1000;
    unsigned per_mille = (unsigned)lround(1000.0 * (double)profile->nanos / (double)MAX(total_nanos, 1));
    text_add_char(text, ' ');
    write_counter("rows", profile->rows, text);
    text_printf(text, " time=%" PRIu64 ".%03" PRIu64 "ms", micros / 1000, micros % 1000);
    text_printf(text, " share=%u.%u%%", per_mille / 10, per_mille % 10);
    write_counter("peak_bytes", profile->memory.peak_bytes, text);
    if (may_spill(node) || profile->memory.spilled_bytes)
        write_counter("spilled_bytes", profile->memory.spilled_bytes, text);
    if (is_root) write_counter("query_peak_bytes", profile->memory.parent->peak_bytes, text);
    if (node->kind == PLAN_EXCHANGE && node->exchange.kind == EXCHANGE_LOCAL_HASH)
        write_counter("rows_passed_through", profile->rows_passed, text);
    if (plan_cut(node)) write_counter("bytes_sent", profile->bytes_sent, text);
    if (node->kind != PLAN_SCAN) return;
    write_counter("bytes_read", profile->scan.bytes_read, text);
    if (node->scan.source->is_remote) return;
    write_counter("files_read", profile->scan.files_read, text);
    write_counter("files_pruned", profile->scan.files_pruned, text);
    write_counter("row_groups_read", profile->scan.row_groups_read, text);
    write_counter("row_groups_pruned", profile->scan.row_groups_pruned, text);
    write_counter("pages_pruned", profile->scan.pages_pruned, text);
    write_counter("decompress_micros", profile->scan.decompress_nanos / 1000, text);
    if (scan_reads_variants(&node->scan.request)) write_variant_counters(&node->scan.request, &profile->scan, text);
}

/* Names and constants may hold line breaks. */
static Status add_line(Text *text, LineList *lines) {
    for (size_t i = 0; i < text->len; i++)
        if (text->ptr[i] == '\n' || text->ptr[i] == '\r') text->ptr[i] = ' ';
    Str line;
    TRY(text_finish(text, &line));
    return LIST_PUSH(text->arena, lines, line);
}

static Status explain_source(Arena *arena, const Plan *scan, int depth, LineList *lines) {
    Source *source = scan->scan.source;
    TextList own = {0};
    if (source->ops->explain) TRY(source->ops->explain(source, arena, &scan->scan.request, &own));
    for (uint32_t i = 0; i < own.count; i++) {
        Text text = {.arena = arena};
        text_printf(&text, "%*s%.*s", depth * 2, "", STR_ARG(own.items[i]));
        TRY(add_line(&text, lines));
    }
    return STATUS_OK;
}

/* `total_nanos` is NULL unless the plan has run. */
static Status explain_node(Arena *arena, const Plan *node, int depth, const uint64_t *total_nanos, LineList *lines) {
    Text text = {.arena = arena};
    text_printf(&text, "%*s", depth * 2, "");
    write_operator(node, &text);
    if (total_nanos) write_profile(node, !depth, *total_nanos, &text);
    TRY(add_line(&text, lines));
    if (node->kind == PLAN_SCAN) TRY(explain_source(arena, node, depth + 1, lines));
    for (uint32_t i = 0; i < node->input_count; i++)
        TRY(explain_node(arena, node->inputs[i], depth + 1, total_nanos, lines));
    return STATUS_OK;
}

Status plan_explain(Arena *arena, const Plan *plan, bool analyzed, LineList *lines) {
    return explain_node(arena, plan, 0, analyzed ? &(uint64_t){sum_nanos(plan)} : NULL, lines);
}
