#include "exec/window/steps.h"

#include "exec/jobs.h"

typedef struct Task {
    LargePiece *piece;
    uint32_t number;
} Task;

/* One step, of all the large pieces. */
typedef struct Step {
    PieceSet *set;
    const LargeStep *step;
    Arena *arena;
    LIST_OF(Task) tasks;
} Step;

static Status list_tasks(void *context, Error *error, uint64_t *out) {
    Step *step = context;
    PieceSet *set = step->set;
    if (step->step == large_steps) TRY(set->divide(set, error));
    for (uint32_t i = 0; i < set->pieces.count; i++) {
        uint32_t task_count = 0;
        if (set->large[i]) TRY(step->step->begin(set->large[i], &task_count));
        for (uint32_t number = 0; number < task_count; number++)
            TRY(LIST_PUSH(step->arena, &step->tasks, (Task){set->large[i], number}));
    }
    *out = step->tasks.count;
    return STATUS_OK;
}

static Status run_task(void *context, Arena *scratch, Error *error, uint64_t index) {
    const Step *step = context;
    Task task = step->tasks.items[index];
    return step->step->run(task.piece, task.number, scratch, error);
}

Status steps_build(PipelineBuilder *builder, PieceSet *set, PlanProfile *profile, Pipeline **last) {
    for (size_t i = 0; i < LARGE_STEP_COUNT; i++) {
        Step *step;
        TRY(ARENA_NEW(builder->context.arena, &step));
        *step = (Step){.set = set, .step = &large_steps[i]};
        TRY(arena_new_child(builder->context.arena, &step->arena));
        TRY(jobs_add(builder, (Jobs){step, list_tasks, run_task}, profile, last));
    }
    return STATUS_OK;
}
