#include "exec/aggregate/share.h"

static RecordFormat keyed_format(const KeyCodec *codec, size_t payload_bytes, bool has_tail, bool is_aligned) {
    return record_format((RecordShape){key_codec_word_count(codec), key_codec_ends_in_half_word(codec), payload_bytes,
                                       has_tail, is_aligned});
}

RecordFormat grouping_state_format(const Grouping *grouping) {
    size_t flat_bytes = grouping->flat_state_bytes;
    return keyed_format(grouping->codec, flat_bytes, flat_bytes < grouping->state_bytes, flat_bytes != 0);
}

RecordFormat grouping_row_format(const Grouping *grouping) {
    return keyed_format(grouping->codec, grouping->row_bytes, grouping->rows_have_tails, false);
}

Status share_open(const Grouping *grouping, Fanout fanout, Share *share) {
    if (share->states) return STATUS_OK;
    TRY(partitions_new(share->arena, fanout, grouping_row_format(grouping), &share->rows));
    return partitions_new(share->arena, fanout, grouping_state_format(grouping), &share->states);
}

Status share_pause(const Share *share) {
    if (!share->states) return STATUS_OK;
    TRY(partitions_pause(share->states));
    return partitions_pause(share->rows);
}

Status share_take(const Share *share, uint32_t partition, Piece *piece) {
    if (!share->states) return STATUS_OK;
    TRY(partitions_take(share->states, partition, &piece->states));
    return partitions_take(share->rows, partition, &piece->rows);
}

typedef struct Move {
    const Grouping *grouping;
    Arena *scratch;
    RecordReader *reader;
    KeyEncoder *encoder; /* if set, the keys are decoded and encoded by this */
} Move;

static Status encode_again(const Move *move, KeyBatch *keys) {
    Vector *columns;
    TRY(ARENA_ARRAY(move->scratch, move->grouping->key_count, &columns));
    TRY(key_decode(move->grouping->codec, move->scratch, keys->keys, key_bytes(keys->word_count), keys->count,
                   columns));
    return key_encode(move->encoder, move->scratch, columns, keys->count, keys);
}

static Status move_records(const Move *move, RecordFormat format, SpillQueue *pages, Partitions *to) {
    for (;;) {
        KeyBatch keys;
        const uint8_t **payloads;
        arena_reset(move->scratch);
        TRY(records_read(move->reader, format, pages, move->scratch, &keys, &payloads));
        if (!keys.count) return STATUS_OK;
        if (move->encoder) TRY(encode_again(move, &keys));
        TRY(partitions_copy(to, move->scratch, &keys, payloads));
    }
}

/* Only one kind of record has open pages at a time. */
static Status move_piece(const Move *move, Piece *piece, const Share *to) {
    TRY(move_records(move, grouping_state_format(move->grouping), &piece->states, to->states));
    if (piece->rows.first) TRY(partitions_pause(to->states));
    return move_records(move, grouping_row_format(move->grouping), &piece->rows, to->rows);
}

Status share_put(const Grouping *grouping, const Share *share, Piece *piece, Arena *scratch, RecordReader *reader) {
    return move_piece(&(Move){grouping, scratch, reader, NULL}, piece, share);
}

static Status fall_back(const Grouping *grouping, uint32_t slot, Arena *arena, Error *error) {
    const Grouping *fallback = grouping->fallback;
    RecordReader reader;
    KeyEncoder encoder;
    Move move = {grouping, .reader = &reader, .encoder = &encoder};
    Piece all = {0};
    TRY(key_codec_seal(grouping->codec));
    TRY(key_codec_settle(fallback->codec, NULL));
    TRY(share_open(fallback, fallback->fanout, &fallback->shares[slot]));
    TRY(arena_new_child(arena, &move.scratch));
    TRY(record_reader_init(arena, error, &reader));
    TRY(key_encoder_init(arena, error, fallback->codec, &encoder));
    for (uint32_t i = 0; i < 1u << grouping->fanout.bits; i++) TRY(share_take(&grouping->shares[slot], i, &all));
    TRY(move_piece(&move, &all, &fallback->shares[slot]));
    return share_pause(&fallback->shares[slot]);
}

Status share_fall_back(const Grouping *grouping, uint32_t slot, Error *error) {
    Arena arena;
    arena_init(&arena, grouping->shares[slot].arena->budget);
    Status status = fall_back(grouping, slot, &arena, error);
    arena_destroy(&arena);
    return status;
}
