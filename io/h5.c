#include "io/h5.h"

#include <stdio.h>

void h5_start(void) {
    // HDF5's exit handler crashes on a file that it failed to close, as after a full disk.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

struct phrase hdf5_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%u.%u.%u", major, minor, release);
    return phrase;
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *entry, void *error) {
    // A failed system call is described at length, with the part that users need in quotes.
    static const char marker[] = "error message = '";
    const char *quoted = strstr(entry->desc, marker);
    const char *reason = quoted ? quoted + strlen(marker) : entry->desc;
    if (depth == 0)
        error_set(error, STATUS_FAILED, "%.*s", (int)strcspn(reason, quoted ? "'" : "\n"), reason);
    return 0;
}

bool h5_check(int64_t outcome, struct error *error) {
    if (outcome >= 0)
        return true;
    error_set(error, STATUS_FAILED, "HDF5 failed");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, error);
    return false;
}

bool h5_close(hid_t handle, bool ok, struct error *error) {
    int outcome = handle > 0 ? H5Idec_ref(handle) : 0;
    return ok && h5_check(outcome, error);
}

bool h5_open_file(hid_t *file, const char *path, struct error *error) {
    struct file readable;
    *file = H5I_INVALID_HID;
    if (!file_open(&readable, path, error))
        return false;
    file_close(&readable);
    h5_start();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    bool ok = h5_check(H5Pset_file_locking(access, true, true), error) &&
              h5_check(*file = H5Fopen(path, H5F_ACC_RDONLY, access), error);
    if (h5_close(access, ok, error))
        return true;
    error->status = STATUS_BAD_INPUT;
    return fail_at(error, "cannot read %s as HDF5 (is it whole, and closed by its writer?)", path);
}

// NOLINTNEXTLINE(readability-non-const-parameter): HDF5 fixes the signature.
static herr_t stop_at_link(const char *file UNUSED, const char *group UNUSED,
                           const char *other_file UNUSED, const char *object UNUSED,
                           unsigned *flags UNUSED, hid_t access UNUSED, void *met) {
    *(bool *)met = true;
    return -1;
}

bool h5_open_object(hid_t *object, hid_t parent, const char *name, struct error *error) {
    bool elsewhere = false;
    *object = H5I_INVALID_HID;
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    bool ok = h5_check(H5Pset_elink_cb(access, stop_at_link, &elsewhere), error) &&
              h5_check(*object = H5Oopen(parent, name, access), error);
    if (h5_close(access, ok, error))
        return true;
    error->status = STATUS_BAD_INPUT;
    // Its bytes would be missing from the content key, and a stale result could pass as fresh.
    return elsewhere && refuse(error, "it is a link to another file; name that file instead");
}

struct name_list {
    struct buffer *names;
    struct error *error;
};

static herr_t add_name(hid_t group UNUSED, const char *name, const H5L_info_t *link UNUSED,
                       void *context) {
    struct name_list *list = context;
    return buffer_append_string(list->names, name, list->error) ? 0 : -1;
}

bool h5_list_names(struct buffer *names, hid_t group, struct error *error) {
    struct name_list list = {names, error};
    unsigned order = 0;
    hid_t creation = H5Gget_create_plist(group);
    bool ok = h5_check(H5Pget_link_creation_order(creation, &order), error) &&
              h5_check(H5Literate(group, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC,
                                  NULL, add_name, &list),
                       error);
    return h5_close(creation, ok, error);
}

bool h5_read_rows(void *bytes, hid_t type, hid_t dataset, uint64_t first, uint64_t count,
                  struct error *error) {
    hsize_t start[H5S_MAX_RANK] = {first}, extent[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset), memory = H5I_INVALID_HID;
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    extent[0] = count;
    bool ok =
        h5_check(dimensions, error) &&
        h5_check(memory = H5Screate_simple(dimensions, extent, NULL), error) &&
        (dimensions == 0 ||
         h5_check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, extent, NULL), error)) &&
        h5_check(H5Dread(dataset, type, memory, space, H5P_DEFAULT, bytes), error);
    return h5_close(space, h5_close(memory, ok, error), error);
}
