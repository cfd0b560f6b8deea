/* exec/aggregate/key_codec.c: keys in as few bits as will tell them apart.
 *
 * Numbers are packed into 64-bit words, each in the width that its bounds allow, with a bit for NULL only if it can be
 * NULL. Text that repeats enough to come as a dictionary is packed as its number in an interner. Any other column is
 * serialized after the words, which makes the key a string; a lone VARCHAR is that string as it stands.
 *
 * Bounds come from files, so every value is checked against them as it is packed. */
#include "exec/aggregate/key_codec.h"

#include <pthread.h>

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

typedef struct BitField {
    uint32_t word, shift, width;
} BitField;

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

/* A batch's packed words, row by row, and a column's worth of fields on their way there. */
typedef struct Packing {
    uint64_t *words;
    size_t word_count;
    uint64_t *fields;
    size_t count;
} Packing;

/* Returns whether every field fitted. */
static bool deposit(const Packing *packing, BitField place, const uint8_t *valid) {
    uint64_t *restrict fields = packing->fields, *restrict words = packing->words + place.word, seen = 0;
    size_t count = packing->count, step = packing->word_count;
    for (size_t i = 0; valid && i < count; i++) fields[i] &= -(uint64_t)valid[i];
    for (size_t i = 0; i < count; i++) seen |= fields[i];
    if (step == 1)
        for (size_t i = 0; i < count; i++) words[i] |= fields[i] << place.shift;
    else
        for (size_t i = 0; i < count; i++) words[i * step] |= fields[i] << place.shift;
    return bit_width(seen) <= place.width;
}

ALWAYS_INLINE void subtract_loop(Physical physical, const void *data, uint64_t base, const Packing *packing) {
    uint64_t *restrict fields = packing->fields;
    for (size_t i = 0, count = packing->count; i < count; i++)
        fields[i] = (uint64_t)integer_load(physical, data, i) - base;
}

ALWAYS_INLINE void real_bits_loop(Physical physical, const void *data, const Packing *packing) {
    for (size_t i = 0, count = packing->count; i < count; i++) {
        double real = real_canonical(real_load(physical, data, i));
        packing->fields[i] = physical == PHYSICAL_F32 ? load_u32(&(float){(float)real}) : load_u64(&real);
    }
}

/* Returns whether every value was within the column's bounds. */
static bool pack_numbers(const KeyPart *part, const Vector *flat, const Packing *packing) {
    bool fits = true;
    if (flat->type->physical == PHYSICAL_I128) { /* An offset's high half has no bits, so it has to be 0. */
        for (size_t i = 0; i < packing->count; i++)
            packing->fields[i] = (uint64_t)((((const UInt128 *)flat->data)[i] - (UInt128)part->base) >> 64);
        fits = deposit(packing, part->high_bits, flat->valid);
    }
    switch (flat->type->physical) {
        INTEGER_CASES(subtract_loop, flat->data, (uint64_t)part->base, packing);
        FLOAT_CASES(real_bits_loop, flat->data, packing);
    default: UNREACHABLE();
    }
    fits &= deposit(packing, part->bits, flat->valid);
    if (!flat->valid) return fits;
    for (size_t i = 0; i < packing->count; i++) packing->fields[i] = flat->valid[i] ^ 1;
    return fits & deposit(packing, part->null_bit, NULL);
}

static Status pack_part(KeyEncoder *encoder, uint32_t index, Arena *scratch, const Vector *column,
                        const Packing *packing) {
    const KeyPart *part = &encoder->codec->parts[index];
    if (part->form == FORM_INTERNED) {
        uint32_t *numbers;
        TRY(ARENA_ARRAY(scratch, packing->count, &numbers));
        TRY(interner_number(part->interner, &encoder->caches[index], scratch, column, numbers));
        subtract_loop(PHYSICAL_U32, numbers, 0, packing);
        deposit(packing, part->bits, NULL);
        return STATUS_OK;
    }
    Vector flat;
    TRY(vector_flatten(scratch, column, &flat));
    if (pack_numbers(part, &flat, packing)) return STATUS_OK;
    error_hint(encoder->error, "Rewrite the file, or run the query after SET enable_optimizer = false.");
    return error_set(encoder->error, STATUS_CORRUPT,
                     "grouping key %u has a value that the statistics of its file rule out", index + 1);
}

static Status serialize(const KeyEncoder *encoder, Arena *scratch, const Vector *columns, const Packing *packing,
                        const void **out) {
    const KeyCodec *codec = encoder->codec;
    size_t count = packing->count, packed_bytes = codec->used_bits.count * sizeof(uint64_t), total_bytes = 0, *sizes;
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
        bytes_copy(at, packing->words + i * packing->word_count, packed_bytes);
        keys[i] = (Str){(const char *)at, sizes[i]};
        cursors[i] = at + packed_bytes;
    }
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form == FORM_SERIALIZED) row_encode(&columns[i], ROW_CANONICAL, cursors);
    *out = keys;
    return STATUS_OK;
}

Status key_encode(KeyEncoder *encoder, Arena *scratch, const Vector *columns, uint32_t row_count, KeyBatch *out) {
    const KeyCodec *codec = encoder->codec;
    if (is_lone_text(codec)) return text_keys_encode(scratch, columns, out);
    Packing packing = {.word_count = MAX(codec->used_bits.count, 1), .count = row_count};
    TRY(ARENA_ZEROS(scratch, row_count * packing.word_count, &packing.words));
    TRY(ARENA_ARRAY(scratch, row_count, &packing.fields));
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form != FORM_SERIALIZED) TRY(pack_part(encoder, i, scratch, &columns[i], &packing));
    *out = (KeyBatch){.word_count = key_codec_word_count(codec), .count = row_count, .keys = packing.words};
    if (codec->has_serialized) TRY(serialize(encoder, scratch, columns, &packing, &out->keys));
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

ALWAYS_INLINE uint64_t extract(const uint8_t *key, BitField place) {
    uint64_t mask = place.width ? UINT64_MAX >> (64 - place.width) : 0;
    return load_u64(key + place.word * sizeof(uint64_t)) >> place.shift & mask;
}

/* A float is its bits with nothing added, and so unpacks as the unsigned integer of its size. */
ALWAYS_INLINE void unpack_loop(Physical physical, KeyPart part, const uint8_t *const *keys, size_t count, void *out) {
    for (size_t i = 0; i < count; i++) {
        UInt128 high = physical == PHYSICAL_I128 ? (UInt128)extract(keys[i], part.high_bits) << 64 : 0;
        integer_store(physical, out, i, (Int128)((UInt128)part.base + (high | extract(keys[i], part.bits))));
    }
}

static Status unpack_part(const KeyPart *part, Arena *scratch, const uint8_t *const *keys, uint32_t count,
                          Vector *out) {
    const Type *type = part->column.type;
    if (part->form == FORM_INTERNED) {
        uint32_t *codes;
        TRY(ARENA_ARRAY(scratch, count, &codes));
        unpack_loop(PHYSICAL_U32, *part, keys, count, codes);
        *out = (Vector){type, VECTOR_DICTIONARY, count, .codes = codes, .dictionary = part->interned};
        return STATUS_OK;
    }
    TRY(vector_new(scratch, type, count, out));
    switch (physical_bytes(type->physical)) {
    case 1: unpack_loop(PHYSICAL_U8, *part, keys, count, out->data); break;
    case 2: unpack_loop(PHYSICAL_U16, *part, keys, count, out->data); break;
    case 4: unpack_loop(PHYSICAL_U32, *part, keys, count, out->data); break;
    case 8: unpack_loop(PHYSICAL_U64, *part, keys, count, out->data); break;
    default: unpack_loop(PHYSICAL_I128, *part, keys, count, out->data); break;
    }
    if (!part->null_bit.width) return STATUS_OK;
    TRY(ARENA_ARRAY(scratch, count, &out->valid));
    for (size_t i = 0; i < count; i++) out->valid[i] = !extract(keys[i], part->null_bit);
    return STATUS_OK;
}

Status key_decode(const KeyCodec *codec, Arena *scratch, const uint8_t *entry, size_t stride, uint32_t count,
                  Vector *columns) {
    const uint8_t **keys;
    if (is_lone_text(codec)) {
        TRY(vector_new(scratch, codec->parts->column.type, count, columns));
        for (size_t i = 0; i < count; i++) ((Str *)columns->data)[i] = *(const Str *)(entry + i * stride);
        return text_keys_decode(scratch, columns);
    }
    TRY(ARENA_ARRAY(scratch, count, &keys));
    for (size_t i = 0; i < count; i++, entry += stride)
        keys[i] = codec->has_serialized ? (const uint8_t *)((const Str *)entry)->ptr : entry;
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form != FORM_SERIALIZED)
            TRY(unpack_part(&codec->parts[i], scratch, keys, count, &columns[i]));
    for (size_t i = 0; codec->has_serialized && i < count; i++) keys[i] += codec->used_bits.count * sizeof(uint64_t);
    for (uint32_t i = 0; i < codec->part_count; i++)
        if (codec->parts[i].form == FORM_SERIALIZED)
            TRY(row_decode(scratch, codec->parts[i].column.type, keys, count, &columns[i]));
    return STATUS_OK;
}
