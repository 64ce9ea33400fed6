/* Tries one action through the raw system call, and prints "done" if it worked. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static long send_to(int fd, const void *address, socklen_t length, int connected) {
    if (connected) return connect(fd, address, length);
    return sendto(fd, "x", 1, 0, address, length);
}

static long internet(int type, int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return send_to(socket(AF_INET, type, 0), &address, sizeof address, type == SOCK_STREAM);
}

static long local(int fd, const char *name, int connected) {
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, name);
    if (*name == '@') *address.sun_path = 0;
    return send_to(fd, &address, sizeof address.sun_family + strlen(name), connected);
}

static long attempt(const char *action, const char *target) {
    int number = atoi(target), pair[2] = {-1, -1};
#define ON(name) if (!strcmp(action, name))
    ON("truncate") return truncate(target, 0);
    ON("open-truncate") return open(target, O_RDONLY | O_TRUNC);
    ON("openat2-truncate") return syscall(437, AT_FDCWD, target, (long long[3]){O_RDONLY | O_TRUNC}, 24);
    ON("fchmod") return fchmod(open(target, O_RDONLY), 0777);
    ON("futimens") return futimens(open(target, O_RDONLY), (struct timespec[2]){{1, 0}, {1, 0}});
    ON("xattr") return setxattr(target, "user.mark", "x", 1, 0);
    ON("flags") {
        int fd = open(target, O_RDONLY), flags = 0;
        ioctl(fd, FS_IOC_GETFLAGS, &flags);
        flags |= FS_NODUMP_FL;
        return ioctl(fd, FS_IOC_SETFLAGS, &flags);
    }
    ON("create-setuid") return open(target, O_CREAT | O_WRONLY, 04755);
    ON("watch") return inotify_add_watch(inotify_init(), target, IN_ALL_EVENTS);
    ON("tcp") return internet(SOCK_STREAM, number);
    ON("udp") return internet(SOCK_DGRAM, number);
    ON("unix") return local(socket(AF_UNIX, SOCK_STREAM, 0), target, 1);
    ON("unix-pair") return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), local(pair[0], target, 0);
    ON("kill") return kill(number, SIGKILL);
    ON("kill-group") return kill(-number, SIGKILL);
    ON("tgkill") return syscall(SYS_tgkill, number, number, SIGKILL);
    ON("sigqueue") return sigqueue(number, SIGKILL, (union sigval){0});
    ON("pidfd") return syscall(424, syscall(434, number, 0), SIGKILL, 0, 0);
    ON("sigio") {
        if (pipe(pair) || fcntl(pair[0], F_SETOWN, number) || fcntl(pair[0], F_SETFL, O_ASYNC)) return -1;
        return write(pair[1], "x", 1);
    }
    ON("renice") return setpriority(PRIO_PROCESS, number, 7);
    ON("prlimit") return prlimit(number, RLIMIT_NOFILE, &(struct rlimit){7, 7}, 0);
    ON("ptrace") return ptrace(PTRACE_SEIZE, number, 0, 0);
    ON("shared-memory") return number = shmget(IPC_PRIVATE, 4096, 0600), shmctl(number, IPC_RMID, 0), number;
    ON("io-uring") return syscall(425, 1, (char[120]){0});
    ON("keyring") return syscall(SYS_add_key, "user", "k", "x", 1, -2);
    ON("namespace") return unshare(CLONE_NEWUSER);
    ON("capability") return prctl(PR_CAPBSET_DROP, 0);
#ifdef __x86_64__
    ON("foreign-call") {
        __asm__ volatile("int $0x80" : "=a"(number) : "a"(20) : "memory");
        return number;
    }
#endif
    ON("private-memory") return malloc((size_t)number << 20) ? 0 : -1;
    ON("shared-mapping") {
        size_t bytes = (size_t)number << 20;
        memset(mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, bytes);
        return sleep(30);
    }
    return -1;
}

/* A process can have one seccomp listener above it. WSL2 has taken it, and so does this. */
static int run_without_notifications(char **command) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){1, &allow});
    return fcntl(listener, F_SETFD, 0) || execv(*command, command);
}

int main(int count, char **arguments) {
    if (count > 2 && !strcmp(arguments[1], "without-notifications")) return run_without_notifications(arguments + 2);
    if (count != 3 || attempt(arguments[1], arguments[2]) < 0) return 1;
    puts("done");
}
