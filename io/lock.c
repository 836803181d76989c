#include "io/lock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

// One process of a host can hold a name in the abstract socket namespace. Nothing listens there.
static bool is_held_on_this_host(struct lock *lock, const struct stat *file) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "gf2flow-lock-%.20s-%.20s",
             decimal(file->st_dev).text, decimal(file->st_ino).text);
    lock->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return lock->socket >= 0 &&
           bind(lock->socket, (struct sockaddr *)&address, sizeof address) != 0 &&
           errno == EADDRINUSE;
}

static bool is_busy(struct lock *lock) {
    struct stat opened = {0}, named;
    fstat(lock->file.descriptor, &opened);
    if (flock(lock->file.descriptor, LOCK_EX | LOCK_NB) != 0 &&
        (errno == EWOULDBLOCK || is_held_on_this_host(lock, &opened)))
        return true;
    // A holder that has just finished removes the file, perhaps between our opening and locking it.
    return stat(lock->file.name, &named) != 0 || named.st_ino != opened.st_ino;
}

static void close_lock(struct lock *lock) {
    if (lock->file.name && lock->socket >= 0)
        close(lock->socket);
    file_close(&lock->file);
}

bool lock_take(struct lock *lock, bool *busy, const char *path, struct error *error) {
    *lock = (struct lock){.socket = -1};
    if (!random_word(&lock->token, error) || !file_open_writable(&lock->file, path, error))
        return false;
    if ((*busy = is_busy(lock))) {
        close_lock(lock);
        return true;
    }
    if (file_write(&lock->file, 0, &lock->token, sizeof lock->token, error) &&
        file_sync(&lock->file, error))
        return true;
    unlink(path);
    close_lock(lock);
    return false;
}

bool lock_is_lost(const struct lock *lock) {
    uint64_t token;
    struct error ignored;
    return file_read(&token, sizeof token, &lock->file, 0, &ignored) && token != lock->token;
}

void lock_release(struct lock *lock) {
    if (lock->file.name && !lock_is_lost(lock))
        unlink(lock->file.name);
    close_lock(lock);
}
