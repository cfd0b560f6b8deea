/* function/aggregate/moments.c: variance, covariance, regression and the shape of a distribution.
 *
 * A state holds sums of powers of the distances from a centre. The centre starts at the first value and moves to the
 * mean every 256 rows, so the sums never hold a large part that must cancel, and a row costs no division. */
#include <math.h>

#include "function/aggregate/family.h"

#define RECENTRE_MASK 255

typedef enum Statistic {
    /* Of one variable: */
    VAR_SAMP,
    VAR_POP,
    STDDEV_SAMP,
    STDDEV_POP,
    STANDARD_ERROR,
    /* With its higher powers: */
    SKEWNESS,
    KURTOSIS,
    KURTOSIS_POP,
    /* Of two: */
    COVAR_SAMP,
    COVAR_POP,
    CORR,
    REGR_COUNT,
    REGR_AVGX,
    REGR_AVGY,
    REGR_SXX,
    REGR_SYY,
    REGR_SXY,
    REGR_SLOPE,
    REGR_INTERCEPT,
    REGR_R2,
} Statistic;

typedef struct Spread {
    double centre, sum, squares;
} Spread;

/* A state is the count and as much of the rest as its statistic needs. */
typedef struct Moments {
    int64_t count;
    Spread y; /* the first argument */
    union {
        struct {
            double cubes, fourths;
        };
        struct {
            Spread x;
            double products;
        };
    };
} Moments;

typedef enum Shape { SHAPE_SQUARES, SHAPE_FOURTHS, SHAPE_PAIRS } Shape;

static Shape shape_of(Statistic statistic) {
    return statistic >= COVAR_SAMP ? SHAPE_PAIRS : statistic >= SKEWNESS ? SHAPE_FOURTHS : SHAPE_SQUARES;
}

ALWAYS_INLINE size_t shape_bytes(Shape shape) {
    return shape == SHAPE_PAIRS ? sizeof(Moments)
                                : offsetof(Moments, cubes) + (shape == SHAPE_FOURTHS ? 2 * sizeof(double) : 0);
}

static Statistic statistic_of(const AggregateKernel *kernel) { return (Statistic) * (const int *)kernel->data; }

ALWAYS_INLINE void move_spread(Spread *spread, double n, double centre) {
    double d = centre - spread->centre;
    *spread = (Spread){centre, spread->sum - n * d, spread->squares - d * (2 * spread->sum - n * d)};
}

/* By the binomial theorem. */
ALWAYS_INLINE void move_centres(Shape shape, Moments *m, double y, double x) {
    double n = (double)m->count, d = y - m->y.centre;
    if (shape == SHAPE_FOURTHS) {
        m->fourths -= d * (4 * m->cubes - d * (6 * m->y.squares - d * (4 * m->y.sum - n * d)));
        m->cubes -= d * (3 * m->y.squares - d * (3 * m->y.sum - n * d));
    } else if (shape == SHAPE_PAIRS) {
        m->products -= d * m->x.sum + (x - m->x.centre) * (m->y.sum - n * d);
        move_spread(&m->x, n, x);
    }
    move_spread(&m->y, n, y);
}

ALWAYS_INLINE double mean_of(Spread spread, int64_t count) { return spread.centre + spread.sum / (double)count; }

ALWAYS_INLINE void centre_on_mean(Shape shape, Moments *m) {
    move_centres(shape, m, mean_of(m->y, m->count), shape == SHAPE_PAIRS ? mean_of(m->x, m->count) : 0);
}

ALWAYS_INLINE void add_row(Shape shape, Moments *m, double y, double x) {
    if (UNLIKELY(!(m->count & RECENTRE_MASK))) {
        if (m->count) {
            centre_on_mean(shape, m);
        } else {
            m->y.centre = y;
            if (shape == SHAPE_PAIRS) m->x.centre = x;
        }
    }
    double dy = y - m->y.centre, square = dy * dy;
    m->count++;
    m->y.sum += dy;
    m->y.squares += square;
    if (shape == SHAPE_FOURTHS) {
        m->cubes += square * dy;
        m->fourths += square * square;
    } else if (shape == SHAPE_PAIRS) {
        double dx = x - m->x.centre;
        m->x.sum += dx;
        m->x.squares += dx * dx;
        m->products += dx * dy;
    }
}

static inline void squares_step(Physical physical, void *state, const void *values, size_t row) {
    add_row(SHAPE_SQUARES, state, real_load(physical, values, row), 0);
}

static inline void fourths_step(Physical physical, void *state, const void *values, size_t row) {
    add_row(SHAPE_FOURTHS, state, real_load(physical, values, row), 0);
}

static inline void pairs_step(Physical physical, void *state, const void *values, size_t row) {
    const void *const *columns = values;
    add_row(SHAPE_PAIRS, state, real_load(physical, columns[0], row), real_load(physical, columns[1], row));
}

static Status moments_update(const AggregateUpdate *update) {
    Shape shape = shape_of(statistic_of(update->kernel));
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    if (shape == SHAPE_SQUARES) {
        update_pairs(PHYSICAL_F64, &dense, dense.args->data, squares_step, shape_bytes(SHAPE_SQUARES));
    } else if (shape == SHAPE_FOURTHS) {
        update_pairs(PHYSICAL_F64, &dense, dense.args->data, fourths_step, shape_bytes(SHAPE_FOURTHS));
    } else {
        TRY(update_skip_nulls(&dense, 1));
        const void *const columns[] = {dense.args[0].data, dense.args[1].data};
        update_pairs(PHYSICAL_F64, &dense, columns, pairs_step, shape_bytes(SHAPE_PAIRS));
    }
    return STATUS_OK;
}

ALWAYS_INLINE double joint_mean(Spread a, int64_t a_count, Spread b, int64_t b_count) {
    return a.centre + (a.sum + b.sum + (b.centre - a.centre) * (double)b_count) / (double)(a_count + b_count);
}

ALWAYS_INLINE void combine_loop(Shape shape, const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        Moments from = {0}, *to = combine_target(combine, i);
        memcpy(&from, combine_source(combine, i), shape_bytes(shape));
        if (!from.count) continue;
        if (!to->count) {
            memcpy(to, &from, shape_bytes(shape));
            continue;
        }
        double y = joint_mean(to->y, to->count, from.y, from.count);
        double x = shape == SHAPE_PAIRS ? joint_mean(to->x, to->count, from.x, from.count) : 0;
        move_centres(shape, to, y, x);
        move_centres(shape, &from, y, x);
        to->count += from.count;
        to->y = (Spread){y, to->y.sum + from.y.sum, to->y.squares + from.y.squares};
        if (shape == SHAPE_FOURTHS) {
            to->cubes += from.cubes;
            to->fourths += from.fourths;
        } else if (shape == SHAPE_PAIRS) {
            to->x = (Spread){x, to->x.sum + from.x.sum, to->x.squares + from.x.squares};
            to->products += from.products;
        }
    }
}

static Status moments_combine(const AggregateCombine *combine) {
    switch (shape_of(statistic_of(combine->kernel))) {
    case SHAPE_SQUARES: combine_loop(SHAPE_SQUARES, combine); break;
    case SHAPE_FOURTHS: combine_loop(SHAPE_FOURTHS, combine); break;
    case SHAPE_PAIRS: combine_loop(SHAPE_PAIRS, combine); break;
    }
    return STATUS_OK;
}

static double squares_about_mean(Spread spread, double n) {
    double squares = spread.squares - spread.sum * (spread.sum / n);
    return squares < 0 ? 0 : squares;
}

/* False for NULL. There is at least one row. */
static bool of_one_variable(Statistic statistic, Moments *m, double *out) {
    double n = (double)m->count, squares = squares_about_mean(m->y, n), variance = squares / n;
    if (statistic >= SKEWNESS) {
        m->y.centre = 0; /* The mean itself may not be a double, but its distance from the centre nearly is. */
        centre_on_mean(SHAPE_FOURTHS, m);
    }
    double peak = statistic >= KURTOSIS ? m->fourths / n / (variance * variance) : 0;
    switch (statistic) {
    case VAR_SAMP: *out = squares / (n - 1); return n > 1;
    case VAR_POP: *out = variance; return true;
    case STDDEV_SAMP: *out = sqrt(squares / (n - 1)); return n > 1;
    case STDDEV_POP: *out = sqrt(variance); return true;
    case STANDARD_ERROR: *out = sqrt(variance) / sqrt(n); return true;
    case SKEWNESS:
        *out = sqrt(n * (n - 1)) / (n - 2) * (m->cubes / n) / (variance * sqrt(variance));
        return n > 2 && variance != 0;
    case KURTOSIS: *out = (n - 1) * ((n + 1) * peak - 3 * (n - 1)) / ((n - 2) * (n - 3)); return n > 3 && variance != 0;
    default: *out = peak - 3; return n > 1 && variance != 0;
    }
}

static bool of_two_variables(Statistic statistic, const Moments *m, double *out) {
    double n = (double)m->count, xx = squares_about_mean(m->x, n), yy = squares_about_mean(m->y, n);
    double xy = m->products - m->x.sum * (m->y.sum / n);
    switch (statistic) {
    case COVAR_SAMP: *out = xy / (n - 1); return n > 1;
    case COVAR_POP: *out = xy / n; return true;
    case REGR_AVGX: *out = mean_of(m->x, m->count); return true;
    case REGR_AVGY: *out = mean_of(m->y, m->count); return true;
    case REGR_SXX: *out = xx; return true;
    case REGR_SYY: *out = yy; return true;
    case REGR_SXY: *out = xy; return true;
    case REGR_SLOPE: *out = xx != 0 ? xy / xx : NAN; return true;
    case REGR_INTERCEPT: *out = mean_of(m->y, m->count) - xy / xx * mean_of(m->x, m->count); return xx != 0;
    default: break;
    }
    double scale = isnormal(xx * yy) ? sqrt(xx * yy) : sqrt(xx) * sqrt(yy), r = scale != 0 ? xy / scale : NAN;
    if (fabs(r) > 1) r = copysign(1, r);
    *out = statistic == CORR ? r : yy != 0 ? r * r : 1;
    return statistic == CORR || xx != 0;
}

static Status moments_finish(const AggregateFinish *finish, Vector *out) {
    Statistic statistic = statistic_of(finish->kernel);
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        Moments m = {0};
        memcpy(&m, state_at(finish->states, i), finish->kernel->state_bytes);
        if (statistic == REGR_COUNT) {
            if (m.count > UINT32_MAX) return error_set(finish->error, STATUS_VALUE, "overflow in regr_count");
            ((uint32_t *)out->data)[i] = (uint32_t)m.count;
            continue;
        }
        double result = 0;
        out->valid[i] = m.count && (statistic >= COVAR_SAMP ? of_two_variables(statistic, &m, &result)
                                                            : of_one_variable(statistic, &m, &result));
        ((double *)out->data)[i] = real_canonical(result);
    }
    return STATUS_OK;
}

static Status bind_moments(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = moments_update, .combine = moments_combine, .finish = moments_finish};
    const int *statistic = &binding->function->option;
    TRY(aggregate_take_doubles(binding));
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .data = statistic,
                                        .result = type_of(*statistic == REGR_COUNT ? TYPE_UINTEGER : TYPE_DOUBLE),
                                        .state_bytes = (uint32_t)shape_bytes(shape_of((Statistic)*statistic))};
    return STATUS_OK;
}

#define OF_ONE(statistic) 1, 1, bind_moments, .option = (statistic)
#define OF_TWO(statistic) 2, 2, bind_moments, .option = (statistic)

const AggregateFunction moment_functions[] = {
    {"var_samp", "variance variance_samp", "var_samp(x)", "The variance of a sample.", OF_ONE(VAR_SAMP)},
    {"var_pop", "variance_pop", "var_pop(x)", "The variance of a whole population.", OF_ONE(VAR_POP)},
    {"stddev_samp", "stddev std", "stddev_samp(x)", "The standard deviation of a sample.", OF_ONE(STDDEV_SAMP)},
    {"stddev_pop", NULL, "stddev_pop(x)", "The standard deviation of a whole population.", OF_ONE(STDDEV_POP)},
    {"sem", NULL, "sem(x)", "The standard error of the mean.", OF_ONE(STANDARD_ERROR)},
    {"skewness", NULL, "skewness(x)", "The skewness of a sample.", OF_ONE(SKEWNESS)},
    {"kurtosis", NULL, "kurtosis(x)", "The excess kurtosis of a sample.", OF_ONE(KURTOSIS)},
    {"kurtosis_pop", NULL, "kurtosis_pop(x)", "The excess kurtosis of a whole population.", OF_ONE(KURTOSIS_POP)},
    {"covar_samp", "covar", "covar_samp(y, x)", "The covariance of a sample, over the rows where neither is NULL.",
     OF_TWO(COVAR_SAMP)},
    {"covar_pop", NULL, "covar_pop(y, x)", "The covariance of a whole population.", OF_TWO(COVAR_POP)},
    {"corr", NULL, "corr(y, x)", "Pearson's correlation; NaN if either does not vary.", OF_TWO(CORR)},
    {"regr_slope", NULL, "regr_slope(y, x)", "The slope of the least-squares line.", OF_TWO(REGR_SLOPE)},
    {"regr_intercept", NULL, "regr_intercept(y, x)", "That line's y where x is 0.", OF_TWO(REGR_INTERCEPT)},
    {"regr_r2", NULL, "regr_r2(y, x)", "The share of y's variance that the line explains.", OF_TWO(REGR_R2)},
    {"regr_count", NULL, "regr_count(y, x)", "The number of rows where neither is NULL.", OF_TWO(REGR_COUNT)},
    {"regr_avgx", NULL, "regr_avgx(y, x)", "The mean of x over those rows.", OF_TWO(REGR_AVGX)},
    {"regr_avgy", NULL, "regr_avgy(y, x)", "The mean of y over those rows.", OF_TWO(REGR_AVGY)},
    {"regr_sxx", NULL, "regr_sxx(y, x)", "The sum of the squares of x's distances from its mean.", OF_TWO(REGR_SXX)},
    {"regr_syy", NULL, "regr_syy(y, x)", "The same for y.", OF_TWO(REGR_SYY)},
    {"regr_sxy", NULL, "regr_sxy(y, x)", "The sum of the products of the two distances.", OF_TWO(REGR_SXY)},
    {0},
};
