#include "exec/copy/encoder.h"

#include "io/compress.h"

struct Encoder {
    const CopyTarget *target;
    uint32_t thread_count;
    Group *first, **end;
    uint32_t count;
    size_t bytes;
    pthread_mutex_t lock; /* for each group's `is_done` */
    pthread_cond_t has_finished;
};

Status group_new(Budget *budget, Group **out) {
    Arena arena;
    arena_init(&arena, budget);
    TRY(ARENA_NEW(&arena, out));
    (*out)->arena = arena;
    arena_init(&(*out)->rows_arena, budget);
    return STATUS_OK;
}

void group_free(Group *group) {
    if (!group) return;
    Arena arena = group->arena;
    arena_destroy(&group->rows_arena);
    arena_destroy(&arena);
}

Status compress_parts(const CopyTarget *target, Arena *arena, Str *parts, uint32_t count) {
    for (uint32_t i = 0; target->codec != CODEC_NONE && i < count; i++)
        TRY(compress_block(arena, target->codec, target->codec_level, parts[i], &parts[i]));
    return STATUS_OK;
}

static Status encode(Group *group) {
    const CopyTarget *target = group->encoder->target;
    RowGroupRows rows = group_rows(group);
    TRY(ARENA_NEW(&group->arena, &group->error));
    TRY(target->writer->ops->encode(group->written, &group->arena, group->error, &rows, &group->encoded));
    return compress_parts(target, &group->arena, group->encoded.parts.items, group->encoded.parts.count);
}

static void run_group(Job *job) {
    Group *group = (Group *)job;
    Encoder *encoder = group->encoder;
    group->status = encode(group);
    arena_destroy(&group->rows_arena);
    pthread_mutex_lock(&encoder->lock);
    group->is_done = true;
    pthread_cond_signal(&encoder->has_finished);
    pthread_mutex_unlock(&encoder->lock);
}

static bool is_done(Encoder *encoder, const Group *group, bool waits) {
    pthread_mutex_lock(&encoder->lock);
    while (waits && !group->is_done) pthread_cond_wait(&encoder->has_finished, &encoder->lock);
    bool done = group->is_done;
    pthread_mutex_unlock(&encoder->lock);
    return done;
}

static void stop_encoder(void *resource) {
    Encoder *encoder = resource;
    for (Group *group = encoder->first; group; group = group->next)
        if (thread_pool_withdraw(&group->job)) group->is_done = true;
    for (Group *group = encoder->first, *next; group; group = next) {
        is_done(encoder, group, true);
        next = group->next;
        group_free(group);
    }
}

Status encoder_new(Arena *arena, const CopyTarget *target, uint32_t thread_count, Encoder **out) {
    TRY(ARENA_NEW(arena, out));
    **out = (Encoder){target, thread_count, .end = &(*out)->first, .lock = PTHREAD_MUTEX_INITIALIZER,
                      .has_finished = PTHREAD_COND_INITIALIZER};
    return arena_defer(arena, stop_encoder, *out);
}

void encoder_submit(Encoder *encoder, Group *group) {
    group->job.run = run_group;
    group->encoder = encoder;
    encoder->bytes += group->bytes = group->rows_arena.held_bytes;
    encoder->count++;
    *encoder->end = group;
    encoder->end = &group->next;
    if (encoder->thread_count > 1)
        thread_pool_submit(&group->job, encoder->thread_count - 1);
    else
        run_group(&group->job);
}

/* False if every group has been begun. */
static bool help(Encoder *encoder) {
    Group *group = encoder->first;
    while (group && !thread_pool_withdraw(&group->job)) group = group->next;
    if (group) run_group(&group->job);
    return group;
}

Group *encoder_take(Encoder *encoder, size_t max_bytes) {
    Group *group = encoder->first;
    if (!group) return NULL;
    bool is_full = encoder->bytes >= max_bytes || encoder->count >= encoder->thread_count;
    for (bool waits = false; !is_done(encoder, group, waits); waits = !help(encoder))
        if (!is_full) return NULL;
    encoder->first = group->next;
    if (!encoder->first) encoder->end = &encoder->first;
    encoder->count--;
    encoder->bytes -= group->bytes;
    return group;
}
