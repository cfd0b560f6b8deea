/* function/cast/nested_text.c: casts of VARCHAR to lists, structs and maps: [1, 2], {a: 1}, (1, 2), {k=v}.
 *
 * Each row is split one level deep into pieces of text, and the pieces are then cast as a VARCHAR vector. */
#include "function/cast/family.h"
#include "types/coerce.h"
#include "types/scanner.h"

typedef LIST_OF(Value) Pieces;

typedef struct Splitter {
    Arena *arena;
    Scanner scanner;
    bool malformed;
} Splitter;

static bool is_quote(char c) { return c == '\'' || c == '"'; }
static bool is_opener(char c) { return c == '[' || c == '{' || c == '('; }
static bool is_closer(char c) { return c == ']' || c == '}' || c == ')'; }

/* Up to a `stop` or `closer` that is outside quotes and brackets, or else to the end. */
static Str take_raw_piece(Scanner *s, char stop, char closer) {
    const char *start = s->at;
    size_t depth = 0;
    for (char quote = 0; !scanner_done(s); s->at++) {
        char c = *s->at;
        if (c == '\\' && s->end - s->at > 1 && (quote || is_quote(s->at[1])))
            s->at++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if (is_quote(c))
            quote = c;
        else if (!depth && (c == stop || c == closer))
            break;
        else if (is_opener(c))
            depth++;
        else if (depth && is_closer(c))
            depth--;
    }
    Scanner piece = scanner_trimmed((Str){start, (size_t)(s->at - start)});
    return scanner_rest(&piece);
}

/* Quotes and escapes inside brackets stay, for the next level to read. */
static Status unquote(Arena *arena, Str raw, Str *out) {
    char *bytes, quote = 0;
    TRY(ARENA_BYTES(arena, raw.len, &bytes));
    size_t count = 0, depth = 0;
    for (size_t i = 0; i < raw.len; i++) {
        char c = raw.ptr[i];
        if (c == '\\' && i + 1 < raw.len && (quote || is_quote(raw.ptr[i + 1]))) {
            if (depth) bytes[count++] = c;
            c = raw.ptr[++i];
        } else if (quote ? c == quote : is_quote(c)) {
            quote = (char)(quote ? 0 : c);
            if (!depth) continue;
        } else if (!quote && is_opener(c)) {
            depth++;
        } else if (!quote && depth && is_closer(c)) {
            depth--;
        }
        bytes[count++] = c;
    }
    *out = (Str){bytes, count};
    return STATUS_OK;
}

static Status take_piece(Splitter *splitter, char stop, char closer, Value *out) {
    Str raw = take_raw_piece(&splitter->scanner, stop, closer);
    *out = value_varchar(raw);
    out->is_null = str_equal_nocase(raw, STR("null"));
    return unquote(splitter->arena, raw, &out->bytes);
}

static void expect(Splitter *splitter, char c) { splitter->malformed |= !scanner_take(&splitter->scanner, c); }

/* Call before each item. Takes the comma, or the closing bracket, which must end the text. */
static bool has_next(Splitter *splitter, bool is_first, char closer) {
    Scanner *s = &splitter->scanner;
    scanner_skip_spaces(s);
    if (scanner_take(s, closer)) {
        splitter->malformed |= !scanner_done(s);
        return false;
    }
    if (!is_first) expect(splitter, ',');
    return !splitter->malformed;
}

/* A list's elements go to pieces[0]; a map's keys there and its values to pieces[1]. */
static Status split_list(Splitter *splitter, bool is_map, Pieces *pieces) {
    char closer = is_map ? '}' : ']';
    expect(splitter, is_map ? '{' : '[');
    for (bool is_first = true; has_next(splitter, is_first, closer); is_first = false) {
        Value piece;
        if (is_map) {
            TRY(take_piece(splitter, '=', closer, &piece));
            TRY(LIST_PUSH(splitter->arena, &pieces[0], piece));
            expect(splitter, '=');
        }
        TRY(take_piece(splitter, ',', closer, &piece));
        TRY(LIST_PUSH(splitter->arena, &pieces[is_map], piece));
    }
    return STATUS_OK;
}

static Status cast_pieces(const Cast *cast, const Value *pieces, uint32_t count, const Type *to, Vector *out) {
    TRY(vector_from_values(cast->arena, type_of(TYPE_VARCHAR), pieces, count, out));
    return cast_vector_in(cast->zone, cast->arena, cast->error, out, to, cast->mode, out);
}

static Splitter splitter_of_row(const Cast *cast, uint32_t row) {
    return (Splitter){.arena = cast->arena, .scanner = scanner_trimmed(((const Str *)cast->in->data)[row])};
}

static Status text_to_list(const Cast *cast) {
    Vector *out = cast->out;
    const Type *element = type_element(out->type);
    bool is_map = out->type->id == TYPE_MAP;
    Pieces pieces[2] = {0};
    for (uint32_t row = 0; row < out->count; row++) {
        uint32_t first = pieces[0].count;
        Splitter splitter = splitter_of_row(cast, row);
        if (!cast_skips(cast, row)) TRY(split_list(&splitter, is_map, pieces));
        if (splitter.malformed) {
            pieces[0].count = pieces[is_map].count = first;
            TRY(cast_reject(cast, row));
        }
        ((ListEntry *)out->data)[row] = (ListEntry){first, pieces[0].count - first};
    }
    if (!is_map) return cast_pieces(cast, pieces[0].items, pieces[0].count, element, out->children);
    TRY(vector_new(cast->arena, element, pieces[0].count, out->children));
    for (uint32_t i = 0; i < 2; i++)
        TRY(cast_pieces(cast, pieces[i].items, pieces[i].count, element->fields[i].type, &out->children->children[i]));
    return cast_check_map_keys(cast);
}

/* Field i goes to pieces[i * stride]. */
static Status split_struct(Splitter *splitter, const Type *type, Value *pieces, size_t stride) {
    bool by_position = scanner_take(&splitter->scanner, '(');
    char closer = by_position ? ')' : '}';
    if (!by_position) expect(splitter, '{');
    for (uint32_t i = 0; has_next(splitter, i == 0, closer); i++) {
        const Field *field = i < type->field_count ? &type->fields[i] : NULL;
        if (by_position && i == 1 && scanner_peek(&splitter->scanner) == ')') continue; /* (1,) has one field. */
        if (!by_position) {
            Value name;
            TRY(take_piece(splitter, ':', closer, &name));
            expect(splitter, ':');
            field = type_find_field(type, name.bytes, i);
        }
        splitter->malformed |= !field;
        if (field) TRY(take_piece(splitter, ',', closer, &pieces[(size_t)(field - type->fields) * stride]));
    }
    return STATUS_OK;
}

static Status text_to_struct(const Cast *cast) {
    Vector *out = cast->out;
    const Type *type = out->type;
    size_t row_count = out->count;
    Value *pieces;
    TRY(ARENA_ARRAY(cast->arena, row_count * type->field_count, &pieces));
    for (size_t i = 0; i < row_count * type->field_count; i++) pieces[i] = value_null(type_of(TYPE_VARCHAR));
    for (uint32_t row = 0; row < row_count; row++) {
        Splitter splitter = splitter_of_row(cast, row);
        if (!cast_skips(cast, row)) TRY(split_struct(&splitter, type, pieces + row, row_count));
        if (!splitter.malformed) continue;
        for (size_t i = 0; i < type->field_count; i++) pieces[i * row_count + row].is_null = true;
        TRY(cast_reject(cast, row));
    }
    for (size_t i = 0; i < type->field_count; i++)
        TRY(cast_pieces(cast, pieces + i * row_count, out->count, type->fields[i].type, &out->children[i]));
    return STATUS_OK;
}

static Status run(const Cast *cast) {
    return cast->out->type->id == TYPE_STRUCT ? text_to_struct(cast) : text_to_list(cast);
}

static bool covers(const Type *from, const Type *to) { return from->id == TYPE_VARCHAR && type_is_nested(to); }

const CastFamily nested_from_text_casts = {.covers = covers, .run = run};
