// The operation census: its arguments, and the checked table that it makes of a method's counts.
#include "ops/census.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "census/certify.h"
#include "census/counting.h"

enum { M, K, METHOD, RANGE, SHARD, BY };

static const char *const method_names[] = {"auto", "sweep", NULL};
static const char *const column_names[] = {"order", "form_rank", "rank", "solvable"};

static const struct parameter parameters[] = {
    [M] = {"m", PARAMETER_NUMBER, "M", "the dimension of the space", .fallback = "6",
           .least = MIN_DIMENSION, .most = MAX_DIMENSION},
    [K] = {"k", PARAMETER_SET, "SIZES", "the subsets' size: 10, or 2..16, or a list of those",
           .required = true, .least = 1, .most = MAX_POINTS},
    [METHOD] = {"method", PARAMETER_CHOICE, "NAME", "how to count", .fallback = "auto",
                .choices = method_names},
    [RANGE] = {"range", PARAMETER_TEXT, "BEGIN:END",
               "count only the subsets with these colex numbers, END excluded"},
    [SHARD] = {"shard", PARAMETER_TEXT, "I/N", "count only part I of N, numbered from 0"},
    [BY] = {"by", PARAMETER_TEXT, "COLUMNS", "the columns to count by",
            .fallback = "order,form_rank,rank,solvable"},
};

static bool read_sizes(struct census *census, const struct span_set *sizes, struct error *error) {
    unsigned points = 1u << census->m;
    for (size_t i = 0; i < sizes->count; i++)
        for (unsigned k = sizes->spans[i].begin; k < sizes->spans[i].end; k++) {
            u128 total;
            if (k > points)
                return refuse(error, "k is %u, but F_2^%u has only %u points; give k from 1 to %u",
                              k, census->m, points, points);
            if (!count_subsets(&total, points - 1, k - 1))
                return refuse(error, "the counts for m = %u and k = %u pass 128 bits", census->m,
                              k);
            census->sizes[census->size_count++] = k;
        }
    return true;
}

// Reads two numbers with `separator` between them, and respells the argument in decimal.
static bool read_pair(uint64_t *first, uint64_t *second, struct task *task, unsigned index,
                      char separator, struct error *error) {
    const char *text = task->arguments[index].text;
    u128 a, b;
    if (!scan_number(&a, &text) || *text++ != separator || !scan_number(&b, &text) || *text ||
        (a | b) > UINT64_MAX)
        return refuse(error, "%s is '%.60s'; write %s, with whole numbers below 2^64",
                      parameters[index].name, task->arguments[index].text, parameters[index].hint);
    *first = a;
    *second = b;
    char *spelling = text_format(error, "%s%c%s", decimal(a).text, separator, decimal(b).text);
    bool ok = spelling && task_set(task, index, spelling, error);
    free(spelling);
    return ok;
}

// The number of subsets of the first size. `read_sizes` has seen that it fits.
static u128 first_total(const struct census *census) {
    u128 total;
    return count_subsets(&total, (1u << census->m) - 1, census->sizes[0] - 1) ? total : 0;
}

static bool read_range(struct census *census, struct task *task, struct error *error) {
    struct span *range = &census->range;
    if (!task->arguments[RANGE].text)
        return true;
    if (!read_pair(&range->begin, &range->end, task, RANGE, ':', error))
        return false;
    if (census->size_count > 1)
        return refuse(error, "a range numbers the subsets of one size; give one k, or use shard");
    if (range->begin >= range->end)
        return refuse(error, "range %s is empty; END is excluded, and must be above BEGIN",
                      task->arguments[RANGE].text);
    if (range->end > first_total(census))
        return refuse(error, "range %s passes the last subset for k = %u; END is at most %s",
                      task->arguments[RANGE].text, census->sizes[0],
                      decimal(first_total(census)).text);
    return true;
}

static bool read_shard(struct census *census, struct task *task, struct error *error) {
    census->shards = 1;
    if (task->arguments[SHARD].text &&
        !read_pair(&census->shard, &census->shards, task, SHARD, '/', error))
        return false;
    return census->shard < census->shards ||
           refuse(error, "there is no shard %s; shards count from 0, so I must be below N",
                  task->arguments[SHARD].text);
}

static bool add_column(struct census *census, const char *name, struct error *error) {
    struct suggestion suggestion = {.typed = name};
    for (unsigned column = 0; column < LENGTH_OF(column_names); column++) {
        suggestion_consider(&suggestion, column_names[column]);
        if (strcasecmp(name, column_names[column]) != 0)
            continue;
        for (unsigned i = 0; i < census->by_count; i++)
            if (census->by[i] == column)
                return refuse(error, "by names '%s' twice; give each column once", name);
        census->by[census->by_count++] = column;
        return true;
    }
    return refuse(error, "unknown column '%.60s'; did you mean '%s'?", name, suggestion.nearest);
}

static bool read_columns(struct census *census, struct task *task, struct error *error) {
    char *names = text_format(error, "%s", task->arguments[BY].text), *rest = NULL;
    struct buffer spelling = {0};
    bool ok = names;
    for (char *name = ok ? strtok_r(names, ", ", &rest) : NULL; ok && name;
         name = strtok_r(NULL, ", ", &rest))
        ok = add_column(census, name, error) &&
             text_append(&spelling, error, "%s%s", spelling.size ? "," : "",
                         column_names[census->by[census->by_count - 1]]);
    ok = ok && (census->by_count || refuse(error, "by is empty; name a column, such as rank")) &&
         task_set(task, BY, (const char *)spelling.bytes, error);
    buffer_free(&spelling);
    free(names);
    return ok;
}

static bool prepare(struct task *task, struct error *error) {
    struct census *census = task->details = allocate(1, sizeof *census, error);
    if (!census)
        return false;
    census->m = task->arguments[M].number;
    census->method = &census_by_sweep;
    task->result = (struct shape){.kind = KIND_TABLE};
    return read_sizes(census, &task->arguments[K].set, error) && read_range(census, task, error) &&
           read_shard(census, task, error) && read_columns(census, task, error) &&
           task_set(task, METHOD, census->method->name, error) &&
           census->method->prepare(task, census, error);
}

static bool run(struct work *work, struct error *error) {
    const struct census *census = work->task->details;
    return census->method->run(work, error);
}

static void close_workspace(void *workspace, struct gpu *gpu UNUSED) {
    free(workspace);
}

static bool self_test(const struct task *task, struct cpu cpu, struct gpu *gpu,
                      struct error *error) {
    const struct census *census = task->details;
    return census->method->self_test(cpu, gpu, error);
}

static bool merge(struct buffer *total, const struct task *task UNUSED,
                  const struct buffer *summary, struct error *error) {
    struct histogram cells = {*total};
    bool ok = histogram_merge(&cells, summary->bytes, summary->size, error);
    *total = cells.rows;
    return ok;
}

// Makes the table's records, summing over the columns that `by` leaves out.
static bool tabulate(struct table *table, const struct census *census,
                     const struct histogram *cells, struct error *error) {
    layout_add(&table->layout, "k", COLUMN_SMALL, 0);
    for (unsigned i = 0; i < census->by_count; i++)
        layout_add(&table->layout, column_names[census->by[i]], COLUMN_SMALL, 0);
    layout_add(&table->layout, "count", COLUMN_WIDE, 0);

    struct histogram chosen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < histogram_length(cells); i++) {
        struct histogram_row row = histogram_rows(cells)[i];
        struct histogram_key key = {.k = row.key.k};
        for (unsigned column = 0; column < census->by_count; column++)
            key.values[column] = row.key.values[census->by[column]];
        ok = histogram_add(&chosen, key, row.count, error);
    }
    for (size_t i = 0; ok && i < histogram_length(&chosen); i++) {
        struct histogram_key key = histogram_rows(&chosen)[i].key;
        u128 count = histogram_rows(&chosen)[i].count;
        ok = buffer_append(&table->records, &key, (1 + census->by_count) * sizeof key.k, error) &&
             buffer_append(&table->records, &count, sizeof count, error);
    }
    histogram_free(&chosen);
    return ok;
}

static bool is_whole(const struct census *census) {
    return census->shards == 1 &&
           (!census->range.end || span_length(census->range) == first_total(census));
}

static bool certify(struct table *table, const struct census *census, const struct histogram *cells,
                    struct error *error) {
    for (unsigned i = 0; i < census->size_count; i++)
        if (!census_certify(cells, census->m, census->sizes[i], error))
            return false;
    return facts_set_text(&table->facts, "checks",
                          "total, and Reed-Muller totals of order 2 and of form rank 0", error);
}

static bool mark_partial(struct table *table, const struct task *task, struct error *error) {
    const char *shard = task->arguments[SHARD].text, *range = task->arguments[RANGE].text;
    char *covers = !range   ? text_format(error, "shard %s", shard)
                   : !shard ? text_format(error, "range %s", range)
                            : text_format(error, "shard %s of range %s", shard, range);
    bool ok = covers && table_mark_partial(table, covers, error);
    free(covers);
    return ok;
}

static bool finish(struct table *table, const struct task *task, const struct buffer *total,
                   struct error *error) {
    const struct census *census = task->details;
    const struct histogram cells = {*total};
    return (is_whole(census) ? certify(table, census, &cells, error)
                             : mark_partial(table, task, error)) &&
           tabulate(table, census, &cells, error) &&
           census->method->finish(table, census, &cells, error);
}

const struct op op_census = {
    .name = "census",
    .summary = "count the k-subsets of F_2^m that hold point 0, by rank and other invariants",
    .examples = "gf2flow census -k 10\n"
                "gf2flow census -m 5 -k 2..16 --by rank --format csv\n"
                "gf2flow census -k 24 --shard 3/100 -o part3.h5\n"
                "gf2flow census -k 32 --range 0:1000000000000\n",
    .parameters = parameters,
    .parameter_count = LENGTH_OF(parameters),
    .prepare = prepare,
    .run = run,
    .close_workspace = close_workspace,
    .self_test = self_test,
    .merge = merge,
    .finish = finish,
};
