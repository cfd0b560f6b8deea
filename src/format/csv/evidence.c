#include "format/csv/evidence.h"

#include "format/csv/plain.h"

Evidence evidence_none(const CsvOptions *options) {
    return (Evidence){
        .may_be_truth = true, .may_be_time = true, .styles = csv_number_styles(options), .orders = EITHER_STYLE};
}

ALWAYS_INLINE bool is_known_number(const Evidence *evidence, Str cell) {
    PlainNumber number;
    int64_t integer;
    if (!plain_number(cell, evidence->styles == STYLE_COMMA ? ',' : '.', &number))
        return cell.len <= evidence->whole_digits && plain_integer(cell, &integer) && integer > 0 &&
               (evidence->outgrows_double || integer < (int64_t)powers_of_ten[DOUBLE_SAFE_DIGITS]);
    return number.whole_digits <= evidence->whole_digits && number.scale <= evidence->scale &&
           number.digits < (uint64_t)powers_of_ten[DOUBLE_MAX_DIGITS] && (!number.negative || evidence->has_minus) &&
           (!number.scale || evidence->styles != EITHER_STYLE);
}

ALWAYS_INLINE bool is_known_moment(const Evidence *evidence, Str cell) {
    int64_t ticks;
    int32_t days;
    if (!evidence->has_time) return plain_date(cell, &days);
    return plain_timestamp(cell, &ticks) || (evidence->has_offset && plain_instant(cell, &ticks));
}

uint32_t evidence_next_news(const Evidence *evidence, const CsvOptions *options, const Vector *cells, uint32_t row) {
    const Evidence known = *evidence;
    const Str *texts = cells->data;
    bool is_truth = known.may_be_truth && known.has_long_truth;
    bool is_open = known.may_be_truth || known.may_be_time || (known.styles && known.orders);
    bool is_number = !is_open && known.styles;
    bool is_moment = !is_open && known.orders && !options->date_format && !options->timestamp_format;
    for (uint8_t truth; row < cells->count; row++) {
        if (cells->valid && !cells->valid[row]) continue;
        bool is_known = is_number   ? is_known_number(&known, texts[row])
                        : is_moment ? is_known_moment(&known, texts[row])
                                    : is_truth && plain_truth(texts[row], &truth);
        if (!is_known) break;
    }
    return row;
}

static bool add_number(Evidence *evidence, const CsvOptions *options, Str cell) {
    SpeltNumber number;
    bool is_ambiguous;
    evidence->styles = csv_read_number(options, cell, evidence->styles, &number, &is_ambiguous);
    if (!evidence->styles) return false;
    evidence->whole_digits = MAX(evidence->whole_digits, number.whole_digits + (is_ambiguous ? number.scale : 0));
    evidence->has_minus |= number.plain[0] == '-';
    evidence->is_scientific |= number.is_scientific;
    evidence->is_accounting |= number.is_accounting;
    if (is_ambiguous) {
        evidence->doubtful_fractions |= number.has_fraction ? STYLE_POINT : STYLE_COMMA;
        evidence->is_like_phone |= number.is_like_phone;
        return true;
    }
    evidence->scale = MAX(evidence->scale, number.scale);
    evidence->has_fraction |= number.has_fraction;
    evidence->has_leading_zero |= number.has_leading_zero;
    evidence->is_like_phone |= number.is_like_phone;
    evidence->has_groups |= number.has_groups;
    evidence->outgrows_double = evidence->outgrows_double || csv_number_outgrows_double(&number);
    if (number.whole_digits > DECIMAL_I64_DIGITS) {
        Int128 integer = 0;
        evidence->outgrows_hugeint |= !integer_parse(spelt_number_text(&number), &integer);
        evidence->outgrows_bigint |= !fits_int64(integer);
    }
    return false;
}

static bool add_moment(Evidence *evidence, const CsvOptions *options, Str cell) {
    SpeltMoment moment;
    bool is_ambiguous;
    int64_t ticks;
    evidence->orders = csv_read_moment(options, cell, evidence->orders, &moment, &is_ambiguous);
    if (!evidence->orders || !date_is_finite(moment.days)) return false;
    evidence->has_date = true;
    evidence->has_time |= moment.has_time;
    evidence->has_offset |= moment.has_offset;
    evidence->has_nanos |= moment.nanos % NANOS_PER_MICRO != 0;
    evidence->outgrows_nanos |=
        !timestamp_make(moment.days, moment.nanos - moment.offset_seconds * NANOS_PER_SECOND, NANOS_PER_DAY, &ticks);
    evidence->has_undotted_order |= is_ambiguous && !moment.is_dotted;
    return is_ambiguous;
}

bool evidence_add(Evidence *evidence, const CsvOptions *options, Str cell) {

    evidence->has_cells = true;
    if (evidence->may_be_truth) {
        bool is_short;
        Truth truth = csv_read_truth(cell, &is_short);
        evidence->may_be_truth = truth != TRUTH_NONE;
        evidence->truths |= 1 << truth;
        evidence->has_long_truth |= !is_short;
    }
    if (evidence->may_be_time) {
        int64_t nanos;
        evidence->may_be_time = csv_read_time(cell, &nanos);
        evidence->has_nanos |= evidence->may_be_time && nanos % NANOS_PER_MICRO;
    }
    bool is_ambiguous = evidence->styles && add_number(evidence, options, cell);
    return (evidence->orders && add_moment(evidence, options, cell)) || is_ambiguous;
}

static uint32_t scale_of(const Evidence *evidence) {
    return MAX(evidence->scale, evidence->doubtful_fractions & evidence->styles ? 3u : 0);
}

bool evidence_fits_decimal(const Evidence *evidence) {
    return !evidence->is_scientific && evidence->whole_digits + scale_of(evidence) <= DECIMAL_MAX_DIGITS;
}

static TypeId number_type(const Evidence *evidence) {
    if (evidence->has_leading_zero) return TYPE_VARCHAR;
    if (evidence->has_fraction || scale_of(evidence) || evidence->is_scientific)
        return evidence->outgrows_double && evidence_fits_decimal(evidence) ? TYPE_DECIMAL : TYPE_DOUBLE;
    /* Among whole numbers, +49, (1) and 2- are more likely labels. */
    if (evidence->outgrows_hugeint || evidence->is_accounting || (evidence->is_like_phone && !evidence->has_minus))
        return TYPE_VARCHAR;
    return evidence->outgrows_bigint ? TYPE_HUGEINT : TYPE_BIGINT;
}

static TypeId type_id_of(const Evidence *evidence) {
    bool has_nanos = evidence->has_nanos && !evidence->outgrows_nanos;
    if (!evidence->has_cells) return TYPE_VARCHAR;
    if (evidence->may_be_truth)
        return evidence->has_long_truth || evidence->truths == (1 << TRUTH_FALSE | 1 << TRUTH_TRUE) ? TYPE_BOOLEAN
                                                                                                    : TYPE_VARCHAR;
    if (evidence->orders && evidence->has_date) {
        if (evidence->has_offset) return has_nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ;
        return !evidence->has_time ? TYPE_DATE : has_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP;
    }
    if (evidence->may_be_time) return has_nanos ? TYPE_TIME_NS : TYPE_TIME;
    return evidence->styles ? number_type(evidence) : TYPE_VARCHAR;
}

Status evidence_type(Arena *arena, const Evidence *evidence, const Type **out) {
    TypeId id = type_id_of(evidence);
    if (id == TYPE_DECIMAL) return type_decimal(arena, DECIMAL_MAX_DIGITS, scale_of(evidence), out);
    *out = type_of(id);
    return STATUS_OK;
}
