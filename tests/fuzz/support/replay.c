/* Stands in for libFuzzer: gives a target each file that is named, and each with its end cut off. */
#include <glib.h>
#include <stdio.h>

#include "support/fuzzing.h"

enum { MOST_CUTS = 200 };

int main(int argc, char **argv) {
    fuzz_check(argc > 1);
    for (int i = 1; i < argc; i++) {
        char *bytes;
        gsize size;
        puts(argv[i]);
        fuzz_check(g_file_get_contents(argv[i], &bytes, &size, NULL));
        for (size_t cut = 0; cut < size; cut += size / MOST_CUTS + 1) {
            uint8_t *exact = g_memdup2(bytes, size - cut); /* so that a sanitizer sees a read past the end */
            LLVMFuzzerTestOneInput(exact, size - cut);
            g_free(exact);
        }
        g_free(bytes);
    }
    return 0;
}
