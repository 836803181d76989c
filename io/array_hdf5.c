// An HDF5 dataset as an array.
#include <stdlib.h>

#include "io/h5.h"

static hid_t memory_type(const struct array *array) {
    const hid_t types[][2] = {{H5T_STD_U8LE, H5T_STD_I8LE},
                              {H5T_STD_U16LE, H5T_STD_I16LE},
                              {H5T_STD_U32LE, H5T_STD_I32LE},
                              {H5T_STD_U64LE, H5T_STD_I64LE}};
    return types[lowest_one(array->item_bytes)][array->is_signed];
}

static bool read_items(uint8_t *items, const struct array *array, uint64_t first, uint64_t count,
                       struct error *error) {
    hid_t dataset = *(hid_t *)array->source;
    if (h5_read_rows(items, memory_type(array), dataset, first, count, error))
        return true;
    error->status = STATUS_BAD_INPUT;
    return false;
}

static void close_object(void *source) {
    h5_close(*(hid_t *)source, false, NULL);
    free(source);
}

// h5py stores bool as an enumeration of FALSE and TRUE.
static bool is_bool(hid_t type) {
    return H5Tget_class(type) == H5T_ENUM && H5Tget_nmembers(type) == 2 &&
           H5Tget_member_index(type, "FALSE") >= 0 && H5Tget_member_index(type, "TRUE") >= 0;
}

static bool describe_items(struct array *array, hid_t dataset, struct error *error) {
    hid_t type = H5Dget_type(dataset);
    bool ok = h5_check(type, error);
    array->is_bool = is_bool(type);
    array->item_bytes = H5Tget_size(type);
    if (ok && H5Tget_class(type) == H5T_FLOAT)
        ok = refuse(error, FLOATS_REFUSED);
    else if (ok && (!(array->is_bool || H5Tget_class(type) == H5T_INTEGER) ||
                    array->item_bytes > 8 || count_ones(array->item_bytes) != 1))
        ok = refuse(error, OTHER_TYPES_REFUSED);
    array->is_signed = ok && H5Tget_sign(type) == H5T_SGN_2;
    return h5_close(type, ok, error);
}

static bool describe_extent(struct array *array, hid_t dataset, struct error *error) {
    hsize_t extent[H5S_MAX_RANK] = {0};
    hid_t space = H5Dget_space(dataset);
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    bool ok = h5_check(dimensions, error);
    array->dimensions = dimensions;
    for (size_t i = 0; i < LENGTH_OF(array->extent); i++)
        array->extent[i] = extent[i];
    if (ok && (H5Sget_simple_extent_type(space) == H5S_NULL ||
               (H5Sget_simple_extent_npoints(space) > 0 && H5Dget_storage_size(dataset) == 0)))
        ok = refuse(error, "no data was ever written to it");
    return h5_close(space, ok, error);
}

static bool describe_storage(struct array *array, hid_t dataset, struct error *error) {
    hid_t creation = H5Dget_create_plist(dataset);
    bool ok = h5_check(creation, error);
    if (ok && (H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0))
        ok = refuse(error, "its data lies in other files; copy it into an ordinary dataset");
    for (int i = 0; ok && i < H5Pget_nfilters(creation); i++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            ok = refuse(error, "it needs the filter '%s', which HDF5 lacks; compress it with gzip",
                        name);
    }
    hsize_t chunk[H5S_MAX_RANK];
    if (ok && H5Pget_layout(creation) == H5D_CHUNKED &&
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk) > 0)
        array->rows_read_together = chunk[0];
    return h5_close(creation, ok, error);
}

static bool describe_field(struct array *array, hid_t dataset, struct error *error) {
    struct facts facts = {0};
    bool ok = h5_read_facts(&facts, dataset, error);
    const uint64_t *field = facts_number(&facts, "field"), *cols = facts_number(&facts, "cols");
    if (ok && field && (ok = check_field(*field, error)))
        array->says = (struct array_wishes){*field, *field == 1 && cols ? *cols : 0};
    facts_free(&facts);
    return ok;
}

bool h5_describe_array(struct array *array, hid_t dataset, struct error *error) {
    return describe_items(array, dataset, error) && describe_storage(array, dataset, error) &&
           describe_extent(array, dataset, error) && describe_field(array, dataset, error);
}

// Settles which object is meant. `names` holds the text of the answer, or of a suggestion.
static bool choose_name(const char **dataset, struct buffer *names, hid_t file,
                        struct error *error) {
    if (*dataset && H5Oexists_by_name(file, *dataset, H5P_DEFAULT) > 0)
        return true;
    hid_t root;
    bool ok = h5_open_object(&root, file, "/", error) && h5_list_names(names, root, error);
    if (!h5_close(root, ok, error))
        return false;
    if (!names->size)
        return refuse(error, "it holds no dataset");
    struct suggestion suggestion = {.typed = *dataset ? *dataset + (**dataset == '/') : ""};
    size_t count = 0;
    FOR_EACH_NAME(name, *names) {
        suggestion_consider(&suggestion, name);
        count++;
    }
    if (*dataset)
        return refuse(error, "it has no dataset %s; did you mean /%s?", *dataset,
                      suggestion.nearest);
    *dataset = suggestion.nearest;
    return count == 1 ||
           refuse(error, "it holds %zu datasets; name one with dataset, or as FILE:/%s", count,
                  suggestion.nearest);
}

static bool open_object(struct array *array, hid_t file, const char *name, struct error *error) {
    hid_t *object = allocate(1, sizeof *object, error);
    if (!object)
        return false;
    *array = (struct array){.source = object, .read = read_items, .close = close_object};
    if (!h5_open_object(object, file, name, error))
        return false;
    array->is_table = H5Iget_type(*object) == H5I_GROUP;
    if (array->is_table)
        return H5Aexists(*object, "content_hash") > 0 ||
               refuse(error, "it is a group; name a dataset in it");
    return h5_describe_array(array, *object, error);
}

bool array_open_hdf5(struct array *array, const char *path, const char *dataset,
                     struct error *error) {
    hid_t file;
    struct buffer names = {0};
    bool ok = h5_open_file(&file, path, error) &&
              (choose_name(&dataset, &names, file, error) || fail_at(error, "%s", path)) &&
              (open_object(array, file, dataset, error) ||
               fail_at(error, "%s:/%s", path, dataset + (*dataset == '/')));
    buffer_free(&names);
    return h5_close(file, ok, error);
}

bool array_load_table(struct table *table, const struct array *array, struct error *error) {
    return h5_read_table(table, *(hid_t *)array->source, error) &&
           list_check_hash(&table->list, error);
}
