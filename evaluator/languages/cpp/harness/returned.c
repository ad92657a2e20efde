/* Linked into each program of a project, with --wrap=main. Once main has returned 0, it notes the
   program's arguments under PROOF, which is new for each run and is in no file that remains. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int __real_main(int, char **, char **);

int __wrap_main(int count, char **arguments, char **variables) {
    char note[4096] = PROOF;
    const pid_t process = getpid();
    int code, file, n;
    for (n = 0; n < count; ++n) {
        strncat(note, " ", sizeof note - strlen(note) - 2);
        strncat(note, arguments[n], sizeof note - strlen(note) - 2);
    }
    strcat(note, "\n");
    code = __real_main(count, arguments, variables);
    if (code == 0 && getpid() == process && (file = open(NOTES, O_WRONLY | O_APPEND)) >= 0) {
        if (write(file, note, strlen(note)) < 0) code = 2;
        close(file);
    }
    return code;
}
