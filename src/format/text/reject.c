/* format/text/reject.c: what becomes of a record that a parser cannot take. */
#include <inttypes.h>
#include <stdio.h>

#include "format/text/hindsight.h"
#include "types/characters.h"

#define SHOWN_BYTES 200

uint64_t text_line_of(const TextFile *file, const TextPiece *piece, const char *at) {
    return piece->first_line + text_count_lines(file, (Str){piece->text.ptr, (size_t)(at - piece->text.ptr)});
}

uint64_t text_count_lines(const TextFile *file, Str text) {
    uint64_t count = 0;
    const char line_end = file->line_end;
    for (size_t done = 0; done < text.len;) {
        size_t step = MIN(text.len - done, 224); /* so that the loop can count in bytes */
        uint8_t found = 0;
        for (size_t i = 0; i < step; i++) found += text.ptr[done + i] == line_end;
        count += found;
        done += step;
    }
    return count;
}

/* On one line, with what cannot be printed as escapes. */
static void show_record(Str record, char *out, size_t room) {
    while (record.len && (record.ptr[record.len - 1] == '\n' || record.ptr[record.len - 1] == '\r')) record.len--;
    Str shown = {record.ptr, MIN(record.len, SHOWN_BYTES)};
    while (shown.len && shown.len < record.len && (record.ptr[shown.len] & 0xC0) == 0x80) shown.len--;
    bool is_utf8 = str_is_utf8(shown);
    size_t len = 0;
    for (size_t i = 0; i < shown.len; i++) {
        uint8_t byte = (uint8_t)shown.ptr[i];
        bool is_plain = byte >= 0x80 ? is_utf8 : byte >= ' ' && byte != 0x7F;
        const char *name = byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : NULL;
        len += (size_t)(name ? snprintf(out + len, room - len, "%s", name)
                             : snprintf(out + len, room - len, is_plain ? "%c" : "\\x%02X", byte));
    }
    (void)snprintf(out + len, room - len, "%s", shown.len < record.len ? "..." : "");
}

static void describe_record(const ParseContext *context, Str record) {
    Error *error = context->worker->error;
    char shown[4 * SHOWN_BYTES + 4];
    uint64_t line = text_line_of(context->file, &context->piece, record.ptr);
    size_t len = strlen(error->message);
    show_record(record, shown, sizeof shown);
    (void)snprintf(error->message + len, sizeof error->message - len, ", in: %s", shown);
    error_prefix(error, "line %" PRIu64, line);
}

static Status add_lesson(Hindsight *hindsight, const ParseContext *context) {
    Lesson lesson = {.ops = context->format->ops, .piece = context->piece};
    TRY(str_copy(&hindsight->arena, context->file->base.info.path, &lesson.path));
    TRY(ARENA_COPY(&hindsight->arena, lesson.piece.text.ptr, lesson.piece.text.len + TEXT_PADDING,
                   &lesson.piece.text.ptr));
    return LIST_PUSH(&hindsight->arena, &hindsight->lessons, lesson);
}

/* Only a piece that starts earlier can hold an earlier record, which spares most of them the counting of lines. */
static void skip_record(Hindsight *hindsight, const ParseContext *context, Str record) {
    Error *error = context->worker->error;
    bool is_earlier = hindsight->skipped_file == context->file && context->piece.first_line < hindsight->skipped_line;
    if (!hindsight->skipped_count++ || is_earlier) {
        describe_record(context, record);
        error_prefix(error, "'%s'", context->file->base.info.path.ptr);
        hindsight->skipped = *error;
        hindsight->skipped_file = context->file;
        hindsight->skipped_line = context->piece.first_line;
    }
    error_clear(error);
}

Status text_reject(const ParseContext *context, Str record, Status status) {
    Hindsight *hindsight = context->format->hindsight;
    bool skips = status != STATUS_MISFIT && context->format->options.ignore_errors;
    if (status == STATUS_MEMORY || status == STATUS_CANCELLED) return status;
    if (!skips) describe_record(context, record);
    pthread_mutex_lock(&hindsight->lock);
    if (skips) skip_record(hindsight, context, record);
    if (status == STATUS_MISFIT && add_lesson(hindsight, context) != STATUS_OK) status = STATUS_MEMORY;
    pthread_mutex_unlock(&hindsight->lock);
    return skips ? STATUS_OK : status;
}
