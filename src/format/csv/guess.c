/* format/csv/guess.c: the types of a table's columns.
 *
 * Each column gathers evidence. A cell with two meanings, such as 01/02/2026 or 1,234, is settled by the other cells of
 * its column, or else by the other columns, if they agree; and is otherwise an error. */
#include "base/index.h"
#include "format/csv/evidence.h"
#include "format/csv/rows.h"

typedef struct Doubt {
    Str cell; /* the column's first that had two meanings; or empty */
    const CsvFile *file;
    uint64_t line;
} Doubt;

typedef struct ColumnGuess {
    Str name;
    CsvColumn column;
    Evidence evidence;
    Doubt doubt;
} ColumnGuess;

struct TextGuess {
    const CsvOptions *options;
    Arena *arena, *batch_arena;
    Error *error;
    TextFile *const *files;
    uint32_t file_count;
    LIST_OF(ColumnGuess) columns;
    NameIndex names;
    CsvSplitter splitter;
};

static Status add_file(TextGuess *guess, CsvFile *file) {
    const CsvOptions *options = guess->options;
    TRY(ARENA_ZEROS(guess->arena, file->column_count, &file->columns));
    TRY(ARENA_ARRAY(guess->arena, file->column_count, &file->guesses));
    for (uint32_t i = 0; i < file->column_count; i++) {
        Str name = file->fields[i].name;
        file->guesses[i] = name_index_find(&guess->names, name);
        if (file->guesses[i] != INDEX_NONE) continue;
        file->guesses[i] = guess->columns.count;
        const Type *given = options->columns.count ? options->columns.items[i].type : NULL;
        if (!given && options->all_varchar) given = type_of(TYPE_VARCHAR);
        TRY(name_index_set(guess->arena, &guess->names, name, file->guesses[i]));
        TRY(LIST_PUSH(guess->arena, &guess->columns,
                      (ColumnGuess){name, {given, .is_given = given}, .evidence = evidence_none(options)}));
    }
    return STATUS_OK;
}

static Status find_column(const TextGuess *guess, const char *option, Str name, CsvColumn **out) {
    uint32_t index = name_index_find(&guess->names, name);
    if (index != INDEX_NONE) {
        *out = &guess->columns.items[index].column;
        return STATUS_OK;
    }
    Suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < guess->columns.count; i++) suggestion_offer(&suggestion, guess->columns.items[i].name);
    suggestion_hint(&suggestion, guess->error);
    return error_set(guess->error, STATUS_BIND, "%s names the column \"%.*s\", which no file has", option,
                     STR_ARG(name));
}

static Status apply_options(TextGuess *guess) {
    const CsvOptions *options = guess->options;
    CsvColumn *column;
    for (uint32_t i = 0; i < options->types.count; i++) {
        const Field *given = &options->types.items[i];
        if (!given->name.len && i >= guess->columns.count)
            return error_set(guess->error, STATUS_BIND, "types has %u entries, but there are %u columns",
                             options->types.count, guess->columns.count);
        TRY(find_column(guess, "types", given->name.len ? given->name : guess->columns.items[i].name, &column));
        *column = (CsvColumn){given->type, .is_given = true};
    }
    for (uint32_t i = 0; i < options->never_null.count; i++) {
        TRY(find_column(guess, "force_not_null", options->never_null.items[i], &column));
        column->is_never_null = true;
    }
    return STATUS_OK;
}

static void give_columns(const TextGuess *guess) {
    for (uint32_t i = 0; i < guess->file_count; i++) {
        CsvFile *file = (CsvFile *)guess->files[i];
        for (uint32_t j = 0; j < file->column_count; j++) {
            file->columns[j] = guess->columns.items[file->guesses[j]].column;
            file->fields[j].type = file->columns[j].type;
        }
    }
}

/* A table needs a column, even if all of its files are empty. */
static Status add_lone_column(TextGuess *guess) {
    CsvFile *file = (CsvFile *)guess->files[0];
    TRY(ARENA_COPY(guess->arena, &(Field){.name = STR("column0")}, 1, &file->fields));
    file->column_count = 1;
    file->data_offset = SIZE_MAX;
    return add_file(guess, file);
}

Status csv_guess_begin(const TextFormat *format, const OpenContext *context, TextFile *const *files,
                       uint32_t file_count, TextGuess **out) {
    TRY(ARENA_NEW(context->arena, out));
    TextGuess *guess = *out;
    *guess = (TextGuess){csv_options(format), context->arena, .error = context->error, .files = files,
                         .file_count = file_count};
    TRY(arena_new_child(context->scratch, &guess->batch_arena));
    TRY(csv_splitter_init(context->scratch, &guess->splitter));
    for (uint32_t i = 0; i < file_count; i++) TRY(add_file(guess, (CsvFile *)files[i]));
    if (file_count && !guess->columns.count) TRY(add_lone_column(guess));
    TRY(apply_options(guess));
    give_columns(guess);
    return STATUS_OK;
}

static bool type_has_order(const Type *type) { return type->id == TYPE_DATE || type_is_timestamp(type); }

static bool needs_evidence(const ColumnGuess *guess) {
    const Type *type = guess->column.type;
    return guess->column.is_given ? type_is_numeric(type) || type_has_order(type) : !evidence_is_text(&guess->evidence);
}

static Status observe_column(TextGuess *guess, const CsvFile *file, const TextPiece *piece, uint32_t index) {
    ColumnGuess *column = &guess->columns.items[file->guesses[index]];
    Vector cells;
    if (!needs_evidence(column)) return STATUS_OK;
    arena_reset(guess->batch_arena);
    TRY(csv_cells(guess->batch_arena, file, &guess->splitter, index, &cells));
    for (uint32_t row = 0; (row = evidence_next_news(&column->evidence, guess->options, &cells, row)) < cells.count;
         row++) {
        Str cell = ((const Str *)cells.data)[row];
        Evidence before = column->evidence;
        bool is_ambiguous = evidence_add(&column->evidence, guess->options, cell);
        /* Where the type is given, a cell that has no place in it is a bad row, and no evidence. */
        if (column->column.is_given &&
            !(type_is_numeric(column->column.type) ? column->evidence.styles : column->evidence.orders))
            column->evidence = before;
        if (evidence_is_text(&column->evidence)) break;
        if (!is_ambiguous || column->doubt.cell.len) continue;
        const char *place = csv_record_text(&guess->splitter, &guess->splitter.records[row]).ptr;
        column->doubt = (Doubt){.file = file, .line = text_line_of(&file->base, piece, place)};
        TRY(str_copy(guess->arena, cell, &column->doubt.cell));
    }
    return STATUS_OK;
}

Status csv_guess_observe(TextGuess *guess, const TextFile *base, const TextPiece *piece, uint64_t *row_count) {
    const CsvFile *file = (const CsvFile *)base;
    CsvSplitter *splitter = &guess->splitter;
    csv_splitter_start(splitter, &file->dialect, piece->text, piece->is_first ? file->data_offset : 0);
    while (splitter->at < piece->text.len) {
        TRY(csv_split(splitter, guess->error, CSV_SPLIT_MAX_RECORDS));
        uint32_t count = 0;
        for (uint32_t i = 0; i < splitter->record_count; i++)
            if (csv_record_kind(file, piece, splitter, &splitter->records[i]) == RECORD_ROW)
                splitter->records[count++] = splitter->records[i];
        *row_count += splitter->record_count = count;
        for (uint32_t i = 0; i < file->column_count; i++) TRY(observe_column(guess, file, piece, i));
    }
    return STATUS_OK;
}

/* The styles and the orders that some column has shown to be its only one. */
typedef struct Customs {
    uint8_t styles, orders;
    bool has_semicolons, has_commas; /* as delimiters */
} Customs;

#define ADDRESS_MIN_DIGITS 10

/* Of a column that only a decimal comma fits. It takes more than points to make 192.168.100.200 a number. */
static bool shows_decimal_comma(const Customs *customs, const Evidence *evidence) {
    return evidence->has_fraction || evidence->doubtful_fractions & STYLE_COMMA ||
           (customs->has_semicolons && evidence->has_groups && evidence->whole_digits < ADDRESS_MIN_DIGITS);
}

static Customs find_customs(const TextGuess *guess) {
    Customs customs = {0};
    for (uint32_t i = 0; i < guess->file_count; i++) {
        Str delimiter = ((const CsvFile *)guess->files[i])->dialect.delimiter;
        customs.has_semicolons |= str_equal(delimiter, STR(";"));
        customs.has_commas |= str_equal(delimiter, STR(","));
    }
    for (uint32_t i = 0; i < guess->columns.count; i++) {
        const Evidence *evidence = &guess->columns.items[i].evidence;
        bool has_marks = evidence->styles == STYLE_COMMA ? shows_decimal_comma(&customs, evidence)
                                                         : evidence->has_fraction || evidence->has_groups;
        if (evidence->styles != EITHER_STYLE && has_marks && !evidence->has_leading_zero)
            customs.styles |= evidence->styles;
        if (evidence->orders != EITHER_STYLE) customs.orders |= evidence->orders;
    }
    return customs;
}

/* EITHER_STYLE if nothing settles it. */
static uint8_t settle_style(const TextGuess *guess, const Customs *customs, const ColumnGuess *column) {
    const Evidence *evidence = &column->evidence;
    if (csv_number_styles(guess->options) != EITHER_STYLE || evidence->styles <= STYLE_POINT) return evidence->styles;
    if (evidence->styles == STYLE_COMMA) {
        /* Among commas and decimal points, "1,2" is a list. */
        bool is_alien = customs->has_commas && (customs->styles & STYLE_POINT);
        bool is_grounded = customs->styles & STYLE_COMMA;
        return column->column.is_given || (!is_alien && is_grounded) ? STYLE_COMMA : 0;
    }
    bool has_comma = evidence->doubtful_fractions & STYLE_COMMA;
    if (customs->styles == STYLE_POINT) return STYLE_POINT;
    if (customs->styles == STYLE_COMMA && (has_comma || !customs->has_commas)) return STYLE_COMMA;
    /* Programs write 1.234 all the time, and semicolons are what a decimal comma brings with it. */
    bool is_plain = (column->doubt.cell.len || column->column.is_given) && !has_comma && !customs->has_semicolons &&
                    customs->styles != STYLE_COMMA;
    return is_plain ? STYLE_POINT : EITHER_STYLE;
}

static uint8_t settle_order(const Customs *customs, const ColumnGuess *column) {
    if (column->evidence.orders != EITHER_STYLE) return column->evidence.orders;
    if (column->doubt.cell.len && !column->evidence.has_undotted_order) return ORDER_DAY_FIRST;
    return customs->orders ? customs->orders : EITHER_STYLE;
}

static Status fail_ambiguous(const TextGuess *guess, const ColumnGuess *column, Status status) {
    const Doubt *doubt = &column->doubt;
    const char *question = "the day or the month first";
    if (type_has_order(column->column.type)) {
        char joint = doubt->cell.ptr[strcspn(doubt->cell.ptr, "/-.")];
        const char *last = strchr(strchr(doubt->cell.ptr, joint) + 1, joint);
        char year = strspn(last + 1, "0123456789") == 2 ? 'y' : 'Y';
        error_hint(guess->error, "Pass dateformat = '%%d%c%%m%c%%%c' or dateformat = '%%m%c%%d%c%%%c'.", joint, joint,
                   year, joint, joint, year);
    } else {
        question = "a fraction or a thousands separator";
        error_hint(guess->error, "Pass decimal_separator = '.' or decimal_separator = ','.");
    }
    return error_set(guess->error, status, "'%s': line %llu: column \"%.*s\" is ambiguous: '%.*s' may have %s",
                     doubt->file->base.base.info.path.ptr, (unsigned long long)doubt->line, STR_ARG(column->name),
                     STR_ARG(doubt->cell), question);
}

static Status settle_column(const TextGuess *guess, const Customs *customs, bool has_seen_all, ColumnGuess *column) {
    Evidence evidence = column->evidence;
    CsvColumn *settled = &column->column;
    evidence.styles = settle_style(guess, customs, column);
    evidence.orders = settle_order(customs, column);
    if (!settled->is_given) TRY(evidence_type(guess->arena, &evidence, &settled->type));
    settled->styles = type_has_order(settled->type) ? evidence.orders : evidence.styles;
    settled->is_approximate =
        type_has_order(settled->type) ? evidence.outgrows_nanos : !evidence_fits_decimal(&evidence);
    settled->is_signed = evidence.has_minus;
    bool has_styles = type_has_order(settled->type) || type_is_numeric(settled->type);
    if (has_styles && settled->styles == EITHER_STYLE && column->doubt.cell.len)
        return fail_ambiguous(guess, column, has_seen_all ? STATUS_VALUE : STATUS_MISFIT);
    if (has_seen_all || settled->is_given || evidence.has_cells) return STATUS_OK;
    return error_set(guess->error, STATUS_MISFIT, "column \"%.*s\" has only NULLs in the sample",
                     STR_ARG(column->name));
}

Status csv_guess_end(TextGuess *guess, bool has_seen_all) {
    Customs customs = find_customs(guess);
    for (uint32_t i = 0; i < guess->columns.count; i++)
        TRY(settle_column(guess, &customs, has_seen_all, &guess->columns.items[i]));
    give_columns(guess);
    for (uint32_t i = 0; i < guess->file_count; i++) {
        const CsvFile *file = (const CsvFile *)guess->files[i];
        TRY(type_struct(guess->arena, file->fields, file->column_count, &guess->files[i]->base.row_type));
    }
    return STATUS_OK;
}
