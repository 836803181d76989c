// Writes result files. HDF5 lays a file out and writes its metadata, while the data goes straight
// to the space that HDF5 has set aside: blocks can then come in any order, and a full disk is
// reported by the very write that meets it.
#include <stdlib.h>

#include "io/h5.h"

struct result_writer {
    const struct file *file;
    hid_t handle;
    hid_t link_creation, group_creation, dataset_creation;
};

static bool written(bool ok, const struct result_writer *writer, struct error *error) {
    if (!ok && !strstr(error->message, writer->file->name))
        error_prepend(error, "cannot write %s", writer->file->name);
    return ok;
}

static bool set_group_properties(hid_t creation, struct error *error) {
    return h5_check(H5Pset_obj_track_times(creation, false), error) &&
           h5_check(
               H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED),
               error);
}

static bool set_properties(struct result_writer *writer, struct error *error) {
    writer->link_creation = H5Pcreate(H5P_LINK_CREATE);
    writer->group_creation = H5Pcreate(H5P_GROUP_CREATE);
    writer->dataset_creation = H5Pcreate(H5P_DATASET_CREATE);
    return h5_check(H5Pset_char_encoding(writer->link_creation, H5T_CSET_UTF8), error) &&
           set_group_properties(writer->group_creation, error) &&
           h5_check(H5Pset_obj_track_times(writer->dataset_creation, false), error) &&
           h5_check(H5Pset_alloc_time(writer->dataset_creation, H5D_ALLOC_TIME_EARLY), error) &&
           h5_check(H5Pset_fill_time(writer->dataset_creation, H5D_FILL_TIME_NEVER), error);
}

static bool create_file(struct result_writer *writer, struct error *error) {
    enum { PAGE_BYTES = 4096, ALIGNED_FROM_BYTES = 64 << 10 };
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    // The 1.8 format has checksums on its metadata, and attributes of any size.
    bool ok =
        set_group_properties(creation, error) &&
        h5_check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), error) &&
        h5_check(H5Pset_file_locking(access, false, true), error) &&
        h5_check(H5Pset_alignment(access, ALIGNED_FROM_BYTES, PAGE_BYTES), error) &&
        h5_check(writer->handle = H5Fcreate(writer->file->name, H5F_ACC_TRUNC, creation, access),
                 error);
    return h5_close(creation, h5_close(access, ok, error), error);
}

bool result_begin(struct result_writer **writer, const struct file *file, struct error *error) {
    if (!(*writer = allocate(1, sizeof **writer, error)))
        return false;
    h5_start();
    (*writer)->file = file;
    return written(set_properties(*writer, error) && create_file(*writer, error), *writer, error);
}

static hid_t unsigned_type(unsigned bits) {
    return bits <= 8    ? H5T_STD_U8LE
           : bits == 16 ? H5T_STD_U16LE
           : bits == 32 ? H5T_STD_U32LE
                        : H5T_STD_U64LE;
}

// Makes a dataset with room for `shape`, using the first `dimensions` of a matrix's extents.
static bool add_dataset(struct disk_matrix *place, struct result_writer *writer, hid_t parent,
                        const char *name, struct shape shape, int dimensions,
                        const struct facts *facts, struct error *error) {
    hsize_t extent[] = {shape.rows, shape.field == 1 ? divide_up(shape.cols, 8) : shape.cols, 2};
    hid_t space = H5Screate_simple(dimensions, extent, NULL);
    hid_t dataset = H5Dcreate2(parent, name, unsigned_type(shape.field), space,
                               writer->link_creation, writer->dataset_creation, H5P_DEFAULT);
    bool ok = h5_check(dataset, error) && h5_write_facts(dataset, facts, error);
    *place = (struct disk_matrix){writer->file, 0, shape};
    if (ok && shape_bytes(shape)) {
        place->offset = H5Dget_offset(dataset);
        ok = h5_check((int64_t)place->offset, error) && disk_matrix_reserve(*place, error);
    }
    return h5_close(space, h5_close(dataset, ok, error), error);
}

bool result_add_matrix(struct disk_matrix *place, struct result_writer *writer, const char *name,
                       struct shape shape, struct error *error) {
    struct facts facts = {0};
    int dimensions = shape.kind == KIND_NUMBER ? 0 : shape.field == 128 ? 3 : 2;
    bool ok = (dimensions == 0 || facts_set_number(&facts, "field", shape.field, error)) &&
              (shape.field != 1 || facts_set_number(&facts, "cols", shape.cols, error)) &&
              add_dataset(place, writer, writer->handle, name, shape, dimensions, &facts, error);
    facts_free(&facts);
    return written(ok, writer, error);
}

struct column_writer {
    const struct layout *layout;
    struct disk_matrix places[LAYOUT_COLUMNS];
    struct hasher *hasher;
    struct buffer column;
};

static bool write_batch(void *context, const uint8_t *records, uint64_t first, size_t count,
                        struct error *error) {
    struct column_writer *writer = context;
    const struct layout *layout = writer->layout;
    hasher_add(writer->hasher, records, count * layout->record_bytes);
    for (unsigned i = 0; i < layout->count; i++) {
        const struct column *column = &layout->columns[i];
        writer->column.size = 0;
        uint8_t *bytes = buffer_extend(&writer->column, count * column->bytes, error);
        if (!bytes)
            return false;
        matrix_copy(matrix_dense(8, count, column->bytes, bytes),
                    column_window(records, count, layout, column));
        if (!file_write(writer->places[i].file, writer->places[i].offset + first * column->bytes,
                        bytes, count * column->bytes, error))
            return false;
    }
    return true;
}

static bool add_column(struct disk_matrix *place, struct result_writer *writer, hid_t group,
                       const struct column *column, uint64_t count, struct error *error) {
    bool small = column->type == COLUMN_SMALL;
    struct shape shape = matrix_shape(small ? 16 : 64, count, small ? 1 : column->bytes / 8);
    struct facts facts = {0};
    bool ok = (column->type != COLUMN_POINTS || facts_set_number(&facts, "points", 1, error)) &&
              add_dataset(place, writer, group, column->name, shape, small ? 1 : 2, &facts, error);
    facts_free(&facts);
    return ok;
}

// Makes a group with a dataset for each column.
static bool add_records(hid_t *group, struct key *hash, struct result_writer *writer, hid_t parent,
                        const char *name, const struct list *list, struct error *error) {
    struct column_writer columns = {.layout = &list->layout};
    *group = H5Gcreate2(parent, name, writer->link_creation, writer->group_creation, H5P_DEFAULT);
    bool ok = h5_check(*group, error);
    for (unsigned i = 0; ok && i < list->layout.count; i++)
        ok = add_column(&columns.places[i], writer, *group, &list->layout.columns[i], list->count,
                        error);
    if (!ok || !(columns.hasher = hasher_start(error)))
        return false;
    ok = list_visit(list, write_batch, &columns, error);
    *hash = hasher_finish(columns.hasher);
    buffer_free(&columns.column);
    return ok;
}

static bool write_hash(hid_t object, const char *name, struct key hash, struct error *error) {
    struct phrase label = key_labelled(hash);
    const char *text = label.text;
    return h5_write_texts(object, name, &text, H5_SCALAR, error);
}

bool result_add_table(struct key *hash, struct result_writer *writer, const char *name,
                      const struct table *table, struct error *error) {
    hid_t group = H5I_INVALID_HID, list_group = H5I_INVALID_HID;
    struct list rows = table_rows(table);
    struct key list_hash;
    bool ok = add_records(&group, hash, writer, writer->handle, name, &rows, error) &&
              write_hash(group, "content_hash", *hash, error) &&
              h5_write_facts(group, &table->facts, error);
    if (ok && table->list.name[0])
        ok = add_records(&list_group, &list_hash, writer, group, table->list.name, &table->list,
                         error) &&
             write_hash(list_group, "content_hash", list_hash, error);
    return written(h5_close(group, h5_close(list_group, ok, error), error), writer, error);
}

bool result_describe(struct result_writer *writer, const char *name, const struct facts *facts,
                     struct key hash, double seconds, struct error *error) {
    hid_t object = H5Oopen(writer->handle, name, H5P_DEFAULT);
    bool ok =
        h5_check(object, error) && write_hash(object, "content_hash", hash, error) &&
        h5_write_attribute(object, "seconds", H5T_NATIVE_DOUBLE, &seconds, H5_SCALAR, error) &&
        h5_write_facts(object, facts, error);
    return written(h5_close(object, ok, error), writer, error);
}

bool result_move_last(struct result_writer *writer, const char *name, struct error *error) {
    const char *aside = "\n"; // no node can have this name
    hid_t root = writer->handle, creation = writer->link_creation;
    return written(h5_check(H5Lmove(root, name, root, aside, creation, H5P_DEFAULT), error) &&
                       h5_check(H5Lmove(root, aside, root, name, creation, H5P_DEFAULT), error),
                   writer, error);
}

static bool write_ranks(hid_t root, const struct provenance *provenance, struct error *error) {
    size_t count = provenance->rank_count;
    const char **texts = allocate(2 * count, sizeof *texts, error);
    double *seconds = allocate(count, sizeof *seconds, error);
    bool ok = texts && seconds;
    for (size_t i = 0; ok && i < count; i++) {
        texts[i] = provenance->ranks[i].host;
        texts[count + i] = provenance->ranks[i].device;
        seconds[i] = provenance->ranks[i].busy_seconds;
    }
    ok = ok && h5_write_texts(root, "rank_host", texts, count, error) &&
         h5_write_texts(root, "rank_device", texts + count, count, error) &&
         h5_write_attribute(root, "rank_busy_seconds", H5T_NATIVE_DOUBLE, seconds, count, error);
    free(texts);
    free(seconds);
    return ok;
}

bool result_end(struct result_writer *writer, const struct provenance *provenance,
                struct error *error) {
    hid_t root = writer->handle;
    const char *release = GF2FLOW_VERSION;
    uint64_t format = RESULT_FORMAT_VERSION;
    bool ok =
        h5_write_attribute(root, "format_version", H5T_NATIVE_UINT64, &format, H5_SCALAR, error) &&
        h5_write_texts(root, "gf2flow_version", &release, H5_SCALAR, error) &&
        h5_write_texts(root, "job", &provenance->job, H5_SCALAR, error) &&
        write_hash(root, "job_key", provenance->job_key, error) &&
        write_ranks(root, provenance, error) && h5_check(H5Fflush(root, H5F_SCOPE_LOCAL), error);
    writer->handle = H5I_INVALID_HID;
    return written(h5_close(root, ok, error), writer, error);
}

void result_release(struct result_writer *writer) {
    if (!writer)
        return;
    hid_t handles[] = {writer->link_creation, writer->group_creation, writer->dataset_creation,
                       writer->handle};
    for (size_t i = 0; i < LENGTH_OF(handles); i++)
        h5_close(handles[i], false, NULL);
    free(writer);
}
