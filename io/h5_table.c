// Reads a table from its group in a result file.
#include <stdio.h>
#include <stdlib.h>

#include "io/h5.h"

enum { MOST_WORDS = 4 }; // in a column of points

struct stored_list {
    struct layout layout;
    hid_t datasets[LAYOUT_COLUMNS];
    struct buffer column;
};

static bool read_records(void *records, void *source, uint64_t first, size_t count,
                         struct error *error) {
    struct stored_list *list = source;
    for (unsigned i = 0; i < list->layout.count; i++) {
        const struct column *column = &list->layout.columns[i];
        hid_t type = column->type == COLUMN_SMALL ? H5T_NATIVE_UINT16 : H5T_NATIVE_UINT64;
        list->column.size = 0;
        uint8_t *bytes = buffer_extend(&list->column, count * column->bytes, error);
        if (!bytes || !h5_read_rows(bytes, type, list->datasets[i], first, count, error))
            return false;
        matrix_copy(column_window(records, count, &list->layout, column),
                    matrix_dense(8, count, column->bytes, bytes));
    }
    return true;
}

static void close_list(void *source) {
    struct stored_list *list = source;
    for (unsigned i = 0; i < list->layout.count; i++)
        h5_close(list->datasets[i], false, NULL);
    buffer_free(&list->column);
    free(list);
}

// The list takes the dataset over if this succeeds.
static bool add_column(struct list *list, const char *name, hid_t dataset, struct error *error) {
    struct stored_list *source = list->source;
    hsize_t extent[H5S_MAX_RANK] = {0};
    hid_t space = H5Dget_space(dataset);
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    if (!h5_close(space, h5_check(dimensions, error), error))
        return false;
    enum column_type type = dimensions == 1                    ? COLUMN_SMALL
                            : H5Aexists(dataset, "points") > 0 ? COLUMN_POINTS
                                                               : COLUMN_WIDE;
    bool words_fit = type == COLUMN_WIDE ? extent[1] == 2 : extent[1] && extent[1] <= MOST_WORDS;
    if ((dimensions != 1 && !(dimensions == 2 && words_fit)) ||
        source->layout.count == LAYOUT_COLUMNS ||
        (source->layout.count && extent[0] != list->count))
        return refuse(error, "its dataset '%s' is not a column of a table", name);
    source->datasets[source->layout.count] = dataset;
    layout_add(&source->layout, name, type, extent[1]);
    list->layout = source->layout;
    list->count = extent[0];
    return true;
}

// Sees the datasets of a group as a list, and gives the name of its subgroup, if any.
static bool open_list(struct list *list, char subgroup[NAME_BYTES], hid_t group,
                      struct error *error) {
    if (!(list->source = allocate(1, sizeof(struct stored_list), error)))
        return false;
    list->read = read_records;
    list->close = close_list;
    struct buffer names = {0};
    bool ok = h5_list_names(&names, group, error);
    FOR_EACH_NAME(name, names) {
        hid_t object;
        if (!ok || !(ok = h5_open_object(&object, group, name, error)))
            break;
        if (H5Iget_type(object) == H5I_GROUP)
            snprintf(subgroup, NAME_BYTES, "%s", name);
        else if ((ok = add_column(list, name, object, error)))
            continue;
        ok = h5_close(object, ok, error);
    }
    buffer_free(&names);
    return ok && (list->layout.count > 0 || refuse(error, "it is an empty group"));
}

static bool keep_batch(void *context, const uint8_t *records, uint64_t first UNUSED, size_t count,
                       struct error *error) {
    struct table *table = context;
    return buffer_append(&table->records, records, count * table->layout.record_bytes, error);
}

static bool read_rows(struct table *table, hid_t group, struct error *error) {
    struct list rows = {0};
    bool ok = open_list(&rows, table->list.name, group, error);
    table->layout = rows.layout;
    ok = ok && list_visit(&rows, keep_batch, table, error);
    if (rows.close)
        rows.close(rows.source);
    return ok && check_content_hash(hash_bytes(table->records.bytes, table->records.size),
                                    facts_text(&table->facts, "content_hash"), error);
}

static bool read_list(struct table *table, hid_t group, struct error *error) {
    hid_t subgroup;
    struct facts facts = {0};
    char deeper[NAME_BYTES];
    bool ok = h5_open_object(&subgroup, group, table->list.name, error) &&
              h5_read_facts(&facts, subgroup, error) &&
              open_list(&table->list, deeper, subgroup, error);
    const char *hash = facts_text(&facts, "content_hash");
    snprintf(table->list.content_hash, sizeof table->list.content_hash, "%s", hash ? hash : "");
    facts_free(&facts);
    return h5_close(subgroup, ok, error);
}

bool h5_read_table(struct table *table, hid_t group, struct error *error) {
    return h5_read_facts(&table->facts, group, error) &&
           (facts_text(&table->facts, "content_hash") ||
            refuse(error,
                   "it is a group, and not one of gf2flow's tables; name a dataset in it")) &&
           read_rows(table, group, error) &&
           (!table->list.name[0] || read_list(table, group, error));
}
