/* exec/aggregate/key_codec.c: keys in as few bits as will tell them apart.
 *
 * Numbers are packed into 64-bit words, each in the width that its bounds allow, with a bit for NULL only if it can be
 * NULL. Text that repeats enough to come as a dictionary is packed as its number in an interner. Any other column is
 * serialized after the words, which makes the key a string; a lone VARCHAR is that string as it stands.
 *
 * Bounds come from files, so every value is checked against them as it is packed. */
#include "exec/aggregate/key_codec.h"

#include <pthread.h>

#include "exec/aggregate/key_words.h"
#include "vector/row_codec.h"
#include "vector/variant_keys.h"

/* Interning pays when a dictionary's entry serves this many rows. */
#define INTERN_MIN_REPEATS 8

typedef enum KeyForm {
    FORM_OFFSET, /* an integer, less `base` */
    FORM_WIDE,   /* all 128 bits of one */
    FORM_REAL,
    FORM_INTERNED,
    FORM_SERIALIZED,
} KeyForm;

typedef struct KeyPart {
    KeyColumn column;
    KeyForm form;
    Int128 base;
    BitField bits, high_bits, null_bit; /* the last has no width if there can be no NULL */
    Interner *interner;
    const Dictionary *interned;
} KeyPart;

struct KeyCodec {
    Arena *arena;
    pthread_mutex_t lock;
    bool is_settled;
    size_t interner_bytes; /* for each */
    KeyPart *parts;
    uint32_t part_count;
    LIST_OF(uint32_t) used_bits; /* of each packed word */
    bool has_serialized;
};

static bool is_internable(const KeyColumn *column) { return column->type->id == TYPE_VARCHAR && !column->stays_text; }

Status key_codec_new(Arena *arena, const KeyColumn *columns, uint32_t count, size_t interner_bytes, KeyCodec **out) {
    KeyCodec codec = {.lock = PTHREAD_MUTEX_INITIALIZER, .part_count = count};
    TRY(arena_new_child(arena, &codec.arena));
    TRY(ARENA_ZEROS(arena, count, &codec.parts));
    uint32_t internable_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        codec.parts[i].column = columns[i];
        internable_count += is_internable(&columns[i]);
    }
    if (count > 1 && internable_count) codec.interner_bytes = interner_bytes / internable_count;
    return ARENA_COPY(arena, &codec, 1, out);
}

bool key_codec_may_intern(const KeyCodec *codec) { return codec->interner_bytes; }

static bool is_lone_text(const KeyCodec *codec) {
    return codec->part_count == 1 && codec->parts->column.type->id == TYPE_VARCHAR;
}

/* In the first word that has room. */
static Status place_bits(KeyCodec *codec, uint32_t width, BitField *out) {
    uint32_t word = 0;
    while (word < codec->used_bits.count && codec->used_bits.items[word] + MAX(width, 1) > 64) word++;
    if (word == codec->used_bits.count) TRY(LIST_PUSH(codec->arena, &codec->used_bits, 0));
    *out = (BitField){word, codec->used_bits.items[word], width};
    codec->used_bits.items[word] += width;
    return STATUS_OK;
}

static Status lay_out_integer(KeyCodec *codec, KeyPart *part) {
    const Bounds *bounds = &part->column.bounds;
    Physical physical = part->column.type->physical;
    UInt128 span = (UInt128)bounds->max.integer - (UInt128)bounds->min.integer;
    if (bounds->has_min && bounds->has_max && span <= UINT64_MAX) {
        part->base = bounds->min.integer;
        return place_bits(codec, bit_width((uint64_t)span), &part->bits);
    }
    if (physical == PHYSICAL_I128) {
        part->form = FORM_WIDE;
        TRY(place_bits(codec, 64, &part->high_bits));
        return place_bits(codec, 64, &part->bits);
    }
    uint32_t width = 8 * (uint32_t)physical_bytes(physical);
    part->base = physical < PHYSICAL_I128 ? -((Int128)1 << (width - 1)) : 0;
    return place_bits(codec, width, &part->bits);
}

static bool repeats_often(const Vector *texts) {
    if (texts->kind != VECTOR_DICTIONARY) return texts->kind == VECTOR_CONSTANT;
    return texts->dictionary->values.count <= MAX(texts->dictionary->row_count / INTERN_MIN_REPEATS, 16);
}

static Status lay_out_part(KeyCodec *codec, KeyPart *part, const Vector *sample) {
    const Type *type = part->column.type;
    if (physical_is_integer(type->physical)) {
        TRY(lay_out_integer(codec, part));
    } else if (type_is_float(type)) {
        part->form = FORM_REAL;
        TRY(place_bits(codec, 8 * (uint32_t)physical_bytes(type->physical), &part->bits));
    } else if (key_codec_may_intern(codec) && is_internable(&part->column) && sample && repeats_often(sample)) {
        part->form = FORM_INTERNED;
        TRY(interner_new(codec->arena, &part->interner));
        interner_set_limit(part->interner, codec->interner_bytes);
        return place_bits(codec, TABLE_GROUP_BITS, &part->bits);
    } else {
        part->form = FORM_SERIALIZED;
        codec->has_serialized = true;
        return STATUS_OK;
    }
    return part->column.bounds.no_nulls ? STATUS_OK : place_bits(codec, 1, &part->null_bit);
}

static void swap_words(BitField *field, uint32_t a, uint32_t b) {
    field->word = field->word == a ? b : field->word == b ? a : field->word;
}

static void put_emptiest_word_last(KeyCodec *codec) {
    uint32_t *used = codec->used_bits.items, last = codec->used_bits.count - 1, emptiest = last;
    for (uint32_t i = 0; i < last; i++)
        if (used[i] < used[emptiest]) emptiest = i;
    for (KeyPart *part = codec->parts; part < codec->parts + codec->part_count; part++) {
        swap_words(&part->bits, emptiest, last);
        swap_words(&part->high_bits, emptiest, last);
        swap_words(&part->null_bit, emptiest, last);
    }
    uint32_t fewest_bits = used[emptiest];
    used[emptiest] = used[last];
    used[last] = fewest_bits;
}

static Status lay_out(KeyCodec *codec, const Vector *sample) {
    for (uint32_t i = 0; i < codec->part_count; i++)
        TRY(lay_out_part(codec, &codec->parts[i], sample ? &sample[i] : NULL));
    if (codec->used_bits.count) put_emptiest_word_last(codec);
    return STATUS_OK;
}

Status key_codec_settle(KeyCodec *codec, const Vector *sample) {
    pthread_mutex_lock(&codec->lock);
    Status status = codec->is_settled ? STATUS_OK : lay_out(codec, sample);
    codec->is_settled = status == STATUS_OK;
    pthread_mutex_unlock(&codec->lock);
    return status;
}

uint32_t key_codec_word_count(const KeyCodec *codec) {
    return codec->has_serialized ? 0 : MAX(codec->used_bits.count, 1);
}

bool key_codec_ends_in_half_word(const KeyCodec *codec) {
    uint32_t count = codec->used_bits.count;
    return !codec->has_serialized && count && codec->used_bits.items[count - 1] <= 32;
}

Status key_encoder_init(Arena *arena, Error *error, const KeyCodec *codec, KeyEncoder *out) {
    *out = (KeyEncoder){.codec = codec, .error = error};
    TRY(ARENA_ZEROS(arena, codec->part_count, &out->caches));
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].interner) TRY(arena_new_block(arena, &out->caches[i].numbers));
    return STATUS_OK;
}

/* Packing */

ALWAYS_INLINE void real_bits_loop(Physical physical, const Vector *flat, size_t count, uint64_t *bits) {
    for (size_t i = 0; i < count; i++) {
        double real = real_canonical(real_load(physical, flat->data, i));
        bits[i] = physical == PHYSICAL_F32 ? load_u32(&(float){(float)real}) : load_u64(&real);
    }
}

/* Returns whether every value was within the column's bounds. `room` has a word for each row. */
static bool pack_numbers(const KeyPart *part, const Vector *flat, const KeyWords *keys, uint64_t *room) {
    Physical physical = flat->type->physical;
    size_t count = keys->row_count;
    const void *values = physical_is_integer(physical) && physical != PHYSICAL_I128 ? flat->data : room;
    bool fits = true;
    if (flat->valid) {
        uint8_t *is_null = (uint8_t *)room;
        for (size_t i = 0; i < count; i++) is_null[i] = flat->valid[i] ^ 1;
        fits = key_words_put(keys, part->null_bit, PHYSICAL_U8, is_null, 0, NULL);
    }
    if (physical == PHYSICAL_I128) { /* An offset's high half has no bits, so it has to be 0. */
        const UInt128 *wide = flat->data;
        for (size_t i = 0; i < count; i++) room[i] = (uint64_t)((wide[i] - (UInt128)part->base) >> 64);
        fits &= key_words_put(keys, part->high_bits, PHYSICAL_U64, room, 0, flat->valid);
        for (size_t i = 0; i < count; i++) room[i] = (uint64_t)wide[i];
    }
    if (physical == PHYSICAL_F32) real_bits_loop(PHYSICAL_F32, flat, count, room);
    if (physical == PHYSICAL_F64) real_bits_loop(PHYSICAL_F64, flat, count, room);
    if (values == room) physical = PHYSICAL_U64;
    return fits & key_words_put(keys, part->bits, physical, values, (uint64_t)part->base, flat->valid);
}

static Status pack_part(KeyEncoder *encoder, uint32_t index, Arena *scratch, const Vector *column, const KeyWords *keys,
                        uint64_t *room) {
    const KeyPart *part = &encoder->codec->parts[index];
    if (part->form == FORM_INTERNED) {
        TRY(interner_number(part->interner, &encoder->caches[index], scratch, column, (uint32_t *)room));
        key_words_put(keys, part->bits, PHYSICAL_U32, room, 0, NULL);
        return STATUS_OK;
    }
    Vector flat;
    TRY(vector_flatten(scratch, column, &flat));
    if (pack_numbers(part, &flat, keys, room)) return STATUS_OK;
    error_hint(encoder->error, "Rewrite the file, or run the query after SET enable_optimizer = false.");
    return error_set(encoder->error, STATUS_CORRUPT,
                     "grouping key %u has a value that the statistics of its file rule out", index + 1);
}

static Status serialize(const KeyEncoder *encoder, Arena *scratch, const Vector *columns, KeyBatch *batch) {
    const KeyCodec *codec = encoder->codec;
    size_t count = batch->count, packed_bytes = codec->used_bits.count * sizeof(uint64_t), total_bytes = 0, *sizes;
    TRY(vectors_variant_keys(scratch, columns, codec->part_count, &columns));
    TRY(ARENA_ZEROS(scratch, count, &sizes));
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form == FORM_SERIALIZED) row_measure(&columns[i], sizes);
    for (size_t i = 0; i < count; i++) {
        sizes[i] += packed_bytes;
        total_bytes += sizes[i];
        if (sizes[i] > UINT32_MAX) return error_set(encoder->error, STATUS_LIMIT, "a group's key is larger than 4 GB");
    }
    uint8_t *at, **cursors;
    Str *keys;
    TRY(ARENA_ARRAY(scratch, total_bytes, &at));
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    TRY(ARENA_ARRAY(scratch, count, &keys));
    for (size_t i = 0; i < count; at += sizes[i++]) {
        bytes_copy(at, (const uint8_t *)batch->keys + i * packed_bytes, packed_bytes);
        keys[i] = (Str){(const char *)at, sizes[i]};
        cursors[i] = at + packed_bytes;
    }
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form == FORM_SERIALIZED) row_encode(&columns[i], ROW_CANONICAL, cursors);
    batch->keys = keys;
    return STATUS_OK;
}

Status key_encode(KeyEncoder *encoder, Arena *scratch, const Vector *columns, uint32_t row_count, KeyBatch *out) {
    const KeyCodec *codec = encoder->codec;
    if (is_lone_text(codec)) return text_keys_encode(scratch, columns, out);
    KeyWords keys = {.word_count = MAX(codec->used_bits.count, 1), .row_count = row_count};
    uint64_t *room;
    const uint64_t *rows;
    TRY(ARENA_ZEROS(scratch, row_count * keys.word_count, &keys.words));
    TRY(ARENA_ARRAY(scratch, row_count, &room));
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form != FORM_SERIALIZED) TRY(pack_part(encoder, i, scratch, &columns[i], &keys, room));
    TRY(key_words_to_rows(scratch, &keys, &rows));
    *out = (KeyBatch){.word_count = key_codec_word_count(codec), .count = row_count, .keys = rows};
    if (codec->has_serialized) TRY(serialize(encoder, scratch, columns, out));
    return key_batch_hash(scratch, out);
}

Status key_codec_seal(KeyCodec *codec) {
    TRY(key_codec_settle(codec, NULL));
    Status status = STATUS_OK;
    pthread_mutex_lock(&codec->lock);
    for (KeyPart *part = codec->parts; status == STATUS_OK && part < codec->parts + codec->part_count; part++)
        if (part->interner && !part->interned) status = interner_seal(part->interner, &part->interned);
    pthread_mutex_unlock(&codec->lock);
    return status;
}

/* Unpacking */

static Status unpack_wide(const KeyPart *part, Arena *scratch, const KeyWords *keys, UInt128 *out) {
    uint64_t *high, *low;
    TRY(ARENA_ARRAY(scratch, keys->row_count, &high));
    TRY(ARENA_ARRAY(scratch, keys->row_count, &low));
    key_words_get(keys, part->high_bits, sizeof *high, 0, high);
    key_words_get(keys, part->bits, sizeof *low, 0, low);
    for (size_t i = 0; i < keys->row_count; i++) out[i] = (UInt128)part->base + ((UInt128)high[i] << 64 | low[i]);
    return STATUS_OK;
}

/* A float is its bits with nothing added, and so unpacks as the unsigned integer of its size. */
static Status unpack_part(const KeyPart *part, Arena *scratch, const KeyWords *keys, Vector *out) {
    const Type *type = part->column.type;
    uint32_t count = (uint32_t)keys->row_count;
    if (part->form == FORM_INTERNED) {
        uint32_t *codes;
        TRY(ARENA_ARRAY(scratch, count, &codes));
        key_words_get(keys, part->bits, sizeof *codes, 0, codes);
        *out = (Vector){type, VECTOR_DICTIONARY, count, .codes = codes, .dictionary = part->interned};
        return STATUS_OK;
    }
    TRY(vector_new(scratch, type, count, out));
    if (type->physical == PHYSICAL_I128)
        TRY(unpack_wide(part, scratch, keys, out->data));
    else
        key_words_get(keys, part->bits, physical_bytes(type->physical), (uint64_t)part->base, out->data);
    if (!part->null_bit.width) return STATUS_OK;
    uint8_t *valid;
    TRY(ARENA_ARRAY(scratch, count, &valid));
    key_words_get(keys, part->null_bit, 1, 0, valid);
    for (size_t i = 0; i < count; i++) valid[i] ^= 1;
    out->valid = valid;
    return STATUS_OK;
}

/* Fills in the packed words too. */
static Status deserialize(const KeyCodec *codec, Arena *scratch, const uint8_t *entry, size_t stride,
                          const KeyWords *keys, Vector *columns) {
    size_t count = keys->row_count;
    const uint8_t **cursors;
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    for (size_t i = 0; i < count; i++) cursors[i] = (const uint8_t *)((const Str *)(entry + i * stride))->ptr;
    for (uint64_t *words = keys->words; words < keys->words + keys->word_count * count; words += count)
        for (size_t i = 0; i < count; cursors[i++] += sizeof *words) words[i] = load_u64(cursors[i]);
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form == FORM_SERIALIZED)
            TRY(row_decode(scratch, codec->parts[i].column.type, cursors, (uint32_t)count, &columns[i]));
    return STATUS_OK;
}

Status key_decode(const KeyCodec *codec, Arena *scratch, const uint8_t *entry, size_t stride, uint32_t count,
                  Vector *columns) {
    if (is_lone_text(codec)) {
        TRY(vector_new(scratch, codec->parts->column.type, count, columns));
        for (size_t i = 0; i < count; i++) ((Str *)columns->data)[i] = *(const Str *)(entry + i * stride);
        return text_keys_decode(scratch, columns);
    }
    KeyWords keys = {.word_count = codec->used_bits.count, .row_count = count};
    TRY(ARENA_ARRAY(scratch, keys.word_count * count, &keys.words));
    if (codec->has_serialized)
        TRY(deserialize(codec, scratch, entry, stride, &keys, columns));
    else
        key_words_from_rows(entry, stride, &keys);
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form != FORM_SERIALIZED) TRY(unpack_part(&codec->parts[i], scratch, &keys, &columns[i]));
    return STATUS_OK;
}
