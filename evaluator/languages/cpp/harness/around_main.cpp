// Linked first, with --wrap=main: hands the proof back only if the test's main returns 0.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

namespace {
char proof[64];
int result = -1;

// getenv doesn't work yet when this runs.
const char* variable(char** environment, const char* start) {
    for (; *environment; ++environment) {
        if (strncmp(*environment, start, strlen(start)) == 0) return *environment + strlen(start);
    }
    return "";
}

void take_proof(int, char**, char** environment) {
    const char* path = variable(environment, "EVALUATOR_PROOF=");
    const int file = open(path, O_RDONLY);
    if (read(file, proof, sizeof proof) != sizeof proof || unlink(path) != 0) _exit(2);
    close(file);
    result = open(variable(environment, "EVALUATOR_RESULT="), O_WRONLY | O_CREAT, 0644);
}

// This runs before every static initialiser of the solution's.
__attribute__((section(".preinit_array"), used)) void (*first)(int, char**, char**) = take_proof;
}  // namespace

extern "C" int __real_main(int, char**);

extern "C" int __wrap_main(int count, char** arguments) {
    const int code = __real_main(count, arguments);
    if (code != 0) return code;
    return write(result, proof, sizeof proof) == sizeof proof ? 0 : 2;
}

extern "C" void evaluator_failed(const char* file, int line) {
    dprintf(result, "An assertion failed at %s:%d", file, line);
    _exit(1);
}
