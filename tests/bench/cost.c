/* Runs a command, and writes its CPU time in microseconds and its peak memory in KiB to a file.
 * usage: cost FILE COMMAND... */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    int status;
    struct rusage used;
    FILE *file =
        child > 0 && wait4(child, &status, 0, &used) == child ? fopen(arguments[1], "we") : NULL;
    if (!file)
        return 2;
    fprintf(file, "%ld %ld\n",
            (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec +
                used.ru_stime.tv_usec,
            used.ru_maxrss);
    return fclose(file) == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}
