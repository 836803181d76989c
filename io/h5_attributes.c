// Facts, to and from HDF5 attributes.
#include <stdlib.h>

#include "io/h5.h"

bool h5_write_attribute(hid_t object, const char *name, hid_t type, const void *values,
                        size_t count, struct error *error) {
    if (H5Aexists(object, name) > 0)
        return true;
    hsize_t length = count;
    hid_t space = count == H5_SCALAR ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &length, NULL);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = h5_check(attribute, error) &&
              (count == 0 || h5_check(H5Awrite(attribute, type, values), error));
    return h5_close(space, h5_close(attribute, ok, error), error);
}

bool h5_write_texts(hid_t object, const char *name, const char *const *texts, size_t count,
                    struct error *error) {
    // Of variable length and in UTF-8, which h5py reads as str.
    hid_t type = H5Tcopy(H5T_C_S1);
    bool ok = h5_check(H5Tset_size(type, H5T_VARIABLE), error) &&
              h5_check(H5Tset_cset(type, H5T_CSET_UTF8), error) &&
              h5_write_attribute(object, name, type, texts, count, error);
    return h5_close(type, ok, error);
}

bool h5_write_facts(hid_t object, const struct facts *facts, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < facts_count(facts); i++) {
        const struct fact *fact = facts_at(facts, i);
        const char *text = (const char *)fact->value.bytes;
        size_t count = fact->type == FACT_NUMBERS ? fact->value.size / sizeof(uint64_t) : H5_SCALAR;
        ok = fact->type == FACT_TEXT ? h5_write_texts(object, fact->name, &text, H5_SCALAR, error)
                                     : h5_write_attribute(object, fact->name, H5T_NATIVE_UINT64,
                                                          fact->value.bytes, count, error);
    }
    return ok;
}

static bool read_text(struct facts *facts, const char *name, hid_t attribute, hid_t type,
                      struct error *error) {
    bool variable = H5Tis_variable_str(type) > 0;
    char *text = variable ? NULL : allocate(H5Tget_size(type) + 1, 1, error);
    bool ok = (variable || text) &&
              h5_check(H5Aread(attribute, type, variable ? (void *)&text : text), error) &&
              facts_set_text(facts, name, text ? text : "", error);
    free(text);
    return ok;
}

static bool read_numbers(struct facts *facts, const char *name, hid_t attribute, hid_t space,
                         struct error *error) {
    size_t count = H5Sget_simple_extent_npoints(space);
    uint64_t *numbers = allocate(count, sizeof *numbers, error);
    bool ok = numbers &&
              (count == 0 || h5_check(H5Aread(attribute, H5T_NATIVE_UINT64, numbers), error)) &&
              (H5Sget_simple_extent_type(space) == H5S_SCALAR
                   ? facts_set_number(facts, name, numbers[0], error)
                   : facts_set_numbers(facts, name, numbers, count, error));
    free(numbers);
    return ok;
}

struct fact_reader {
    struct facts *facts;
    struct error *error;
    bool ok;
};

static herr_t read_fact(hid_t object, const char *name, const H5A_info_t *info UNUSED,
                        void *context) {
    struct fact_reader *reader = context;
    if (strlen(name) >= NAME_BYTES)
        return 0; // none of ours
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    bool ok = h5_check(space, reader->error);
    if (ok && H5Tget_class(type) == H5T_INTEGER)
        ok = read_numbers(reader->facts, name, attribute, space, reader->error);
    else if (ok && H5Tget_class(type) == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1)
        ok = read_text(reader->facts, name, attribute, type, reader->error);
    ok = h5_close(type, h5_close(space, ok, reader->error), reader->error);
    reader->ok = h5_close(attribute, ok, reader->error);
    return !reader->ok; // a positive value stops the walk
}

bool h5_read_facts(struct facts *facts, hid_t object, struct error *error) {
    struct fact_reader reader = {facts, error, true};
    return h5_check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, read_fact, &reader),
                    error) &&
           reader.ok;
}
