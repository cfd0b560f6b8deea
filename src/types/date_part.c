#include "types/date_part.h"

#define MAX_SPELLINGS 7

static const char *const spellings[][MAX_SPELLINGS] = {
    [PART_MILLENNIUM] = {"millennium", "millennia", "millenniums", "millenium", "mil", "mils"},
    [PART_CENTURY] = {"century", "centuries", "cent", "c"},
    [PART_DECADE] = {"decade", "decades", "dec", "decs"},
    [PART_YEAR] = {"year", "years", "yr", "yrs", "y"},
    [PART_QUARTER] = {"quarter", "quarters"},
    [PART_MONTH] = {"month", "months", "mon", "mons"},
    [PART_WEEK] = {"week", "weeks", "w", "weekofyear"},
    [PART_DAY] = {"day", "days", "d", "dayofmonth"},
    [PART_HOUR] = {"hour", "hours", "hr", "hrs", "h"},
    [PART_MINUTE] = {"minute", "minutes", "min", "mins", "m"},
    [PART_SECOND] = {"second", "seconds", "sec", "secs", "s"},
    [PART_MILLISECOND] = {"millisecond", "milliseconds", "ms", "msec", "msecs", "msecond", "mseconds"},
    [PART_MICROSECOND] = {"microsecond", "microseconds", "us", "usec", "usecs", "usecond", "useconds"},
    [PART_DAY_OF_WEEK] = {"dayofweek", "dow", "weekday"},
    [PART_ISO_DAY_OF_WEEK] = {"isodow"},
    [PART_DAY_OF_YEAR] = {"dayofyear", "doy"},
    [PART_ISO_YEAR] = {"isoyear"},
    [PART_YEAR_WEEK] = {"yearweek"},
    [PART_ERA] = {"era"},
    [PART_TIMEZONE] = {"timezone"},
    [PART_TIMEZONE_HOUR] = {"timezone_hour"},
    [PART_TIMEZONE_MINUTE] = {"timezone_minute"},
    [PART_EPOCH] = {"epoch"},
    [PART_JULIAN] = {"julian", "jd"},
};

bool date_part_find(Str name, DatePart *out) {
    for (size_t part = 0; part < COUNT_OF(spellings); part++) {
        for (size_t i = 0; i < MAX_SPELLINGS && spellings[part][i]; i++) {
            if (!str_equal_nocase(name, str_from_c(spellings[part][i]))) continue;
            *out = (DatePart)part;
            return true;
        }
    }
    return false;
}

Str date_part_name(DatePart part) { return str_from_c(spellings[part][0]); }

void date_part_suggest(Suggestion *suggestion) {
    for (size_t part = 0; part < COUNT_OF(spellings); part++)
        suggestion_offer(suggestion, date_part_name((DatePart)part));
}
