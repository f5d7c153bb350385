/* Preloaded into PostgreSQL, this makes each sync wait SYNC_MICROSECONDS before it starts. */

#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
    usleep(SYNC_MICROSECONDS);
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    usleep(SYNC_MICROSECONDS);
    return syscall(SYS_fdatasync, file);
}
