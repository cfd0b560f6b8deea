#include "exec/window/rank.h"

static void dense_ranks(const Marks *peers, uint32_t first, size_t count, Spans partitions, int64_t *out) {
    int64_t rank = marks_before(peers, first) - marks_before(peers, partitions.starts[0]);
    for (uint32_t i = 0; i < count; i++) {
        rank &= -(int64_t)(partitions.starts[i] != first + i);
        out[i] = rank += marks_has(peers, first + i);
    }
}

/* The first parts have one row more than the rest. */
static Status tiles(const CallRunner *runner, const Stretch *stretch, Spans partitions, Vector *out) {
    Vector counts;
    TRY(stretch_evaluate(stretch, runner->count, &counts));
    out->valid = counts.valid;
    for (uint32_t i = 0; i < stretch->count; i++) {
        int64_t wanted = !counts.valid || counts.valid[i] ? ((const int64_t *)counts.data)[i] : 1;
        if (wanted < 1)
            return error_set(stretch->error, STATUS_VALUE, "ntile needs a count above 0, not %lld", (long long)wanted);
        uint32_t size = partitions.ends[i] - partitions.starts[i], row = stretch->first + i - partitions.starts[i];
        uint32_t count = (uint32_t)MIN(wanted, size), small = size / count, larger_count = size % count;
        bool is_in_larger = row < larger_count * (small + 1);
        ((int64_t *)out->data)[i] = 1 + (is_in_larger ? row / (small + 1) : (row - larger_count) / small);
    }
    return STATUS_OK;
}

Status rank_run(const CallRunner *runner, const Stretch *stretch, Vector *out) {
    const WindowCall *call = runner->call;
    WindowKind kind = call->function->kind;
    uint32_t first = stretch->first, count = stretch->count;
    Spans partitions, peers;
    TRY(stretch_peers(stretch, 0, &partitions));
    TRY(vector_new(stretch->scratch, call->call.kernel.result, count, out));
    int64_t *numbers = out->data;
    double *fractions = out->data;
    switch (kind) {
    case WINDOW_ROW_NUMBER:
        for (uint32_t i = 0; i < count; i++) numbers[i] = first + i - partitions.starts[i] + 1;
        return STATUS_OK;
    case WINDOW_DENSE_RANK:
        dense_ranks(&stretch->piece->peers[call->order_count], first, count, partitions, numbers);
        return STATUS_OK;
    case WINDOW_NTILE: return tiles(runner, stretch, partitions, out);
    default: TRY(stretch_peers(stretch, call->order_count, &peers));
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t start = partitions.starts[i], size = partitions.ends[i] - start;
        if (kind == WINDOW_RANK)
            numbers[i] = peers.starts[i] - start + 1;
        else if (kind == WINDOW_PERCENT_RANK)
            fractions[i] = (double)(peers.starts[i] - start) / MAX(size - 1, 1);
        else
            fractions[i] = (double)(peers.ends[i] - start) / size;
    }
    return STATUS_OK;
}
