/* exec/window/steps.h: the pipelines that ready a window's large pieces: one for each step, and none with any rows. */
#pragma once

#include "exec/build.h"
#include "exec/window/large.h"

/* A window's rows, once they have all come. */
typedef struct PieceSet PieceSet;
struct PieceSet {
    Status (*divide)(PieceSet *set, Error *error); /* sets the rest, before the first step */
    PieceList pieces;
    LargePiece **large; /* for each piece; NULL unless it is large */
};

/* They run after `*last`, which becomes the last of them. */
MUST_USE Status steps_build(PipelineBuilder *builder, PieceSet *set, PlanProfile *profile, Pipeline **last);
