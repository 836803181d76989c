// Reads result files.
#include <stdlib.h>

#include "io/h5.h"

struct result_reader {
    hid_t root;
};

static bool check_format(const struct facts *facts, const char *path, struct error *error) {
    const uint64_t *version = facts_number(facts, "format_version");
    if (!version || !facts_text(facts, "gf2flow_version"))
        return refuse(error, "%s is not a result file of gf2flow", path);
    return *version <= RESULT_FORMAT_VERSION ||
           refuse(error, "%s has format version %s, from gf2flow %s; upgrade to read it", path,
                  decimal(*version).text, facts_text(facts, "gf2flow_version"));
}

bool result_open(struct result_file *result, const char *path, struct error *error) {
    *result = (struct result_file){0};
    hid_t file = H5I_INVALID_HID;
    bool ok = (result->reader = allocate(1, sizeof *result->reader, error)) &&
              file_open(&result->file, path, error) && h5_open_file(&file, path, error) &&
              ((h5_open_object(&result->reader->root, file, "/", error) &&
                h5_read_facts(&result->facts, result->reader->root, error) &&
                h5_list_names(&result->names, result->reader->root, error)) ||
               fail_at(error, "%s", path)) &&
              check_format(&result->facts, path, error);
    return h5_close(file, ok, error);
}

bool result_is_of(const struct result_file *result, struct key job) {
    const char *key = facts_text(&result->facts, "job_key");
    return key && strcmp(key, key_labelled(job).text) == 0;
}

void result_close(struct result_file *result) {
    if (result->reader)
        h5_close(result->reader->root, false, NULL);
    free(result->reader);
    file_close(&result->file);
    facts_free(&result->facts);
    buffer_free(&result->names);
    *result = (struct result_file){0};
}

static bool read_seconds(double *seconds, hid_t object, struct error *error) {
    hid_t attribute = H5Aopen(object, "seconds", H5P_DEFAULT), space = H5Aget_space(attribute);
    bool ok = (H5Sget_simple_extent_npoints(space) == 1 ||
               refuse(error, "it is not an output of gf2flow")) &&
              h5_check(H5Aread(attribute, H5T_NATIVE_DOUBLE, seconds), error);
    return h5_close(attribute, h5_close(space, ok, error), error);
}

static bool locate_matrix(struct stored *stored, const struct result_file *result, hid_t dataset,
                          struct error *error) {
    struct array array = {0};
    if (!h5_describe_array(&array, dataset, error) ||
        !array_shape(&stored->shape, &array, (struct array_wishes){0}, error))
        return false;
    stored->matrix = (struct disk_matrix){&result->file, H5Dget_offset(dataset), stored->shape};
    if (shape_bytes(stored->shape) == 0)
        stored->matrix.offset = 0;
    return stored->matrix.offset != HADDR_UNDEF ||
           refuse(error, "it has been compressed or chunked; restore it with h5repack -l CONTI");
}

bool result_has(const struct result_file *result, const char *name) {
    return *name && !strchr(name, '/') && H5Lexists(result->reader->root, name, H5P_DEFAULT) > 0;
}

static bool check_name(const struct result_file *result, const char *wanted, struct error *error) {
    struct suggestion suggestion = {.typed = wanted, .nearest = NULL};
    if (result_has(result, wanted))
        return true;
    FOR_EACH_NAME(name, result->names) {
        suggestion_consider(&suggestion, name);
    }
    return refuse(error, "there is no such output; did you mean '%s'?",
                  suggestion.nearest ? suggestion.nearest : "");
}

bool result_read(struct stored *stored, const struct result_file *result, const char *name,
                 struct error *error) {
    *stored = (struct stored){.shape.kind = KIND_TABLE};
    hid_t object = H5I_INVALID_HID;
    name += *name == '/';
    bool ok = check_name(result, name, error) &&
              h5_open_object(&object, result->reader->root, name, error) &&
              h5_read_facts(&stored->facts, object, error) &&
              read_seconds(&stored->seconds, object, error) &&
              (H5Iget_type(object) == H5I_GROUP ? h5_read_table(&stored->table, object, error)
                                                : locate_matrix(stored, result, object, error));
    return h5_close(object, ok, error) || fail_at(error, "%s:/%s", result->file.name, name);
}

bool check_content_hash(struct key hash, const char *expected, struct error *error) {
    return (expected && strcmp(key_labelled(hash).text, expected) == 0) ||
           fail(error, "its data does not match its content hash; it was damaged or changed");
}

struct list_hasher {
    struct hasher *hasher;
    unsigned record_bytes;
};

static bool hash_batch(void *context, const uint8_t *records, uint64_t first UNUSED, size_t count,
                       struct error *error UNUSED) {
    struct list_hasher *list = context;
    hasher_add(list->hasher, records, count * list->record_bytes);
    return true;
}

bool list_check_hash(const struct list *list, struct error *error) {
    if (!list->name[0])
        return true;
    struct list_hasher context = {hasher_start(error), list->layout.record_bytes};
    if (!context.hasher)
        return false;
    bool ok = list_visit(list, hash_batch, &context, error);
    struct key hash = hasher_finish(context.hasher);
    return (ok && check_content_hash(hash, list->content_hash, error)) ||
           fail_at(error, "%s", list->name);
}

bool stored_check_hash(const struct stored *stored, struct error *error) {
    if (stored->shape.kind == KIND_TABLE)
        return list_check_hash(&stored->table.list, error);
    struct key hash;
    return file_hash(&hash, stored->matrix.file, stored->matrix.offset, shape_bytes(stored->shape),
                     error) &&
           check_content_hash(hash, facts_text(&stored->facts, "content_hash"), error);
}

void stored_free(struct stored *stored) {
    facts_free(&stored->facts);
    table_free(&stored->table);
}
