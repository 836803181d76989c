#include "io/entry.h"

#include <stdlib.h>

char *entry_path(const char *directory, struct key key, struct error *error) {
    return text_format(error, "%s/%s.h5", directory, key_hex(key).text);
}

bool entry_check(enum entry_state *state, const char *directory, struct key key,
                 struct error *error) {
    char *path = entry_path(directory, key, error);
    if (!path)
        return false;
    struct file file;
    struct error reason; // whatever it is, the value is made again
    *state = !file_open(&file, path, &reason)  ? ENTRY_ABSENT
             : file_check_seal(&file, &reason) ? ENTRY_SOUND
                                               : ENTRY_DAMAGED;
    file_close(&file);
    free(path);
    return true;
}
