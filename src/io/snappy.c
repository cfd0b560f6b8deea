/* io/snappy.c: a block is its expanded length and then elements, each a literal or a copy of earlier output.
 *
 * Snappy is Parquet's usual codec, and the library as distributions ship it calls memmove for every element. In
 * columns, elements are a few bytes long and alternate unpredictably, so the main loop treats both kinds as one move of
 * a fixed size and has no branch on the kind. It keeps away from the ends of the buffers; an exact path does those and
 * the rare elements. */
#include "io/snappy.h"

#include <pthread.h>

#define MOVE_BYTES 32
#define WINDOW_BYTES 512
#define MARGIN_BYTES (SNAPPY_ELEMENT_MAX_BYTES + 16)

typedef struct Stream {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} Stream;

static bool take_number(Stream *stream, size_t bytes, size_t *out) {
    if (bytes > (size_t)(stream->in_end - stream->in)) return false;
    *out = 0;
    for (size_t i = 0; i < bytes; i++) *out |= (size_t)*stream->in++ << 8 * i;
    return true;
}

static size_t length_of(size_t tag) { return (tag & 3) == SNAPPY_COPY_1 ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1; }

static bool expand_literal(Stream *stream, size_t tag) {
    size_t last = tag >> 2;
    if (last >= SNAPPY_SHORT_LITERAL_MAX && !take_number(stream, last - SNAPPY_SHORT_LITERAL_MAX + 1, &last))
        return false;
    if (last >= (size_t)(stream->in_end - stream->in) || last >= (size_t)(stream->out_end - stream->out)) return false;
    memcpy(stream->out, stream->in, last + 1);
    stream->in += last + 1;
    stream->out += last + 1;
    return true;
}

/* A copy may overlap its own output, which repeats a pattern; each pass can take twice as much as the one before. */
static bool expand_copy(Stream *stream, size_t tag) {
    size_t kind = tag & 3, len = length_of(tag), offset;
    if (!take_number(stream, kind == SNAPPY_COPY_4 ? 4 : kind, &offset)) return false;
    if (kind == SNAPPY_COPY_1) offset |= tag >> 5 << 8;
    if (offset - 1 >= (size_t)(stream->out - stream->out_start) || len > (size_t)(stream->out_end - stream->out))
        return false;
    for (const uint8_t *from = stream->out - offset; len; offset *= 2) {
        size_t part = MIN(len, offset);
        memcpy(stream->out, from, part);
        stream->out += part;
        len -= part;
    }
    return true;
}

/* Everything is loaded before anything is stored, so the two may overlap. */
ALWAYS_INLINE void move_fixed(uint8_t *to, const uint8_t *from) {
    typedef uint8_t Half __attribute__((vector_size(MOVE_BYTES / 2), aligned(1)));
    Half low = ((const Half *)from)[0], high = ((const Half *)from)[1];
    ((Half *)to)[0] = low;
    ((Half *)to)[1] = high;
}

/* What a tag says. The offset is `offset_high` plus the next two bytes under `offset_mask`. */
typedef struct Element {
    uint16_t offset_mask, offset_high;
    uint16_t len;
    int16_t literal_mask;
} Element;

static Element elements[256];
static pthread_once_t elements_once = PTHREAD_ONCE_INIT;

/* The main loop takes an element whose offset is at least its length. So a short literal is given such an offset, and
 * long literals and four-byte offsets are left with none. */
static void describe_tags(void) {
    for (size_t tag = 0; tag < COUNT_OF(elements); tag++) {
        size_t kind = tag & 3;
        uint16_t len = (uint16_t)length_of(tag);
        Element element = {.len = len};
        if (kind == SNAPPY_LITERAL && len <= SNAPPY_SHORT_LITERAL_MAX) element.offset_high = len;
        if (kind == SNAPPY_LITERAL) element.literal_mask = -1;
        if (kind == SNAPPY_COPY_1) element.offset_high = (uint16_t)(tag >> 5 << 8);
        if (kind == SNAPPY_COPY_1 || kind == SNAPPY_COPY_2) element.offset_mask = kind == SNAPPY_COPY_1 ? 0xFF : 0xFFFF;
        elements[tag] = element;
    }
}

static bool expand_exactly(Stream *stream) {
    size_t tag = *stream->in++;
    return (tag & 3) == SNAPPY_LITERAL ? expand_literal(stream, tag) : expand_copy(stream, tag);
}

static bool has_margins(const Stream *stream) {
    return stream->in_end - stream->in > WINDOW_BYTES + MARGIN_BYTES && stream->out_end - stream->out > MARGIN_BYTES;
}

/* The elements that start in the next WINDOW_BYTES. Finding the next tag is the one step that must wait for the last,
 * so the distance to it is worked out beforehand for every byte, tag or not, in a loop that vectorizes. */
static bool expand_window(Stream *stream) {
    const uint8_t *in = stream->in;
    uint8_t steps[WINDOW_BYTES];
    for (size_t i = 0; i < WINDOW_BYTES; i++) steps[i] = (uint8_t)(in[i] & 3 ? (in[i] & 3) + 1 : (in[i] >> 2) + 2);
    uint8_t *out = stream->out, *out_start = stream->out_start, *out_limit = stream->out_end - MARGIN_BYTES;
    size_t at = 0;
    while (at < WINDOW_BYTES && out < out_limit) {
        const Element *element = &elements[in[at]];
        size_t len = element->len, offset = (load_u32(in + at + 1) & element->offset_mask) | element->offset_high;
        if (UNLIKELY(offset < len || offset > (size_t)(out - out_start))) {
            stream->in = in + at;
            stream->out = out;
            if (!expand_exactly(stream)) return false;
            at = (size_t)(stream->in - in);
            out = stream->out;
            continue;
        }
        uintptr_t earlier = (uintptr_t)out - offset, is_literal = (uintptr_t)element->literal_mask;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): a conditional expression would compile to a branch */
        const uint8_t *from = (const uint8_t *)(earlier ^ (is_literal & (earlier ^ (uintptr_t)(in + at + 1))));
        move_fixed(out, from);
        if (UNLIKELY(len > MOVE_BYTES)) move_fixed(out + MOVE_BYTES, from + MOVE_BYTES);
        out += len;
        at += steps[at];
    }
    stream->in = in + at;
    stream->out = out;
    return true;
}

static bool take_length(Stream *stream, size_t *out) {
    *out = 0;
    for (size_t shift = 0, byte; shift < 32 && take_number(stream, 1, &byte); shift += 7) {
        *out |= (byte & 0x7F) << shift;
        if (byte < 0x80) return true;
    }
    return false;
}

bool snappy_expand(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    Stream stream = {.in = in, .in_end = in + in_bytes, .out = out, .out_start = out, .out_end = out + out_bytes};
    size_t stated_bytes;
    pthread_once(&elements_once, describe_tags);
    if (!take_length(&stream, &stated_bytes) || stated_bytes != out_bytes) return false;
    while (stream.in < stream.in_end)
        if (!(has_margins(&stream) ? expand_window(&stream) : expand_exactly(&stream))) return false;
    return stream.out == stream.out_end;
}
