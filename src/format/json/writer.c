/* format/json/writer.c: rows as JSON objects, one a line, perhaps within one array. */
#include "format/writer.h"

#include "format/json/json.h"
#include "types/calendar.h"
#include "types/coerce.h"
#include "types/number_text.h"
#include "types/value_text.h"

#define GROUP_ROWS 16384
#define PART_BYTES (256u << 10)
#define PART_SLACK_BYTES (16u << 10) /* few rows are longer, so few parts have to grow */

/* How to write the values of a column, or of a part of one. */
typedef struct Form Form;
struct Form {
    Str label;            /* of a field: what comes before its value, with any comma */
    const Format *format; /* of a date or timestamp, or NULL */
    Form *children;
};

typedef struct JsonWriter {
    Writer base;
    bool is_array;
    const Format *date_format, *timestamp_format;
    const Zone *zone;
    Form row;
} JsonWriter;

enum { OPTION_ARRAY, OPTION_DATEFORMAT, OPTION_TIMESTAMPFORMAT };
static const char *const option_names[] = {"array", "dateformat date_format", "timestampformat timestamp_format"};

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    JsonWriter *writer = target;
    if (option == OPTION_ARRAY) return option_flag(context, arg, &writer->is_array);
    return json_option_format(context, arg,
                              option == OPTION_DATEFORMAT ? &writer->date_format : &writer->timestamp_format);
}

static Status make_forms(const JsonWriter *writer, Arena *arena, const Field *fields, uint32_t count, bool has_keys,
                         Form **out) {
    TRY(ARENA_ZEROS(arena, count, out));
    for (uint32_t i = 0; i < count; i++) {
        Form *form = &(*out)[i];
        const Type *type = fields[i].type;
        Text label = {.arena = arena};
        if (i) text_add_char(&label, ',');
        if (has_keys) json_write_string(fields[i].name, &label);
        if (has_keys) text_add_char(&label, ':');
        TRY(text_finish(&label, &form->label));
        if (type->id == TYPE_DATE) form->format = writer->date_format;
        if (type_is_timestamp(type)) form->format = writer->timestamp_format;
        TRY(make_forms(writer, arena, type->fields, type->field_count,
                       type->id == TYPE_STRUCT && !type_is_unnamed_struct(type), &form->children));
    }
    return STATUS_OK;
}

static Status prepare(Writer *base, const OptionContext *context) {
    JsonWriter *writer = (JsonWriter *)base;
    writer->zone = context->zone;
    return make_forms(writer, context->arena, base->schema.columns, base->schema.column_count, true,
                      &writer->row.children);
}

/* Values */

typedef struct Output {
    Text text;
    Text spare; /* for a formatted date, which may need escapes */
    const Zone *zone;
} Output;

static void write_value(Output *out, const Form *form, const Vector *vector, uint32_t row);

static void write_fields(Output *out, const Form *forms, const Vector *vectors, uint32_t count, uint32_t row) {
    for (uint32_t i = 0; i < count; i++) {
        text_add(&out->text, forms[i].label);
        write_value(out, &forms[i], &vectors[i], row);
    }
}

/* A map is an object if its keys are text, and else an array of pairs. */
static void write_list(Output *out, const Form *form, const Vector *list, uint32_t row) {
    ListEntry entry = ((const ListEntry *)list->data)[row];
    const Vector *elements = list->children;
    bool is_map = list->type->id == TYPE_MAP, is_object = is_map && elements->children[0].type->id == TYPE_VARCHAR;
    text_add_char(&out->text, is_object ? '{' : '[');
    for (uint32_t i = entry.offset; i < entry.offset + entry.length; i++) {
        if (i > entry.offset) text_add_char(&out->text, ',');
        if (!is_map) {
            write_value(out, form->children, elements, i);
            continue;
        }
        if (!is_object) text_add_char(&out->text, '[');
        write_value(out, &form->children->children[0], &elements->children[0], i);
        text_add_char(&out->text, is_object ? ':' : ',');
        write_value(out, &form->children->children[1], &elements->children[1], i);
        if (!is_object) text_add_char(&out->text, ']');
    }
    text_add_char(&out->text, is_object ? '}' : ']');
}

static void write_scalar(Output *out, const Form *form, const Value *value) {
    if (!form->format || !(value->type->id == TYPE_DATE ? date_is_finite(value->integer)
                                                        : timestamp_is_finite((int64_t)value->integer))) {
        value_write_json(out->zone, value, &out->text);
        return;
    }
    char *room = text_room(&out->spare, form->format->max_bytes);
    out->text.failed |= !room;
    if (room)
        json_write_string((Str){room, (size_t)(format_write(form->format, value, out->zone, room) - room)}, &out->text);
}

static void write_value(Output *out, const Form *form, const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    if (vector->valid && !vector->valid[row]) {
        text_add(&out->text, STR("null"));
    } else if (type->id == TYPE_VARCHAR) {
        json_write_string(((const Str *)vector->data)[row], &out->text);
    } else if (type_is_integer(type)) {
        char *room = text_room(&out->text, FORMAT_MAX_BYTES);
        if (room)
            out->text.len += (size_t)(integer_format(integer_load(type->physical, vector->data, row), room) - room);
    } else if (type->id == TYPE_STRUCT) {
        const char *brackets = type_is_unnamed_struct(type) ? "[]" : "{}";
        text_add_char(&out->text, brackets[0]);
        write_fields(out, form->children, vector->children, type->field_count, row);
        text_add_char(&out->text, brackets[1]);
    } else if (type_is_nested(type)) {
        write_list(out, form, vector, row);
    } else {
        Value value = value_load(type, vector->data, row);
        write_scalar(out, form, &value);
    }
}

/* Files. They have no state of their own, so the writer stands for each. */

static Status begin(const Writer *base, Arena *arena, Error *error, const RowGroupRows *first, WrittenFile **out,
                    Str *head) {
    (void)arena, (void)error, (void)first;
    *out = (WrittenFile *)base;
    *head = ((const JsonWriter *)base)->is_array ? STR("[") : STR("");
    return STATUS_OK;
}

static Status end_part(Arena *arena, Text *text, Encoded *out) {
    Str part;
    TRY(text_finish(text, &part));
    *text = (Text){.arena = arena};
    return LIST_PUSH(arena, &out->parts, part);
}

static Status encode(const WrittenFile *file, Arena *arena, Error *error, const RowGroupRows *rows, Encoded *out) {
    (void)error;
    const JsonWriter *writer = (const JsonWriter *)file;
    Output output = {{.arena = arena}, {.arena = arena}, writer->zone};
    Str opening = !writer->is_array ? STR("{") : rows->is_first ? STR("\n{") : STR(",\n{");
    *out = (Encoded){0};
    for (const Batch *batch = rows->batches; batch < rows->batches + rows->batch_count; batch++) {
        for (uint32_t row = 0; row < batch->row_count; row++) {
            if (output.text.len > PART_BYTES - PART_SLACK_BYTES) {
                TRY(end_part(arena, &output.text, out));
                text_grow(&output.text, PART_BYTES);
            }
            text_add(&output.text, opening);
            write_fields(&output, writer->row.children, batch->columns, writer->base.schema.column_count, row);
            text_add(&output.text, writer->is_array ? STR("}") : STR("}\n"));
            if (writer->is_array) opening = STR(",\n{");
        }
    }
    return end_part(arena, &output.text, out);
}

static Status end(WrittenFile *file, Error *error, uint64_t offset, Str *tail) {
    (void)error, (void)offset;
    *tail = ((const JsonWriter *)file)->is_array ? STR("\n]\n") : STR("");
    return STATUS_OK;
}

Status json_writer_new(const OptionContext *context, Writer **out) {
    static const WriterOps ops = {.prepare = prepare, .begin = begin, .encode = encode, .end = end};
    JsonWriter *writer;
    TRY(ARENA_NEW(context->arena, &writer));
    writer->base = (Writer){.ops = &ops,
                            .options = {option_names, COUNT_OF(option_names), set_option, writer},
                            .extension = ".json",
                            .group_rows = GROUP_ROWS,
                            .is_text = true};
    *out = &writer->base;
    return STATUS_OK;
}
