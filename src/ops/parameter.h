// An operation's parameters, and the values that a job gives them.
#pragma once

#include "base/span.h"

enum parameter_type {
    PARAMETER_NUMBER, // decimal or 0x hexadecimal, from `least` to `most`
    PARAMETER_FLAG,   // true or false; on the command line, the bare option means true
    PARAMETER_CHOICE, // one of `choices`, which stand in for a hint
    PARAMETER_SET,    // numbers from `least` to `most`: 3, or 2..16, or a list of those
    PARAMETER_TEXT,   // a job file's list arrives as "a,b" and its mapping as "a=1,b=2..5"
    PARAMETER_FILE,   // a file to read; its bytes go into the content key, and its name does not
};

struct parameter {
    const char *name; // as in a job file; on the command line, '-' may stand for '_'
    enum parameter_type type;
    const char *hint, *help; // for --help: "BEGIN:END", "count only these subsets"
    const char *fallback;    // the default, as text
    bool required;
    u128 least, most;
    const char *const *choices; // ends with NULL
};

struct argument {
    char *text;          // in one spelling for each value; NULL if absent and without a default
    u128 number;         // a number, a flag as 0 or 1, or the index of a choice
    struct span_set set; // a set
};

// Replaces the argument with the value that `text` spells.
MUST_CHECK bool argument_parse(struct argument *argument, const struct parameter *parameter,
                               const char *text, struct error *error);
void argument_free(struct argument *argument);
