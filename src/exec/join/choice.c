#include "exec/join/choice.h"

typedef struct Choice {
    Producer base;
    JoinInputs *inputs;
    ChoiceRole role;
    Producer *options[2], *chosen;
    _Atomic uint64_t unended_count; /* of the morsels whose workers have not left */
} Choice;

typedef struct Cursor {
    Choice *choice;
    ProducerLocal *local;
    uint64_t morsel_count; /* that it has taken */
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    Choice *choice = (Choice *)producer;
    choice->chosen = choice->options[choice->inputs->is_divided];
    *morsel_count = 0;
    if (choice->chosen) TRY(producer_start(choice->chosen, error, morsel_count));
    if (choice->role == CHOICE_LEFT) join_inputs_expect_left(choice->inputs, *morsel_count);
    choice->unended_count = *morsel_count;
    return STATUS_OK;
}

/* A worker that has taken no morsel has touched no row, and may come and go at any time. */
static void leave(void *resource) {
    const Cursor *cursor = resource;
    Choice *choice = cursor->choice;
    if (cursor->morsel_count && atomic_fetch_sub(&choice->unended_count, cursor->morsel_count) == cursor->morsel_count)
        join_inputs_release(choice->inputs);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Choice *choice = (Choice *)producer;
    Cursor *cursor;
    TRY(ARENA_COPY(worker->arena, (&(Cursor){.choice = choice}), 1, &cursor));
    *out = (ProducerLocal *)cursor;
    if (choice->role == CHOICE_OUTPUT) TRY(arena_defer(worker->arena, leave, cursor));
    return choice->chosen ? choice->chosen->ops->attach(choice->chosen, worker, &cursor->local) : STATUS_OK;
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    cursor->morsel_count++;
    return producer_seek(cursor->choice->chosen, cursor->local, morsel);
}

static Status next(ProducerLocal *local, Batch *out) {
    const Cursor *cursor = (const Cursor *)local;
    const Choice *choice = cursor->choice;
    TRY(choice->chosen->ops->next(cursor->local, out));
    if (choice->role == CHOICE_OUTPUT) out->column_count = choice->inputs->shape->node->column_count;
    return STATUS_OK;
}

Status join_choice_new(Arena *arena, JoinInputs *inputs, ChoiceRole role, Producer *if_whole, Producer *if_divided,
                       Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    Choice *choice;
    TRY(ARENA_NEW(arena, &choice));
    *choice = (Choice){.base = {&ops}, .inputs = inputs, .role = role, .options = {if_whole, if_divided}};
    *out = &choice->base;
    return STATUS_OK;
}
