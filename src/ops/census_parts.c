// Checks that shards and ranges of a census make a whole, and says what to run if they do not.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "census/colex.h"
#include "ops/census.h"

enum { GAPS_NAMED = 20 };

// Parts are laid along one axis: shards of a common number if they share one range, and otherwise
// the colex numbers of the subsets.
struct axis {
    bool of_shards;
    uint64_t length;
};

static const struct census *census_of(const struct part *part) {
    return part->task->details;
}

struct phrase census_name_part(const struct task *task) {
    const char *shard = task->arguments[op_parameter(task->op, "shard")].text;
    const char *range = task->arguments[op_parameter(task->op, "range")].text;
    struct phrase phrase = {"the whole"};
    if (shard || range)
        snprintf(phrase.text, sizeof phrase.text, shard ? "shard %s" : "range %s",
                 shard ? shard : range);
    return phrase;
}

static bool check_same_census(const struct part *first, const struct part *part,
                              struct error *error) {
    const struct op *op = first->task->op;
    for (unsigned i = 0; i < op->parameter_count; i++) {
        const char *name = op->parameters[i].name;
        const char *one = first->task->arguments[i].text, *other = part->task->arguments[i].text;
        one = one ? one : "unset";
        other = other ? other : "unset";
        if (strcmp(one, other) != 0 && strcmp(name, "shard") != 0 && strcmp(name, "range") != 0)
            return refuse(error,
                          "%s and %s are of different jobs: %s is %.100s in one and %.100s in the "
                          "other; rerun %s with the same %s",
                          first->path, part->path, name, one, other,
                          census_name_part(part->task).text, name);
    }
    return true;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool choose_axis(struct axis *axis, const struct part *parts, size_t count,
                        struct error *error) {
    const struct census *first = census_of(&parts[0]);
    bool one_range = true, sharded = false;
    for (size_t i = 0; i < count; i++) {
        const struct census *census = census_of(&parts[i]);
        one_range &= !memcmp(&census->range, &first->range, sizeof first->range);
        sharded |= census->shards > 1;
    }
    *axis = (struct axis){one_range && (sharded || !first->range.end), 1};
    if (!axis->of_shards)
        axis->length = colex_choose((1u << first->m) - 1, first->sizes[0] - 1);
    for (size_t i = 0; axis->of_shards && i < count; i++) {
        uint64_t shards = census_of(&parts[i])->shards;
        if (__builtin_mul_overflow(axis->length / greatest_common_divisor(axis->length, shards),
                                   shards, &axis->length))
            return refuse(error, "the shards are out of too many different totals; use one N");
    }
    return true;
}

static struct span span_on(struct axis axis, const struct census *census) {
    bool on_all = axis.of_shards || !census->range.end;
    return census_shard_of(census, on_all ? (struct span){0, axis.length} : census->range);
}

static int compare_parts(const void *a, const void *b) {
    const struct span *left = &((const struct part *)a)->span;
    const struct span *right = &((const struct part *)b)->span;
    if (left->begin != right->begin)
        return left->begin < right->begin ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

// Names what would fill a gap, until `*named` reaches the limit.
static bool name_gap(struct buffer *text, unsigned *named, struct axis axis, struct span gap,
                     struct error *error) {
    while (gap.begin < gap.end && *named <= GAPS_NAMED) {
        const char *comma = *named ? ", " : "";
        bool ok = ++*named > GAPS_NAMED
                      ? text_append(text, error, " and more")
                      : text_append(text, error, "%s%s%c%s", comma, decimal(gap.begin).text,
                                    axis.of_shards ? '/' : ':',
                                    decimal(axis.of_shards ? axis.length : gap.end).text);
        if (!ok)
            return false;
        gap.begin = axis.of_shards ? gap.begin + 1 : gap.end;
    }
    return true;
}

static bool check_cover(struct axis axis, const struct part *parts, size_t count,
                        struct error *error) {
    struct buffer gaps = {0};
    unsigned named = 0;
    const struct part *last = &(struct part){0};
    bool ok = true;
    for (const struct part *part = parts; ok && part < parts + count; part++) {
        if (!span_length(part->span))
            continue;
        ok = part->span.begin >= last->span.end
                 ? name_gap(&gaps, &named, axis, (struct span){last->span.end, part->span.begin},
                            error)
                 : refuse(error, "%s (%s) and %s (%s) overlap; give each part once", last->path,
                          census_name_part(last->task).text, part->path,
                          census_name_part(part->task).text);
        last = part;
    }
    ok = ok && name_gap(&gaps, &named, axis, (struct span){last->span.end, axis.length}, error);
    const char *noun = axis.of_shards ? "shard" : "range";
    if (ok && named)
        ok = refuse(error, "missing %s%s %s; run %s with --%s, and merge again", noun,
                    named > 1 ? "s" : "", (char *)gaps.bytes, named > 1 ? "each" : "it", noun);
    buffer_free(&gaps);
    return ok;
}

static void unset(struct task *task, const char *name) {
    argument_free(&task->arguments[op_parameter(task->op, name)]);
}

bool census_unite(struct task *whole, struct part *parts, size_t count, struct error *error) {
    struct axis axis;
    for (size_t i = 1; i < count; i++)
        if (!check_same_census(&parts[0], &parts[i], error))
            return false;
    if (!choose_axis(&axis, parts, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        parts[i].span = span_on(axis, census_of(&parts[i]));
    qsort(parts, count, sizeof *parts, compare_parts);
    unset(whole, "shard");
    if (!axis.of_shards)
        unset(whole, "range");
    return check_cover(axis, parts, count, error);
}
