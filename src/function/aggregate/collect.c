/* function/aggregate/collect.c: the aggregates whose result is their rows, perhaps in order: list and string_agg.
 *
 * A state is a log of rows: the value, then the keys of any ORDER BY. Finishing sorts them. */
#include "base/limits.h"
#include "function/aggregate/log.h"
#include "function/row.h"

typedef struct Collection {
    const Type **types; /* of the columns */
    uint32_t column_count;
    const RowOrder *orders; /* of the last `key_count` columns */
    uint32_t key_count;
    uint32_t required_count; /* a row with a NULL in any of this many first columns is left out */
    uint32_t max_length;
    Str separator;
} Collection;

enum { KEEPS_NULLS, SKIPS_NULLS };

static Status collect_update(const AggregateUpdate *update) {
    const Collection *collection = update->kernel->data;
    AggregateUpdate dense = *update;
    for (uint32_t i = 0; i < collection->required_count; i++) TRY(update_skip_nulls(&dense, i));
    return log_add_rows(&dense, collection->column_count);
}

/* For a list of the first few rows: beside the log, the least ranks so far, as a heap with the greatest on top. A row
 * of a greater rank cannot be among the first, and is not logged. */
typedef struct Leaders {
    Log log;
    uint64_t *ranks;
    uint32_t count, capacity;
} Leaders;

static Status offer_rank(Arena *arena, Leaders *leaders, uint32_t wanted, uint64_t rank) {
    size_t at = 0;
    if (leaders->count < wanted) {
        if (!arena_make_room(arena, (void **)&leaders->ranks, leaders->count, &leaders->capacity, sizeof rank))
            return STATUS_MEMORY;
        for (at = leaders->count++; at && leaders->ranks[(at - 1) / 2] < rank; at = (at - 1) / 2)
            leaders->ranks[at] = leaders->ranks[(at - 1) / 2];
    } else {
        for (size_t child; (child = 2 * at + 1) < wanted; at = child) {
            child += child + 1 < wanted && leaders->ranks[child + 1] > leaders->ranks[child];
            if (leaders->ranks[child] <= rank) break;
            leaders->ranks[at] = leaders->ranks[child];
        }
    }
    leaders->ranks[at] = rank;
    return STATUS_OK;
}

static Status leaders_update(const AggregateUpdate *update) {
    const Collection *collection = update->kernel->data;
    AggregateUpdate dense = *update;
    for (uint32_t i = 0; i + 1 < collection->column_count; i++) TRY(update_skip_nulls(&dense, i));
    TRY(update_skip_any_nulls(&dense, collection->column_count - 1));
    const Vector *key = &dense.args[collection->column_count - 1];
    uint64_t *ranks;
    uint8_t *may_lead;
    TRY(ARENA_ARRAY(dense.scratch, dense.pair_count, &ranks));
    TRY(ARENA_ARRAY(dense.scratch, dense.pair_count, &may_lead));
    ranks_of_rows(key, *collection->orders, dense.rows, dense.pair_count, ranks);
    for (size_t i = 0; i < dense.pair_count; i++) {
        Leaders *leaders = pair_state(&dense, i);
        bool enters = leaders->count < collection->max_length || ranks[i] < *leaders->ranks;
        may_lead[i] =
            enters || (ranks[i] == *leaders->ranks && !rank_decides(key->type, *collection->orders, ranks[i]));
        if (enters) TRY(offer_rank(dense.arena, leaders, collection->max_length, ranks[i]));
    }
    for (size_t i = 0; i < dense.pair_count; i++)
        if (may_lead[i]) may_lead[i] = ranks[i] <= *((const Leaders *)pair_state(&dense, i))->ranks;
    TRY(aggregate_update_narrow(&dense, may_lead));
    return log_add_rows(&dense, collection->column_count);
}

/* `*order` is NULL if the rows are in order as they are. */
static Status read_collected(const AggregateFinish *finish, uint32_t group_count, ListEntry *ranges, Vector *values,
                             uint32_t **order) {
    const Collection *collection = finish->kernel->data;
    Vector *columns;
    TRY(log_read_rows(finish, group_count, collection->types, collection->column_count, ranges, &columns));
    *values = columns[0];
    *order = NULL;
    if (!collection->key_count) return STATUS_OK;
    SortKeys keys = {columns + collection->column_count - collection->key_count, collection->orders,
                     collection->key_count};
    return rows_sort(finish->arena, &keys, ranges, group_count, order);
}

static Status list_finish(const AggregateFinish *finish, Vector *out) {
    const Collection *collection = finish->kernel->data;
    ListEntry *lists = out->data;
    uint32_t *order;
    TRY(read_collected(finish, out->count, lists, out->children, &order));
    if (order) TRY(vector_take(finish->arena, out->children, order, out->children->count, out->children));
    if (collection->required_count && !collection->max_length) return STATUS_OK; /* Spark's form is never NULL. */
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        out->valid[i] = lists[i].length > 0;
        if (collection->max_length) lists[i].length = MIN(lists[i].length, collection->max_length);
    }
    return STATUS_OK;
}

static Status sorted_text_finish(const AggregateFinish *finish, Vector *out) {
    Str separator = ((const Collection *)finish->kernel->data)->separator;
    ListEntry *ranges;
    Vector values;
    uint32_t *order;
    TRY(ARENA_ARRAY(finish->arena, out->count, &ranges));
    TRY(read_collected(finish, out->count, ranges, &values, &order));
    TRY(vector_own_validity(finish->arena, out));
    const Str *texts = values.data;
    Pacer pacer = {finish->arena->budget, 0};
    for (size_t i = 0; i < out->count; i++) {
        size_t first = ranges[i].offset, end = first + ranges[i].length, len = 0;
        for (size_t row = first; row < end; row++) {
            len += texts[row].len + (row > first ? separator.len : 0);
            TRY(pace_item(pacer.budget, row));
        }
        if (len > LIMIT_VALUE_BYTES) return aggregate_fail_too_large(finish->error);
        char *at;
        TRY(ARENA_BYTES(finish->arena, len, &at));
        ((Str *)out->data)[i] = (Str){at, len};
        out->valid[i] = end > first;
        for (size_t row = first; row < end; row++) {
            at = str_put(texts[order[row]], row > first ? str_put(separator, at) : at);
            TRY(pace(&pacer, sizeof(Str) + texts[order[row]].len + separator.len));
        }
    }
    return STATUS_OK;
}

/* Without an order, a record is just the separator and the text. */
static Status text_update(const AggregateUpdate *update) {
    Str separator = ((const Collection *)update->kernel->data)->separator;
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    for (size_t i = 0; i < dense.pair_count; i++) {
        Str text = ((const Str *)dense.args->data)[pair_row(&dense, i)];
        uint8_t *record;
        log_prefetch(&dense, i);
        TRY(log_append(dense.arena, pair_state(&dense, i), separator.len + text.len, &record));
        str_put(text, str_put(separator, (char *)record));
    }
    return STATUS_OK;
}

static Status text_finish_groups(const AggregateFinish *finish, Vector *out) {
    Str separator = ((const Collection *)finish->kernel->data)->separator;
    Pacer pacer = {finish->arena->budget, 0};
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        const Log *log = state_at(finish->states, i);
        size_t len = log_bytes(log), skipped = MIN(len, separator.len);
        if (len - skipped > LIMIT_VALUE_BYTES) return aggregate_fail_too_large(finish->error);
        char *bytes;
        TRY(ARENA_BYTES(finish->arena, len, &bytes));
        TRY(log_copy(log, &pacer, bytes));
        ((Str *)out->data)[i] = (Str){bytes + skipped, len - skipped};
        out->valid[i] = log->record_count > 0;
    }
    return STATUS_OK;
}

/* Over the arguments that are still passed. Sets all of the kernel but its ops and result. */
static Status bind_collection(AggregateBinding *binding, Collection collection) {
    TRY(aggregate_passed_types(binding, &collection.types, &collection.column_count));
    TRY(ARENA_COPY(binding->arena, collection.orders, collection.key_count, &collection.orders));
    AggregateKernel *kernel = &binding->kernel;
    *kernel = (AggregateKernel){.codec = &log_codec,
                                .state_bytes = sizeof(Log),
                                .keeps_nulls = !collection.required_count,
                                .depends_on_order = !collection.key_count,
                                .grows_with_rows = true,
                                .takes_order = true};
    return aggregate_keep_data(binding, &collection, sizeof collection);
}

static Status bind_as_list(AggregateBinding *binding, Collection collection) {
    static const AggregateOps ops = {.update = collect_update, .combine = log_combine, .finish = list_finish};
    TRY(bind_collection(binding, collection));
    binding->kernel.ops = &ops;
    return type_list(binding->arena, binding->args[0].type, &binding->kernel.result);
}

static Status bind_list(AggregateBinding *binding) {
    return bind_as_list(binding, (Collection){.orders = binding->order,
                                              .key_count = binding->order_count,
                                              .required_count = binding->function->option == SKIPS_NULLS});
}

Status aggregate_bind_top(AggregateBinding *binding, bool descending) {
    static const AggregateOps ops = {.update = leaders_update, .combine = log_combine, .finish = list_finish};
    uint32_t length;
    TRY(aggregate_take_count(binding, binding->arg_count - 1, &length));
    aggregate_drop_order(binding);
    TRY(bind_as_list(binding, (Collection){.orders = &(RowOrder){.descending = descending},
                                           .key_count = 1,
                                           .required_count = binding->arg_count - 1,
                                           .max_length = length}));
    binding->kernel.ops = &ops;
    binding->kernel.state_bytes = sizeof(Leaders);
    return STATUS_OK;
}

static Status all_null_update(const AggregateUpdate *update) {
    (void)update;
    return STATUS_OK;
}

static Status bind_string_agg(AggregateBinding *binding) {
    static const AggregateOps plain = {.update = text_update, .combine = log_combine, .finish = text_finish_groups};
    static const AggregateOps sorted = {.update = collect_update, .combine = log_combine, .finish = sorted_text_finish};
    static const AggregateOps null = {.update = all_null_update, .combine = log_combine, .finish = text_finish_groups};
    Value separator = value_varchar(STR(","));
    if (binding->arg_count > 1)
        TRY(aggregate_take_constant(binding, 1, "separator", type_of(TYPE_VARCHAR), &separator));
    binding->args[0].type = type_of(TYPE_VARCHAR);
    TRY(bind_collection(binding, (Collection){.orders = binding->order,
                                              .key_count = binding->order_count,
                                              .required_count = 1,
                                              .separator = separator.is_null ? STR("") : separator.bytes}));
    binding->kernel.ops = separator.is_null ? &null : binding->order_count ? &sorted : &plain;
    binding->kernel.result = type_of(TYPE_VARCHAR);
    return STATUS_OK;
}

const AggregateFunction collect_functions[] = {
    {"list", "array_agg", "list(x [ORDER BY ...])", "The values, with any NULLs, as a list.", 1, 1, bind_list,
     .option = KEEPS_NULLS},
    {"collect_list", NULL, "collect_list(x [ORDER BY ...])", "The same without NULLs; empty if there are no values.", 1,
     1, bind_list, .option = SKIPS_NULLS},
    {"string_agg", "listagg group_concat", "string_agg(x[, separator] [ORDER BY ...])",
     "The values as text, joined by the separator or by commas.", 1, 2, .bind = bind_string_agg},
    {0},
};
