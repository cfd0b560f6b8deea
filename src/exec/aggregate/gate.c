#include "exec/aggregate/gate.h"

#include <pthread.h>

#include "exec/aggregate/finder.h"

struct Gate {
    GroupTrim *trim;
    KeyCodec *codec;
    uint32_t key_count;
    size_t keeper_bytes;
    Arena *arena;
    pthread_mutex_t lock;
    bool has_table;
    GroupTable table; /* Its first groups are the admitted ones. It grows no more once it has as many as the limit. */
};

struct Gatekeeper {
    Gate *gate;
    Worker *worker;
    bool has_begun;
    GroupTable table; /* each group's state is whether it is admitted */
    GroupFinder finder;
};

Status gate_new(Arena *arena, GroupTrim *trim, const KeyColumn *keys, uint32_t key_count, size_t keeper_bytes,
                Gate **out) {
    Gate gate = {.trim = trim, .key_count = key_count, .keeper_bytes = keeper_bytes, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(key_codec_new(arena, keys, key_count, 0, &gate.codec));
    TRY(arena_new_child(arena, &gate.arena));
    return ARENA_COPY(arena, &gate, 1, out);
}

Status gatekeeper_new(Gate *gate, Worker *worker, Gatekeeper **out) {
    return ARENA_COPY(worker->arena, (&(Gatekeeper){.gate = gate, .worker = worker}), 1, out);
}

static Status begin(Gatekeeper *keeper, const Vector *keys) {
    const Gate *gate = keeper->gate;
    Arena *arena = keeper->worker->arena;
    TRY(key_codec_settle(gate->codec, keys));
    TRY(group_table_init(arena, key_codec_word_count(gate->codec), sizeof(uint64_t), &keeper->table));
    TRY(group_finder_init(arena, keeper->worker->error, gate->codec, gate->key_count, gate->keeper_bytes,
                          &keeper->table, &keeper->finder));
    keeper->has_begun = true;
    return STATUS_OK;
}

/* With the lock held. */
static Status number_groups(Gate *gate, const KeyBatch *keys, uint32_t *numbers) {
    if (!gate->has_table) TRY(group_table_init(gate->arena, keys->word_count, 0, &gate->table));
    gate->has_table = true;
    if (gate->table.count < gate->trim->settings.num_groups_limit)
        return group_table_find_or_add(&gate->table, keys, numbers);
    group_table_find(&gate->table, keys, numbers);
    return STATUS_OK;
}

/* Ask the gate about the worker's groups from `first` on. */
static Status judge(Gatekeeper *keeper, Arena *scratch, uint32_t first) {
    Gate *gate = keeper->gate;
    GroupTrim *trim = gate->trim;
    KeyBatch keys;
    uint32_t *numbers;
    TRY(group_table_keys(&keeper->table, scratch, first, keeper->table.count - first, &keys));
    TRY(ARENA_ARRAY(scratch, keys.count, &numbers));
    pthread_mutex_lock(&gate->lock);
    Status status = number_groups(gate, &keys, numbers);
    pthread_mutex_unlock(&gate->lock);
    TRY(status);
    States verdicts = group_table_states(&keeper->table, first, 0);
    bool admits_all = true;
    for (size_t i = 0; i < keys.count; i++)
        admits_all &= verdicts.base[i * verdicts.stride] = numbers[i] < trim->settings.num_groups_limit;
    if (admits_all) return STATUS_OK;
    trim->has_refused = true;
    if (!trim->settings.error_on_num_groups_limit) return STATUS_OK;
    error_hint(keeper->worker->error, "Raise it, or turn error_on_num_groups_limit off to get the first groups only.");
    return error_at(keeper->worker->error, STATUS_LIMIT, trim->span,
                    "the aggregate exceeds num_groups_limit of %u groups", trim->settings.num_groups_limit);
}

Status gatekeeper_admit(Gatekeeper *keeper, Arena *scratch, const Batch *keys, uint32_t **rows, uint32_t *count) {
    if (!keeper->has_begun) TRY(begin(keeper, keys->columns));
    if (keeper->table.count / 2 > keeper->gate->trim->settings.num_groups_limit + keeper->worker->batch_rows * 4 ||
        group_table_used_bytes(&keeper->table) > keeper->gate->keeper_bytes) {
        group_table_clear(&keeper->table);
        group_finder_forget(&keeper->finder);
    }
    uint32_t *groups, known_count = keeper->table.count;
    TRY(ARENA_ARRAY(scratch, keys->row_count, &groups));
    TRY(ARENA_ARRAY(scratch, keys->row_count, rows));
    TRY(group_finder_all(&keeper->finder, scratch, keys->columns, keys->row_count, groups));
    if (keeper->table.count > known_count) TRY(judge(keeper, scratch, known_count));
    States verdicts = group_table_states(&keeper->table, 0, 0);
    uint32_t admitted_count = 0;
    for (uint32_t row = 0; row < keys->row_count; row++) {
        (*rows)[admitted_count] = row;
        admitted_count += verdicts.base[groups[row] * verdicts.stride];
    }
    *count = admitted_count;
    return STATUS_OK;
}
