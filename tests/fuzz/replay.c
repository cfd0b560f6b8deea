/* tests/fuzz/replay.c: `fuzz_replay TARGET FILE...` gives each file to the target, and needs no libFuzzer. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"

static void replay(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    uint8_t *data = malloc(size + 1);
    CHECK(data && fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
    fclose(file);
    fuzz_one(data, size);
    free(data);
}

int main(int argc, char **argv) {
    fuzz_start(argv[1]);
    for (int i = 2; i < argc; i++) {
        puts(argv[i]); /* After a crash, the last line names the input. */
        fflush(stdout);
        replay(argv[i]);
    }
    return 0;
}
