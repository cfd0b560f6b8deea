#include "format/parquet/statistics.h"

#include <math.h>

#include "format/parquet/convert.h"
#include "function/cast.h"
#include "function/scalar.h"

/* Whether the writer compared values in the order that Tally does. */
static bool order_is_trusted(const ParquetFile *file, const SchemaNode *leaf, bool is_legacy) {
    const LeafFormat *format = &leaf->format;
    ColumnOrder order = file->orders ? file->orders[leaf->first_leaf] : ORDER_UNSTATED;
    if (format->order == SORT_UNDEFINED || order == ORDER_OTHER) return false;
    if (order == ORDER_IEEE_754 && !type_is_float(leaf->type)) return false;
    if (format->order == SORT_SIGNED && format->stored < STORED_BYTES) return true; /* Every writer agrees on these. */
    if (is_legacy || order == ORDER_UNSTATED || file->quirks.signed_order) return false;
    return format->conversion != CONVERT_DECIMAL || !file->quirks.byte_wise_decimals;
}

/* A NaN spoils the comparisons of old writers, so it discredits the other bound too. Either zero may hide behind a
 * bound of zero. */
static bool settle_floats(Bounds *bounds) {
    if ((bounds->has_min && isnan(bounds->min.real)) || (bounds->has_max && isnan(bounds->max.real))) return false;
    if (bounds->has_min && bounds->min.real == 0) bounds->min.real = -0.0;
    if (bounds->has_max && bounds->max.real == 0) bounds->max.real = 0.0;
    return true;
}

static void read_extremes(const SchemaNode *leaf, const StoredStatistics *statistics, Bounds *out) {
    out->has_min = convert_from_plain(leaf, statistics->min, &out->min);
    out->has_max = convert_from_plain(leaf, statistics->max, &out->max);
    bool sound = !type_is_float(leaf->type) || settle_floats(out);
    if (out->has_min && out->has_max) sound &= value_compare(&out->min, &out->max) <= 0;
    /* A string's bound may be left out or cut short. A number's that does not fit shows that values wrap around. */
    if (leaf->type->physical != PHYSICAL_STRING) sound &= out->has_min && out->has_max;
    if (!sound) out->has_min = out->has_max = false;
}

static Status cast_extreme(Arena *arena, const Zone *zone, const Type *type, bool *known, Value *extreme) {
    if (!*known) return STATUS_OK;
    Error unused;
    Value cast;
    TRY(cast_value_in(zone, arena, &unused, extreme, type, CAST_OR_NULL, &cast));
    *extreme = cast;
    *known = !cast.is_null;
    return STATUS_OK;
}

Status statistics_bounds(Arena *arena, const ParquetFile *file, const SchemaNode *leaf,
                         const StoredStatistics *statistics, uint64_t position_count, const Type *type, Bounds *out) {
    /* Writers differ on whether a list that is empty or NULL counts as a NULL, so a count of none says nothing there.
     */
    bool is_required = !leaf->levels.valid_at;
    *out = (Bounds){
        .no_nulls = is_required || (statistics->null_count == 0 && !leaf->levels.repetition),
        .no_nans = !type_is_float(leaf->type) || statistics->nan_count == 0,
    };
    if (!is_required && position_count && statistics->null_count == (int64_t)position_count) {
        *out = (Bounds){.all_null = true};
        return STATUS_OK;
    }
    if (order_is_trusted(file, leaf, statistics->is_legacy)) read_extremes(leaf, statistics, out);
    if (type_equal(leaf->type, type)) return STATUS_OK;
    const Zone *zone = leaf->format.zone;
    if (type_is_zoned(type) && !(cast_flags(zone, leaf->type, type) & FUNCTION_KEEPS_ORDER))
        out->has_min = out->has_max = false;
    TRY(cast_extreme(arena, zone, type, &out->has_min, &out->min));
    return cast_extreme(arena, zone, type, &out->has_max, &out->max);
}

Status statistics_of_group(Arena *arena, const ParquetFile *file, const RowGroup *group, const SchemaNode *node,
                           const Type *type, Bounds *out) {
    *out = (Bounds){.all_null = !node->leaf_count || node->type->id == TYPE_NULL};
    if (out->all_null) return STATUS_OK;
    out->no_nulls = !node->levels.valid_at;
    ColumnChunk chunk;
    Error unused;
    if (type_is_nested(node->type) || footer_chunk(&unused, file, group, node, &chunk) != STATUS_OK) return STATUS_OK;
    return statistics_bounds(arena, file, node, &chunk.statistics, chunk.value_count, type, out);
}
